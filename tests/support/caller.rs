//! Someone who makes requests to one node, with a key or without.

use std::{fmt::Display, net::SocketAddr, time::Duration};

use beam_directory::Clock;
use futures_util::{FutureExt, future::BoxFuture};
use reqwest::{Client, Method, RequestBuilder, redirect};

use super::{Reply, documented::check_refusal, patiently};

/// The admin token of every directory that the harness starts.
pub const OPERATOR_TOKEN: &str = "the-operators-token-in-every-test";

/// The flag that lets a test play several addresses.
pub const BEHIND_PROXY: &str = "--trusted-proxies=127.0.0.1";

/// A request that is on its way already, so that a test can play the other side before awaiting it.
pub type Pending = BoxFuture<'static, Reply>;

/// A body is anything that prints as JSON: a `json!` value, an [`Intent`](super::Intent), raw text.
#[derive(Clone)]
pub struct Caller {
    pub address: SocketAddr,
    /// The server's clock.
    pub clock: Clock,
    pub key: Option<String>,
    /// The client that it claims to be, which a server with [`BEHIND_PROXY`] believes.
    pub forwarded_for: Option<String>,
    http: Client,
}

impl Caller {
    /// A stranger.
    pub fn new(address: SocketAddr, clock: Clock) -> Self {
        // Fails only if a server or another test has done it.
        #[expect(deprecated, reason = "the same provider as the server")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .tls_certs_only([])
            .pool_idle_timeout(Duration::from_secs(5));
        Self { address, clock, key: None, forwarded_for: None, http: http.build().unwrap() }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self.clone() }
    }

    pub fn without_key(&self) -> Self {
        Self { key: None, ..self.clone() }
    }

    /// The same caller at the address `192.0.2.{host}`.
    pub fn at_address(&self, host: u8) -> Self {
        Self { forwarded_for: Some(format!("192.0.2.{host}")), ..self.clone() }
    }

    pub fn operator(&self) -> Self {
        self.with_key(OPERATOR_TOKEN)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn get(&self, path: &str) -> Pending {
        Self::dispatch(self.request(Method::GET, path))
    }

    pub fn delete(&self, path: &str) -> Pending {
        Self::dispatch(self.request(Method::DELETE, path))
    }

    pub fn post(&self, path: &str, body: impl Display) -> Pending {
        self.call(Method::POST, path, body)
    }

    pub fn put(&self, path: &str, body: impl Display) -> Pending {
        self.call(Method::PUT, path, body)
    }

    pub fn patch(&self, path: &str, body: impl Display) -> Pending {
        self.call(Method::PATCH, path, body)
    }

    pub fn call(&self, method: Method, path: &str, body: impl Display) -> Pending {
        let request = self.request(method, path).header("content-type", "application/json");
        Self::dispatch(request.body(body.to_string()))
    }

    /// Sends a frame live. The reply is its result.
    pub fn send(&self, frame: impl Display) -> Pending {
        self.post("/intents/send", frame)
    }

    /// Puts a frame in its recipient's mailbox.
    pub fn queue(&self, frame: impl Display) -> Pending {
        self.post("/intents", frame)
    }

    /// For a request that needs more: finish it, and hand it to [`dispatch`](Self::dispatch).
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut request = self.http.request(method, self.url(path));
        if let Some(client) = &self.forwarded_for {
            request = request.header("x-forwarded-for", client);
        }
        match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    pub fn dispatch(request: RequestBuilder) -> Pending {
        let exchange = tokio::spawn(async {
            let (http, request) = request.build_split();
            let request = request?;
            let (method, path) = (request.method().clone(), request.url().path().to_owned());
            let response = http.execute(request).await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let reply = Reply { status, headers, text: response.text().await? };
            check_refusal(&method, &path, &reply);
            reqwest::Result::Ok(reply)
        });
        patiently("a request is answered", exchange).map(|reply| reply.unwrap().unwrap()).boxed()
    }
}
