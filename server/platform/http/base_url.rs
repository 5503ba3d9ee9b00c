//! The URL under which a caller finds this directory.

use std::fmt;

use axum::{
    extract::FromRequestParts,
    http::{header::HOST, request::Parts, uri::Authority},
};

use super::{Peer, Provides};
use crate::platform::{
    PlatformParts,
    error::{Refusal, Result},
};

/// `BEAM_PUBLIC_URL`, or else what the request says. It prints without a final slash.
#[derive(Debug, Clone)]
pub struct BaseUrl(String);

impl<S: Provides<PlatformParts>> FromRequestParts<S> for BaseUrl {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        if let Some(url) = &state.provide().config.public_url {
            return Ok(Self(url.to_string()));
        }
        let header = |name| parts.headers.get(name).map(|value| value.as_bytes());
        let host = header(HOST.as_str()).and_then(|host| Authority::try_from(host).ok());
        let host = host.ok_or_else(|| {
            Refusal::invalid("the reply has a URL that is made from the Host header: send one")
        })?;
        let is_https = Peer::of(&parts.extensions)?.is_proxied
            && header("x-forwarded-proto").is_some_and(|it| it.eq_ignore_ascii_case(b"https"));
        Ok(Self(format!("{}://{host}", if is_https { "https" } else { "http" })))
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
