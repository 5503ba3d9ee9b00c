//! One POST to a stranger's server: guarded, and bounded in time and size.

use std::time::Duration;

use beam_protocol::MAX_MESSAGE_BYTES;
use chrono::{DateTime, Utc};
use reqwest::{
    RequestBuilder, Response, StatusCode,
    header::{CONTENT_TYPE, HeaderMap},
};
use url::Url;

use super::retry_after::RetryAfter;
use crate::{
    delivery::{
        guard::{ForbiddenTarget, Guard},
        guarded_client::{GuardedClient, NoClient},
    },
    platform::budget::{Charge, Need},
};

/// Under the five seconds after which Node and uvicorn close an idle connection. A post that meets
/// such a close is lost.
const IDLE_CONNECTION_LIFETIME: Duration = Duration::from_secs(4);

/// Completes "the recipient's webhook …". The client's own errors quote the URL, so none is kept.
#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Failure {
    #[error("leads to an address that this directory does not post to")]
    Forbidden,
    #[error("could not be reached")]
    Unreachable,
    #[error("did not reply in time")]
    TimedOut,
    #[error("broke the connection off")]
    BrokenOff,
    #[error("replied with the status {}", .0.as_u16())]
    Status(StatusCode, Option<RetryAfter>),
    #[error("replied with more than {MAX_MESSAGE_BYTES} bytes")]
    TooLarge,
    #[error("replied with more than this node has room for just now")]
    NoRoom,
}

impl Failure {
    /// The receiver has said that it wants no more posts.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Status(StatusCode::GONE, _))
    }

    /// How long the receiver has asked to be left alone.
    pub fn pause(&self, now: DateTime<Utc>) -> Option<Duration> {
        let Self::Status(_, retry_after) = self else { return None };
        retry_after.and_then(|retry_after| retry_after.pause(now))
    }
}

impl From<NoClient> for Failure {
    fn from(why: NoClient) -> Self {
        match why {
            NoClient::Forbidden => Self::Forbidden,
            NoClient::NotBuilt => Self::Unreachable,
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if ForbiddenTarget::has_caused(&error) {
            Self::Forbidden
        } else if error.is_timeout() {
            Self::TimedOut
        } else if error.is_connect() {
            Self::Unreachable
        } else {
            Self::BrokenOff
        }
    }
}

pub struct WebhookClient(GuardedClient);

impl WebhookClient {
    pub fn new(guard: Guard, timeout: Duration) -> Self {
        Self(GuardedClient::new(guard, move |client| {
            client.timeout(timeout).pool_idle_timeout(IDLE_CONNECTION_LIFETIME)
        }))
    }

    pub async fn post(
        &self,
        url: &Url,
        headers: impl Iterator<Item = (&'static str, String)>,
        body: String,
        memory: &mut Charge,
    ) -> Result<String, Failure> {
        let mut request = self.request(url).await?.header(CONTENT_TYPE, "application/json");
        for (name, value) in headers {
            request = request.header(name, value);
        }
        read_body(send(request.body(body)).await?, memory).await
    }

    /// A post of whose reply only the status counts.
    pub async fn notify(&self, url: &Url, headers: HeaderMap, body: String) -> Result<(), Failure> {
        send(self.request(url).await?.headers(headers).body(body)).await.map(drop)
    }

    async fn request(&self, url: &Url) -> Result<RequestBuilder, Failure> {
        Ok(self.0.for_url(url).await?.post(url.clone()))
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await?;
    if !response.status().is_success() {
        return Err(Failure::Status(response.status(), RetryAfter::of(response.headers())));
    }
    Ok(response)
}

async fn read_body(mut response: Response, memory: &mut Charge) -> Result<String, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_MESSAGE_BYTES {
            return Err(Failure::TooLarge);
        }
        // Twice: as it comes, and as a result.
        memory.grow(2 * chunk.len(), Need::Finishing).map_err(|_| Failure::NoRoom)?;
        body.extend_from_slice(&chunk);
    }
    // What is not text is no result, but the status has still accepted the post.
    Ok(String::from_utf8(body).unwrap_or_default())
}
