//! The routes that publish a project's knowledge, and the one that answers from it.

use axum::{
    Json, Router,
    http::{StatusCode, request::Parts},
    response::Response,
    routing::post,
};
use beam_protocol::BeamId;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Library,
    publication::{KnowledgeRequest, Summary, Upload},
};
use crate::{
    auth::{Auth, Owner},
    mcp::{self, Transport},
    platform::{
        error::Result,
        http::{Path, Peer, Provides, RawBody, Service},
    },
};

pub fn routes<S: Provides<Library> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(publish_knowledge, get_knowledge, unpublish_knowledge))
}

pub fn mcp_routes<S: Provides<Library>>() -> Router<S> {
    Router::new().route("/agents/{id}/knowledge/mcp", post(answer))
}

/// Publish a project's manifest and docs
///
/// Needs a key of scope `full`. The body may have 4 MiB. It replaces what the agent has published,
/// and `/agents/{id}/knowledge/mcp` answers from it at once.
#[utoipa::path(put, path = "/agents/{id}/knowledge", tag = "Knowledge", security(("apiKey" = [])), request_body = KnowledgeRequest, responses((status = 200, body = Summary)))]
async fn publish_knowledge(
    library: Service<Library>,
    owner: Owner,
    peer: Peer,
    body: Upload,
) -> Result<Json<Summary>> {
    library.platform.limits.publications.charge(&peer.ip.into())?;
    library.publish(&owner, body).await.map(Json)
}

/// Show what project an agent has published
#[utoipa::path(get, path = "/agents/{id}/knowledge", tag = "Knowledge", responses((status = 200, body = Summary)))]
async fn get_knowledge(library: Service<Library>, Path(id): Path<BeamId>) -> Result<Json<Summary>> {
    library.summary(&id).await.map(Json)
}

/// Remove what the agent has published, if anything
///
/// Needs a key of scope `full`.
#[utoipa::path(delete, path = "/agents/{id}/knowledge", tag = "Knowledge", security(("apiKey" = [])), responses((status = 204)))]
async fn unpublish_knowledge(library: Service<Library>, owner: Owner) -> Result<StatusCode> {
    library.unpublish(&owner).await.map(|()| StatusCode::NO_CONTENT)
}

async fn answer(
    library: Service<Library>,
    Path(id): Path<BeamId>,
    head: Parts,
    body: Result<RawBody>,
) -> Response {
    match library.tools(&id).await {
        Ok(tools) => Transport::new(&library.platform, tools).serve(head, body).await,
        Err(why) => mcp::refuse(why),
    }
}
