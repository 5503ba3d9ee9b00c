//! The routes by which an agent's owner keeps its view of its peers.

use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    PeerTrust,
    page::{PeerViewList, ViewQuery},
    view::PeerView,
};
use crate::{
    directory::auth::{Auth, Owner},
    platform::{
        error::{Refusal, Result},
        http::{Body, Path, Provides, Query, Service},
    },
    wings::social::peers::PeerName,
};
use beam_protocol::api::Outcome;

/// Keeps every sum finite.
const MAX_RTC: f64 = 1e12;

pub fn routes<S: Provides<PeerTrust> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(list_peer_views))
        .routes(routes!(get_peer_view, record_outcome, forget_outcomes))
        .routes(routes!(block_peer, unblock_peer))
}

#[derive(Deserialize)]
struct About {
    peer: PeerName,
}

/// List an agent's views of its peers
///
/// Those that it has recorded an outcome of, has had an accord with, or blocks. The best first.
#[utoipa::path(get, path = "/agents/{id}/beacon/trust", tag = "Peer trust", security(("apiKey" = [])), params(ViewQuery), responses((status = 200, body = PeerViewList)))]
async fn list_peer_views(
    trust: Service<PeerTrust>,
    owner: Owner,
    Query(query): Query<ViewQuery>,
) -> Result<Json<PeerViewList>> {
    Ok(Json(query.page_of(trust.views(owner.id()).await?)))
}

/// Read an agent's view of a peer
#[utoipa::path(get, path = "/agents/{id}/beacon/trust/{peer}", tag = "Peer trust", security(("apiKey" = [])), responses((status = 200, body = PeerView)))]
async fn get_peer_view(
    trust: Service<PeerTrust>,
    owner: Owner,
    Path(About { peer }): Path<About>,
) -> Result<Json<PeerView>> {
    let peer = trust.peer_of(&owner, &peer).await?;
    trust.view(owner.id(), peer).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct OutcomeRequest {
    outcome: Outcome,
    /// What changed hands, in either direction.
    #[schema(minimum = 0, maximum = 1_000_000_000_000_u64)]
    rtc: Option<f64>,
}

/// Record how a dealing with a peer went
///
/// It changes this agent's own view, and no score of the directory's.
#[utoipa::path(post, path = "/agents/{id}/beacon/trust/{peer}", tag = "Peer trust", security(("apiKey" = [])), request_body = OutcomeRequest, responses((status = 200, body = PeerView)))]
async fn record_outcome(
    trust: Service<PeerTrust>,
    owner: Owner,
    Path(About { peer }): Path<About>,
    Body(request): Body<OutcomeRequest>,
) -> Result<Json<PeerView>> {
    let rtc = request.rtc.unwrap_or_default();
    if !(0.0..=MAX_RTC).contains(&rtc) {
        return Err(Refusal::invalid(format_args!("rtc: expected an amount from 0 to {MAX_RTC}")));
    }
    let peer = trust.peer_of(&owner, &peer).await?;
    trust.record(&owner, &peer, request.outcome, rtc).await?;
    trust.view(owner.id(), peer).await.map(Json)
}

/// Forget the outcomes recorded about a peer
///
/// Its accords and a block stay.
#[utoipa::path(delete, path = "/agents/{id}/beacon/trust/{peer}", tag = "Peer trust", security(("apiKey" = [])), responses((status = 200, body = PeerView)))]
async fn forget_outcomes(
    trust: Service<PeerTrust>,
    owner: Owner,
    Path(About { peer }): Path<About>,
) -> Result<Json<PeerView>> {
    let peer = trust.peer_of(&owner, &peer).await?;
    trust.forget(&owner, &peer).await?;
    trust.view(owner.id(), peer).await.map(Json)
}

/// Block a peer
///
/// Adds the rule that denies it every intent.
#[utoipa::path(put, path = "/agents/{id}/beacon/trust/{peer}/block", tag = "Peer trust", security(("apiKey" = [])), responses((status = 200, body = PeerView)))]
async fn block_peer(
    trust: Service<PeerTrust>,
    owner: Owner,
    Path(About { peer }): Path<About>,
) -> Result<Json<PeerView>> {
    let peer = trust.peer_of(&owner, &peer).await?;
    trust.access.block(&owner, &peer).await?;
    trust.view(owner.id(), peer).await.map(Json)
}

/// Unblock a peer
///
/// Removes that rule. The peer stays `blocked` if a wider one denies it too.
#[utoipa::path(delete, path = "/agents/{id}/beacon/trust/{peer}/block", tag = "Peer trust", security(("apiKey" = [])), responses((status = 200, body = PeerView)))]
async fn unblock_peer(
    trust: Service<PeerTrust>,
    owner: Owner,
    Path(About { peer }): Path<About>,
) -> Result<Json<PeerView>> {
    let peer = trust.peer_of(&owner, &peer).await?;
    trust.unblock(&owner, &peer).await?;
    trust.view(owner.id(), peer).await.map(Json)
}
