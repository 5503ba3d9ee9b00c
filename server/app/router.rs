//! Every route, and the refusals that the framework would otherwise make in its own shape.

use std::sync::LazyLock;

use axum::{
    Router,
    http::header::CONTENT_TYPE,
    middleware::{from_fn, from_fn_with_state},
    response::IntoResponse,
    routing::get,
};
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;

use super::{openapi, services::Services};
use crate::{
    doors::{a2a, admin, ard, console, mcp, peers, rest, socket, status},
    platform::{
        error::{Because, ErrorCode, Refusal},
        http::{label_route, refuse_during_outage},
    },
    wings::{knowledge, presence, social},
};

/// The documented routes that need the database.
pub(super) fn api() -> OpenApiRouter<Services> {
    OpenApiRouter::new()
        .merge(rest::routes())
        .merge(presence::routes())
        .merge(socket::routes())
        .merge(admin::routes())
        .merge(status::routes())
        .merge(social::routes())
        .merge(knowledge::routes())
}

/// The documented routes that answer during an outage too.
pub(super) fn always_up() -> OpenApiRouter<Services> {
    status::outage_proof_routes()
}

pub fn router(services: &Services) -> Router {
    static DOCUMENT: LazyLock<String> = LazyLock::new(openapi);
    let document = get(async || ([(CONTENT_TYPE, "application/json")], DOCUMENT.as_str()));
    Router::from(api())
        .merge(mcp::routes())
        .merge(a2a::routes())
        .merge(peers::routes())
        .merge(ard::routes())
        .merge(knowledge::mcp_routes())
        .merge(console::session_routes())
        .route_layer(from_fn_with_state(services.platform.clone(), refuse_during_outage))
        .merge(always_up())
        .merge(console::file_routes())
        .route("/openapi.json", document)
        .route_layer(from_fn(label_route))
        .fallback(async || {
            ErrorCode::NotFound.because("no such route: /openapi.json lists them all")
        })
        .method_not_allowed_fallback(async || {
            ErrorCode::MethodNotAllowed
                .because("this route takes another method: see the Allow header")
        })
        .layer(CatchPanicLayer::custom(|_| Refusal::internal("a handler panicked").into_response()))
        .with_state(services.clone())
}
