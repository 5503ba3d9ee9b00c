//! Who is calling: the address behind any proxies, and the tokens that came with the request.

use std::{convert::Infallible, net::IpAddr, sync::Arc, time::Duration};

use axum::{
    extract::{FromRequestParts, Request},
    http::{Extensions, HeaderMap, Uri, header::AUTHORIZATION, request::Parts},
};

use super::Connection;
use crate::platform::{
    config::Networks,
    error::{Refusal, Result},
};

pub const INVITATION_PREFIX: &str = "bi_";

#[derive(Clone)]
pub struct Peer {
    pub ip: IpAddr,
    pub connection: Arc<Connection>,
    /// How long it may take to send its body.
    pub(super) patience: Duration,
    /// It has come through a trusted proxy.
    pub(super) is_proxied: bool,
}

impl Peer {
    pub fn of(extensions: &Extensions) -> Result<&Self> {
        extensions.get().ok_or_else(|| Refusal::internal("a request bypassed the listener"))
    }
}

impl<S: Sync> FromRequestParts<S> for Peer {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Self::of(&parts.extensions).cloned()
    }
}

/// Walks `X-Forwarded-For` from the right for as long as a trusted proxy vouches for the next
/// hop. Anything further left is the client's own claim.
pub(super) fn client_ip(socket_ip: IpAddr, headers: &HeaderMap, trusted: &Networks) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let mut ip = socket_ip;
    while trusted.contains(ip)
        && let Some(hop) = hops.next().and_then(parse_hop)
    {
        ip = hop;
    }
    ip.to_canonical()
}

fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = std::str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| Some(hop.parse::<std::net::SocketAddr>().ok()?.ip()))
}

/// The secrets of a request. It has no `Debug`, so that none can be logged.
#[derive(Clone, Default)]
pub struct Presented {
    /// An API key or the operator's token, as yet unchecked.
    pub key: Option<String>,
    pub invitation: Option<String>,
}

impl Presented {
    /// Collects the tokens, and removes them from the URI before anything routes or logs it.
    pub(super) fn take_from(request: &mut Request) -> Self {
        let mut presented = Self::default();
        let header =
            |name| request.headers().get(name).map(|v| String::from_utf8_lossy(v.as_bytes()));
        if let Some(key) = header("x-api-key") {
            presented.add(&key);
        }
        if let Some((scheme, token)) =
            header(AUTHORIZATION.as_str()).as_ref().and_then(|v| v.split_once(' '))
            && scheme.eq_ignore_ascii_case("bearer")
        {
            presented.add(token);
        }
        if let Some(clean) = presented.take_from_uri(request.uri()) {
            *request.uri_mut() = clean;
        }
        presented
    }

    /// Returns the URI without its tokens, if it had any.
    fn take_from_uri(&mut self, uri: &Uri) -> Option<Uri> {
        let prefixed = uri.path().strip_prefix("/k/");
        let query = uri.query().unwrap_or_default();
        if prefixed.is_none() && !query.contains("apiKey=") {
            return None;
        }
        let mut kept = url::form_urlencoded::Serializer::new(String::new());
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            if name == "apiKey" {
                self.add(&value);
            } else {
                kept.append_pair(&name, &value);
            }
        }
        let path = prefixed.map_or(uri.path(), |rest| {
            let (token, path) = rest.split_once('/').unwrap_or((rest, ""));
            self.add(token);
            path
        });
        format!("/{}?{}", path.trim_start_matches('/'), kept.finish()).parse().ok()
    }

    /// The first token of each kind wins.
    fn add(&mut self, token: &str) {
        let token = token.trim();
        let is_invitation = token.starts_with(INVITATION_PREFIX);
        let slot = if is_invitation { &mut self.invitation } else { &mut self.key };
        if slot.is_none() && !token.is_empty() {
            *slot = Some(token.to_owned());
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Presented {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(parts.extensions.get().cloned().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trusted_proxies_name_the_client() {
        let trusted: Networks = "10.0.0.0/8".parse().unwrap();
        let seen = |socket: &str, forwarded: &str| {
            let headers = HeaderMap::from_iter([(
                "x-forwarded-for".parse().unwrap(),
                forwarded.parse().unwrap(),
            )]);
            client_ip(socket.parse().unwrap(), &headers, &trusted).to_string()
        };
        assert_eq!(seen("192.0.2.1", "198.51.100.7"), "192.0.2.1");
        assert_eq!(seen("10.0.0.1", "203.0.113.9, 198.51.100.7:4711, 10.0.0.2"), "198.51.100.7");
        assert_eq!(seen("10.0.0.1", "203.0.113.9, unknown"), "10.0.0.1");
    }

    #[test]
    fn tokens_leave_the_uri() {
        let mut presented = Presented::default();
        let uri = "/k/bi_invited/ws?beamId=a%40b&apiKey=bk_secret".parse().unwrap();
        assert_eq!(presented.take_from_uri(&uri).unwrap(), "/ws?beamId=a%40b");
        assert_eq!(presented.key.as_deref(), Some("bk_secret"));
        assert_eq!(presented.invitation.as_deref(), Some("bi_invited"));
    }
}
