//! What happens to every request before and after its handler.

use std::{net::IpAddr, sync::Arc, time::Instant};

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::{HeaderName, HeaderValue},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tower::ServiceExt;
use tracing::Instrument;

use super::{Connection, Peer, Presented, SessionCookie, caller::client_ip};
use crate::platform::{Platform, error::Result};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub(super) async fn handle(
    platform: Platform,
    router: Router,
    socket_ip: IpAddr,
    connection: Arc<Connection>,
    mut request: Request,
) -> Response {
    let started = Instant::now();
    let ip = client_ip(socket_ip, request.headers(), &platform.config.trusted_proxies);
    let (id, method) = (request_id(&request), request.method().clone());
    let mut presented = Presented::take_from(&mut request);
    presented.key = presented.key.or_else(|| SessionCookie::proof(&platform, request.headers()));
    request.extensions_mut().insert(presented);
    request.extensions_mut().insert(Peer {
        ip,
        connection,
        patience: platform.config.http_timeout,
    });

    let span = tracing::info_span!("request", id = id.to_str().unwrap_or_default());
    let mut response = match platform.limits.requests.charge(&ip.into()) {
        Ok(()) => router.oneshot(request).instrument(span.clone()).await.into_response(),
        Err(refusal) => refusal.into_response(),
    };

    // The route's pattern, never the path: a key pasted into the wrong place must not be logged.
    let route = response.extensions().get().map_or("unmatched", MatchedPath::as_str);
    let status = response.status().as_u16();
    let class = ["1xx", "2xx", "3xx", "4xx", "5xx"].get(usize::from(status / 100 - 1));
    metrics::counter!("beam_http_requests_total", "status" => *class.unwrap_or(&"5xx"))
        .increment(1);
    let micros = started.elapsed().as_micros();
    tracing::debug!(parent: &span, %method, route, status, client = %ip, micros, "served");
    response.headers_mut().insert(REQUEST_ID, id);
    response
}

/// The caller's own ID if it is harmless in a log, and otherwise a new one.
fn request_id(request: &Request) -> HeaderValue {
    let harmless = |id: &&HeaderValue| {
        let plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
        (1..=64).contains(&id.len()) && id.as_bytes().iter().all(plain)
    };
    let given = request.headers().get(REQUEST_ID).filter(harmless).cloned();
    given.unwrap_or_else(|| HeaderValue::from(rand::random::<u64>()))
}

/// Middleware that passes the matched route back out to the log.
pub async fn label_route(route: MatchedPath, request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    response.extensions_mut().insert(route);
    response
}

/// Middleware that answers 503 once the database is known to be away, also to requests under way.
pub async fn refuse_during_outage(
    State(platform): State<Platform>,
    request: Request,
    next: Next,
) -> Result<Response> {
    platform.db.cancel_on_outage(async { Ok(next.run(request).await) }).await
}
