//! What happens to every request before and after its handler.

use std::{net::IpAddr, sync::Arc, time::Instant};

use axum::{
    Router,
    body::HttpBody,
    extract::{MatchedPath, Request, State},
    http::{HeaderName, HeaderValue, StatusCode, header::CONNECTION},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tower::ServiceExt;
use tower_http::normalize_path::NormalizePath;
use tracing::Instrument;

use super::{Connection, Peer, Presented, SessionCookie, caller::client_ip, reply};
use crate::platform::{Platform, budget::Need, call::Call, error::Result};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// What a request takes beside its body and what it fetches: its head, and its handler's state.
pub const CALL_BYTES: usize = 16 * 1024;

/// How many folders below the root the path was, as the client wrote it.
#[derive(Debug, Clone, Copy)]
pub struct PathDepth(pub usize);

/// A proxy's connection that counts as one client's, until this is dropped.
struct Loan(Arc<Connection>);

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.take_back();
    }
}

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
    let depth = request.uri().path().matches('/').count().saturating_sub(1);
    request.extensions_mut().insert(PathDepth(depth));
    let mut presented = Presented::take_from(&mut request);
    presented.key = presented.key.or_else(|| SessionCookie::proof(&platform, request.headers()));
    request.extensions_mut().insert(presented);
    let is_proxied = platform.config.trusted_proxies.contains(socket_ip);
    let patience = platform.config.http_timeout;
    let peer = Peer { ip, connection: connection.clone(), patience, is_proxied };
    request.extensions_mut().insert(peer);
    connection.set_unread_body(!request.body().is_end_stream());

    let span = tracing::info_span!("request", id = id.to_str().unwrap_or_default());
    let served = async {
        platform.limits.requests.charge(&ip.into())?;
        if is_proxied {
            connection.lend_to(ip)?;
        }
        let call = begin_call(&platform, ip)?;
        request.extensions_mut().insert(call.clone());
        let routed = NormalizePath::trim_trailing_slash(router).oneshot(request);
        let Ok(response) = call.clone().run(routed.instrument(span.clone())).await;
        reply::hold_until_sent(call, response).await
    };
    let mut response = served.await.into_response();

    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        if is_proxied {
            response = reply::keep_while_streaming(response, Loan(connection.clone()));
        }
        if connection.has_unread_body() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
    }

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

/// A request is a stranger's until it has shown a key. It starts even while the strangers at its
/// address have used up their share, or it would never get to show one. It may be bringing a result.
fn begin_call(platform: &Platform, ip: IpAddr) -> Result<Arc<Call>> {
    let mut charge = platform.memory.of_address(ip.into()).charge(CALL_BYTES, Need::Finishing)?;
    charge.transfer(platform.memory.of_strangers(ip.into()), Need::Unavoidable)?;
    Ok(Call::new(Some(ip.into()), charge))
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
