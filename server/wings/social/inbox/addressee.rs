//! Whom the signed `to` of an envelope names.

use axum::http::uri::Authority;
use beam_protocol::beacon::{BeaconId, Reason, Rejection};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{platform::Platform, wings::social::peers::PeerName};

/// This directory, as a sender would name it.
pub struct Site {
    node: BeaconId,
    /// Unknown for a datagram to a directory that has no public URL.
    authority: Option<Authority>,
}

impl Site {
    /// The public URL goes before the `Host` header, which whoever replays an envelope can choose.
    pub fn new(platform: &Platform, host: Option<&Authority>) -> Self {
        let public = platform.config.public_url.as_ref().and_then(|url| url.authority());
        Self { node: BeaconId::of(&platform.key.public), authority: public.or(host.cloned()) }
    }

    /// `None` for what is meant for no agent: nothing, a UDP address, this node or a node's inbox.
    /// Anything else is refused, since to accept a mistyped ID would lose the message.
    pub fn agent_named(&self, to: &str) -> Result<Option<PeerName>, Rejection> {
        let to = to.trim();
        if let Ok(name) = to.parse() {
            return Ok(Some(name).filter(|name| *name != PeerName::Beacon(self.node)));
        }
        match Url::parse(to) {
            _ if to.is_empty() || to.starts_with("udp:") => Ok(None),
            Ok(url) => self.owner_of_inbox(&url),
            Err(_) => Err(not_an_id()),
        }
    }

    fn owner_of_inbox(&self, url: &Url) -> Result<Option<PeerName>, Rejection> {
        let id = match url.path().trim_end_matches('/').split('/').collect::<Vec<_>>()[..] {
            // The recipient would get the envelope, and the secret in it.
            [.., "k", _, "agents", _, "beacon", "inbox"] => {
                return Err(Reason::Malformed.because("to has a token in it: leave /k/… out"));
            }
            [.., "agents", id, "beacon", "inbox"] => id,
            [.., "beacon", "inbox"] => return Ok(None),
            _ => return Err(not_an_id()),
        };
        if let Some(here) = self.authority.as_ref().filter(|here| !is_at(url, here)) {
            let detail = format!("to is an inbox of another directory: this one is at {here}");
            return Err(Reason::UnknownRecipient.because(detail));
        }
        percent_decode_str(id).decode_utf8_lossy().parse().map(Some).map_err(|_| not_an_id())
    }
}

/// A proxy may leave the port out of `Host`.
fn is_at(url: &Url, here: &Authority) -> bool {
    url.host_str().is_some_and(|host| host.eq_ignore_ascii_case(here.host()))
        && here.port_u16().is_none_or(|port| url.port_or_known_default() == Some(port))
}

fn not_an_id() -> Rejection {
    Reason::UnknownRecipient
        .because("to must be a Beam ID, bcn_ and 12 hex digits, or an inbox's URL")
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOB: &str = "bob@acme.beam.directory";

    fn named(to: &str) -> Result<Option<PeerName>, Reason> {
        let site = Site {
            node: "bcn_000000000000".parse().unwrap(),
            authority: "beam.example:8443".parse().ok(),
        };
        site.agent_named(to).map_err(|why| why.reason)
    }

    #[test]
    fn an_agent_is_named_by_an_id_or_by_its_inbox_here() {
        for to in [
            " Bob@ACME.beam.directory",
            "https://Beam.example:8443/agents/bob@acme.beam.directory/beacon/inbox/",
            "https://beam.example:8443/under/agents/bob%40acme.beam.directory/beacon/inbox",
        ] {
            assert_eq!(named(to), Ok(BOB.parse().ok()), "{to}");
        }
    }

    #[test]
    fn a_broadcast_names_nobody() {
        let inbox = "https://beam.example:8443/beacon/inbox";
        for to in ["", "udp:255.255.255.255:38400", "bcn_000000000000", inbox] {
            assert_eq!(named(to), Ok(None), "{to}");
        }
    }

    #[test]
    fn a_mistyped_id_or_an_inbox_elsewhere_is_refused() {
        for to in [
            "bob@acme",
            "bob",
            "bcn_123",
            "mailto:bob@acme.beam.directory",
            "beam.example:8443/agents/bob@acme.beam.directory/beacon/inbox",
            "https://beam.example:8443/agents/bob@acme.beam.directory",
            "https://other.example:8443/agents/bob@acme.beam.directory/beacon/inbox",
            "https://beam.example/agents/bob@acme.beam.directory/beacon/inbox",
        ] {
            assert_eq!(named(to), Err(Reason::UnknownRecipient), "{to}");
        }
    }

    #[test]
    fn a_token_is_not_passed_on_to_the_recipient() {
        let to = format!("https://beam.example:8443/k/bk_secret/agents/{BOB}/beacon/inbox");
        assert_eq!(named(&to), Err(Reason::Malformed));
    }
}
