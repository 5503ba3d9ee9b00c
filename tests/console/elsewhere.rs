//! Somebody else's web site, on another loopback port.

use std::sync::Arc;

use axum::{
    Router,
    http::{Uri, header::CONTENT_TYPE},
    response::Html,
    routing::get,
};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub struct Elsewhere {
    pub origin: String,
    visits: Arc<Mutex<Vec<String>>>,
    _serving: AbortOnDropHandle<()>,
}

impl Elsewhere {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let visits = Arc::<Mutex<Vec<String>>>::default();
        let log = visits.clone();
        let script =
            get(async || ([(CONTENT_TYPE, "text/javascript")], include_str!("foreign-page.js")));
        let site =
            Router::new().route("/foreign-page.js", script).fallback(async move |uri: Uri| {
                log.lock().push(uri.to_string());
                Html("<!doctype html><h1>Elsewhere</h1>")
            });
        let serving = tokio::spawn(async { axum::serve(listener, site).await.unwrap() });
        Self { origin, visits, _serving: AbortOnDropHandle::new(serving) }
    }

    pub fn visits(&self) -> Vec<String> {
        self.visits.lock().clone()
    }
}
