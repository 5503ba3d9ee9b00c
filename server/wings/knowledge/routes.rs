//! The routes that publish a project's knowledge, and the one that answers from it.

use axum::{
    Json, Router,
    extract::{FromRequest, Request},
    http::{StatusCode, request::Parts},
    response::Response,
    routing::post,
};
use beam_protocol::BeamId;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Publications,
    publication::{KnowledgeRequest, Summary, Upload},
};
use crate::{
    directory::{
        agents::Viewer,
        auth::{Auth, Owner},
    },
    platform::{
        error::Result,
        http::{
            Path, Peer, Provides, RawBody, Service,
            mcp::{self, Transport},
        },
    },
};

pub fn routes<S: Provides<Publications> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(publish_knowledge, get_knowledge, unpublish_knowledge))
}

pub fn mcp_routes<S: Provides<Publications> + Provides<Auth>>() -> Router<S> {
    Router::new().route("/agents/{id}/knowledge/mcp", post(answer))
}

/// Publish a project's manifest and docs
///
/// Needs a key of scope `full`. The body may have 4 MiB. It replaces what the agent has published,
/// and `/agents/{id}/knowledge/mcp` answers from it at once.
#[utoipa::path(put, path = "/agents/{id}/knowledge", tag = "Knowledge", security(("apiKey" = [])), request_body = KnowledgeRequest, responses((status = 200, body = Summary)))]
async fn publish_knowledge(
    publications: Service<Publications>,
    owner: Owner,
    peer: Peer,
    request: Request,
) -> Result<Json<Summary>> {
    // Before the body is read, which is the most expensive part of a request that is refused.
    publications.platform.limits.publications.charge(&peer.ip.into())?;
    let body = Upload::from_request(request, &()).await?;
    publications.publish(&owner, peer.ip.into(), body).await.map(Json)
}

/// Show what project an agent has published
#[utoipa::path(get, path = "/agents/{id}/knowledge", tag = "Knowledge", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = Summary)))]
async fn get_knowledge(
    publications: Service<Publications>,
    viewer: Viewer,
    Path(id): Path<BeamId>,
) -> Result<Json<Summary>> {
    publications.summary(&viewer, &id).await.map(Json)
}

/// Remove what the agent has published, if anything
///
/// Needs a key of scope `full`.
#[utoipa::path(delete, path = "/agents/{id}/knowledge", tag = "Knowledge", security(("apiKey" = [])), responses((status = 204)))]
async fn unpublish_knowledge(
    publications: Service<Publications>,
    owner: Owner,
) -> Result<StatusCode> {
    publications.unpublish(&owner).await.map(|()| StatusCode::NO_CONTENT)
}

async fn answer(
    publications: Service<Publications>,
    viewer: Viewer,
    Path(id): Path<BeamId>,
    peer: Peer,
    head: Parts,
    body: Result<RawBody>,
) -> Response {
    let served = async {
        let _share = publications.screening.share_of_calls(peer.ip.into())?;
        let tools = publications.tools(&viewer, &id, peer.ip.into()).await?;
        Ok(Transport::new(&publications.platform, tools).serve(head, body).await)
    };
    served.await.unwrap_or_else(mcp::refuse)
}
