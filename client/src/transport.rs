//! HTTP: addresses, deadlines, and turning a response into a value or a refusal.

use std::{fmt::Display, sync::Arc, time::Duration};

use bytes::Bytes;
use reqwest::{
    Body, Method, RequestBuilder, Response, StatusCode,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, RETRY_AFTER},
};
use serde::{Serialize, de::DeserializeOwned};
use url::{Host, Url};

use crate::{Error, Page, Refusal, Result, session::Session};

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// Three of the comments that keep a stream of events alive have failed to come by then.
const SILENCE_LIMIT: Duration = Duration::from_secs(50);

/// Room for a full page of the largest deliveries, each beside its original.
pub(crate) const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// The segments of a path, each escaped by itself.
pub(crate) type Path<'a> = &'a [&'a (dyn Display + Sync)];

/// Cheap to clone.
#[derive(Debug, Clone)]
pub(crate) struct Transport {
    http: reqwest::Client,
    base: Arc<Url>,
}

impl Transport {
    pub fn new(base: Url) -> Result<Self> {
        // An error only says that the application has chosen a provider of its own.
        #[expect(deprecated, reason = "ring builds without CMake, and is only the fallback")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("beam-client/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            // Shorter than a directory lets a connection idle, so that none is reused as it closes.
            .pool_idle_timeout(Duration::from_secs(20))
            .redirect(reqwest::redirect::Policy::none());
        if base.scheme() == "http" {
            // Loading the system's roots is slow, and fails in a container that has none.
            http = http.tls_certs_only([]);
        }
        if is_loopback(&base) {
            http = http.no_proxy();
        }
        let http = http.build().map_err(|why| unreachable(&base, why))?;
        Ok(Self { http, base: Arc::new(base) })
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    pub fn url(&self, path: Path<'_>) -> Url {
        let mut url = self.base().clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.iter().map(ToString::to_string));
        }
        url
    }

    pub fn request(&self, method: Method, path: Path<'_>) -> Request<'_> {
        let builder = self.http.request(method, self.url(path));
        Request { base: &self.base, builder, session: None, timeout: REQUEST_TIMEOUT }
    }
}

#[must_use]
pub(crate) struct Request<'a> {
    base: &'a Arc<Url>,
    builder: RequestBuilder,
    session: Option<&'a Session>,
    timeout: Duration,
}

impl<'a> Request<'a> {
    pub fn bearer(self, token: Option<&str>) -> Self {
        let Some(token) = token else { return self };
        Self { builder: self.builder.bearer_auth(token), ..self }
    }

    /// Proves the request with a token of `session`.
    pub fn session(self, session: &'a Session) -> Self {
        Self { session: Some(session), ..self }
    }

    pub fn header(self, name: HeaderName, value: &str) -> Self {
        Self { builder: self.builder.header(name, value), ..self }
    }

    pub fn body(self, body: impl Into<Body>) -> Self {
        Self { builder: self.builder.body(body), ..self }
    }

    pub fn query(self, query: &impl Serialize) -> Self {
        Self { builder: self.builder.query(query), ..self }
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        Self { builder: self.builder.json(body), ..self }
    }

    /// JSON that must arrive as written, because it is signed.
    pub fn signed(self, body: String) -> Self {
        self.header(CONTENT_TYPE, "application/json").body(body)
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Lets the directory hold the request for up to `wait`.
    pub fn long_poll(self, wait: Duration) -> Self {
        self.query(&[("wait", wait.as_secs())]).timeout(wait.saturating_add(REQUEST_TIMEOUT))
    }

    pub async fn read<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_str(&self.text().await?).map_err(Error::unexpected)
    }

    /// The items of a list that is not paged.
    pub async fn list<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        self.read().await.map(|page: Page<T>| page.items)
    }

    pub async fn done(self) -> Result<()> {
        self.text().await.map(drop)
    }

    pub async fn text(self) -> Result<String> {
        self.answer().await?.into_text()
    }

    /// The response, whatever its status.
    pub async fn answer(self) -> Result<Answer> {
        within(self.timeout, async { self.send().await?.into_answer().await }).await
    }

    /// The body of a success, to be read as it comes.
    pub async fn stream(self) -> Result<Streamed> {
        let timeout = self.timeout;
        let opening = async {
            let response = self.send().await?;
            if response.status().is_success() {
                return Ok(response);
            }
            let Answer { status, headers, body } = response.into_answer().await?;
            Err(refusal(status, &headers, &body).into())
        };
        within(timeout, opening).await
    }

    /// A session token can end at any time, so a request that one fails to prove gets another.
    async fn send(self) -> Result<Streamed> {
        let Self { base, builder, session, .. } = self;
        let Some(session) = session else { return Streamed::send(builder, base).await };
        let (again, token) = (builder.try_clone(), session.token().await?);
        let response = Streamed::send(builder.bearer_auth(token.expose()), base).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        session.forget(&token).await;
        let Some(again) = again else { return Ok(response) };
        let token = session.token().await?;
        Streamed::send(again.bearer_auth(token.expose()), base).await
    }
}

/// A response whose body has not been read.
pub(crate) struct Streamed {
    response: Response,
    base: Arc<Url>,
}

impl Streamed {
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    /// The next part of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        let chunk = async { self.response.chunk().await.map_err(|why| failed(&self.base, why)) };
        within(SILENCE_LIMIT, chunk).await
    }

    async fn send(request: RequestBuilder, base: &Arc<Url>) -> Result<Self> {
        let response = request.send().await.map_err(|why| failed(base, why))?;
        Ok(Self { response, base: base.clone() })
    }

    async fn into_answer(mut self) -> Result<Answer> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if body.len() + chunk.len() > MAX_RESPONSE_BYTES {
                return Err(Error::unexpected("it is larger than any that a directory gives"));
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(self.response.headers_mut());
        Ok(Answer { status: self.status(), headers, body })
    }
}

pub(crate) struct Answer {
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    /// The body of a success, or else the directory's refusal.
    pub fn into_text(self) -> Result<String> {
        if !self.status.is_success() {
            return Err(refusal(self.status, &self.headers, &self.body).into());
        }
        String::from_utf8(self.body).map_err(Error::unexpected)
    }
}

pub(crate) fn refusal(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Refusal {
    // A foreign body is not quoted: error pages like to repeat the request's headers.
    let refusal = serde_json::from_slice(body).unwrap_or_else(|_| Refusal {
        code: format!("HTTP_{}", status.as_u16()),
        message: format!("the server answered {status}, and not as a directory would"),
        retry_after: None,
    });
    let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    Refusal { retry_after: seconds.map(Duration::from_secs), ..refusal }
}

pub(crate) fn unreachable(
    base: &Url,
    why: impl Into<Box<dyn std::error::Error + Send + Sync>>,
) -> Error {
    Error::Unreachable { url: base.as_str().trim_end_matches('/').to_owned(), source: why.into() }
}

/// The outcome of `work`, or [`Error::Timeout`].
pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work).await.map_err(|_| Error::Timeout(limit))?
}

/// Leaves out the URL, which for a file holds a secret.
fn failed(base: &Url, why: reqwest::Error) -> Error {
    let why = why.without_url();
    if why.is_builder() {
        let cause = std::error::Error::source(&why).unwrap_or(&why);
        return Error::Invalid(format!("this cannot be sent: {cause}"));
    }
    unreachable(base, why)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
