//! One HTTP request to a peer: guarded, and bounded in time and size.

use std::time::Duration;

use beam_federation::{DirectoryUrl, MAX_BODY_BYTES};
use reqwest::{
    Method, StatusCode,
    header::{CONTENT_TYPE, HeaderMap},
};
use url::Url;

use crate::{
    delivery::{
        guard::{ForbiddenTarget, Guard},
        guarded_client::{GuardedClient, NoClient},
    },
    platform::{
        budget::{Charge, Need},
        memory::parsed_bytes,
    },
};

pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Under the 30 seconds after which a directory closes an idle connection.
const IDLE_CONNECTION_LIFETIME: Duration = Duration::from_secs(20);
/// Of a reply's text: as it comes, and parsed.
const COPIES: usize = 3;

/// Completes "the directory of harbor.example …".
#[derive(Debug, thiserror::Error)]
pub enum HttpFailure {
    #[error(
        "is at a private address or has no HTTPS, and its network is not in BEAM_FEDERATION_ALLOW"
    )]
    Forbidden,
    #[error("could not be reached, or has no valid certificate")]
    Unreachable,
    #[error("did not reply in time")]
    TimedOut,
    #[error("broke the connection off")]
    BrokenOff,
    #[error("replied with more than this directory reads")]
    TooLarge,
}

impl From<NoClient> for HttpFailure {
    fn from(why: NoClient) -> Self {
        match why {
            NoClient::Forbidden => Self::Forbidden,
            NoClient::NotBuilt => Self::Unreachable,
        }
    }
}

impl From<reqwest::Error> for HttpFailure {
    fn from(error: reqwest::Error) -> Self {
        if ForbiddenTarget::has_caused(&error) {
            Self::Forbidden
        } else if error.is_connect() {
            Self::Unreachable
        } else if error.is_timeout() {
            Self::TimedOut
        } else {
            Self::BrokenOff
        }
    }
}

pub struct HttpReply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub struct PeerClient {
    https: GuardedClient,
    plain: GuardedClient,
}

impl PeerClient {
    pub fn new(guard: Guard) -> Self {
        let behind = |guard| {
            GuardedClient::new(guard, |client| {
                client
                    .connect_timeout(CONNECT_TIMEOUT)
                    .timeout(REQUEST_TIMEOUT)
                    .pool_idle_timeout(IDLE_CONNECTION_LIFETIME)
            })
        };
        Self { plain: behind(guard.without_public()), https: behind(guard) }
    }

    /// A POST of `signed` to the directory's endpoint, or without it a GET.
    pub async fn request(
        &self,
        directory: &DirectoryUrl,
        signed: Option<(HeaderMap, Vec<u8>)>,
        memory: &mut Charge,
    ) -> Result<HttpReply, HttpFailure> {
        let url = Url::parse(&directory.endpoint()).map_err(|_| HttpFailure::Unreachable)?;
        let client = if url.scheme() == "https" { &self.https } else { &self.plain };
        let client = client.for_url(&url).await?;
        let request = match signed {
            Some((headers, body)) => client
                .post(url)
                .header(CONTENT_TYPE, "application/json")
                .headers(headers)
                .body(body),
            None => client.request(Method::GET, url),
        };

        let (mut response, mut body) = (request.send().await?, Vec::new());
        while let Some(chunk) = response.chunk().await? {
            let has_room = memory.grow(COPIES * chunk.len(), Need::Finishing).is_ok();
            if !has_room || body.len() + chunk.len() > MAX_BODY_BYTES {
                return Err(HttpFailure::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        memory.grow(parsed_bytes(&body), Need::Finishing).map_err(|_| HttpFailure::TooLarge)?;
        Ok(HttpReply { status: response.status(), headers: response.headers().clone(), body })
    }
}
