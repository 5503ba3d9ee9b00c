//! A webhook's other end, on loopback. The test sees each post and decides the reply.

use std::{io, net::SocketAddr};

use axum::{
    Router,
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};
use tokio_util::task::AbortOnDropHandle;

use crate::support::{Agent, patiently};

/// The flag without which a directory posts to no receiver.
pub const ALLOW_LOOPBACK: &str = "--webhook-allow=127.0.0.0/8";

pub struct Receiver {
    pub address: SocketAddr,
    posts: mpsc::UnboundedReceiver<Post>,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

/// Dropping it replies with an empty 200.
pub struct Post {
    pub headers: HeaderMap,
    pub body: String,
    reply: oneshot::Sender<Response>,
}

impl Receiver {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (arrivals, posts) = mpsc::unbounded_channel();
        let app = Router::new().fallback(move |headers, body| {
            let (reply, replied) = oneshot::channel();
            let _ = arrivals.send(Post { headers, body, reply });
            async { replied.await.unwrap_or_default() }
        });
        let serving = tokio::spawn(axum::serve(listener, app).into_future());
        Self { address, posts, _serving: AbortOnDropHandle::new(serving) }
    }

    pub fn url(&self) -> String {
        format!("http://{}/hook?token=confidential", self.address)
    }

    /// Becomes the agent's webhook, and returns the secret.
    pub async fn serve(&self, agent: &Agent) -> String {
        let webhook = agent.put(&agent.path("/webhook"), json!({ "url": self.url() })).await.ok();
        webhook["secret"].as_str().unwrap().to_owned()
    }

    pub async fn next(&mut self) -> Post {
        patiently("a post arrives", self.posts.recv()).await.unwrap()
    }

    pub fn is_untouched(&self) -> bool {
        self.posts.is_empty()
    }
}

impl Post {
    pub fn nonce(&self) -> String {
        self.body.parse::<Value>().unwrap()["frame"]["nonce"].as_str().unwrap().to_owned()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub fn reply(self, reply: impl IntoResponse) {
        self.reply.send(reply.into_response()).unwrap();
    }

    pub fn answer(self, agent: &Agent) {
        let result = agent.result(&self.nonce(), json!({ "by": "webhook" }));
        self.reply(result);
    }
}
