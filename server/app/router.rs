//! Every route, and the refusals that the framework would otherwise make in its own shape.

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
    a2a, access, accounts, admin, agents, auth, console, domains, intents, keys, knowledge, mcp,
    orgs,
    platform::{
        error::{Code, Refusal},
        http::{label_route, refuse_during_outage},
    },
    presence, reports, social, socket, status, trust, webhooks,
};

/// The documented routes that need the database.
pub(super) fn api() -> OpenApiRouter<Services> {
    OpenApiRouter::new()
        .merge(agents::routes())
        .merge(auth::routes())
        .merge(domains::routes())
        .merge(trust::routes())
        .merge(orgs::routes())
        .merge(access::routes())
        .merge(keys::routes())
        .merge(accounts::routes())
        .merge(reports::routes())
        .merge(presence::routes())
        .merge(webhooks::routes())
        .merge(intents::routes())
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
    let document = axum::body::Bytes::from(openapi());
    let document = get(async move || ([(CONTENT_TYPE, "application/json")], document));
    Router::from(api())
        .merge(mcp::routes())
        .merge(a2a::routes())
        .merge(knowledge::mcp_routes())
        .merge(console::session_routes())
        .route_layer(from_fn_with_state(services.platform.clone(), refuse_during_outage))
        .merge(always_up())
        .merge(console::file_routes())
        .route("/openapi.json", document)
        .route_layer(from_fn(label_route))
        .fallback(async || Code::NotFound.because("no such route: /openapi.json lists them all"))
        .method_not_allowed_fallback(async || {
            Code::MethodNotAllowed.because("this route takes another method: see the Allow header")
        })
        .layer(CatchPanicLayer::custom(|_| Refusal::internal("a handler panicked").into_response()))
        .with_state(services.clone())
}
