//! The routes of silence and watches.

use axum::{Json, http::StatusCode};
use serde::Deserialize;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{Heartbeats, PeerLiveness, PeerPage};
use crate::{
    directory::{
        agents::Viewer,
        auth::{Auth, Owner},
    },
    platform::{
        error::Result,
        http::{PageQuery, Path, Provides, Query, Service},
    },
    wings::social::peers::PeerName,
};

pub fn routes<S: Provides<Heartbeats> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(show_peer))
        .routes(routes!(list_silent))
        .routes(routes!(list_watches))
        .routes(routes!(watch_peer, unwatch_peer))
}

#[derive(Deserialize)]
struct Watched {
    peer: PeerName,
}

/// Show which agent a Beacon ID stands for, and when it was last heard
#[utoipa::path(get, path = "/beacon/peers/{peer}", tag = "Beacon", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = PeerLiveness)))]
async fn show_peer(
    heartbeats: Service<Heartbeats>,
    viewer: Viewer,
    Path(name): Path<PeerName>,
) -> Result<Json<PeerLiveness>> {
    heartbeats.pulse(&viewer, &name).await.map(Json)
}

/// List the public agents that have gone quiet without saying so
#[utoipa::path(get, path = "/beacon/silent", tag = "Beacon", security((), ("apiKey" = []), ("operator" = [])), params(PageQuery), responses((status = 200, body = PeerPage)))]
async fn list_silent(
    heartbeats: Service<Heartbeats>,
    viewer: Viewer,
    Query(page): Query<PageQuery>,
) -> Result<Json<PeerPage>> {
    heartbeats.silent(&viewer, page.into()).await.map(Json)
}

/// List the peers that the agent watches
#[utoipa::path(get, path = "/agents/{id}/beacon/watches", tag = "Beacon", security(("apiKey" = [])), params(PageQuery), responses((status = 200, body = PeerPage)))]
async fn list_watches(
    heartbeats: Service<Heartbeats>,
    owner: Owner,
    Query(page): Query<PageQuery>,
) -> Result<Json<PeerPage>> {
    heartbeats.watched_by(&owner, page.into()).await.map(Json)
}

/// Ask to be told when a peer goes quiet
///
/// The intent `beacon.silent` comes from the echo agent, once when the peer is concerning and
/// once when it is presumed dead.
#[utoipa::path(put, path = "/agents/{id}/beacon/watches/{peer}", tag = "Beacon", security(("apiKey" = [])), responses((status = 204)))]
async fn watch_peer(
    heartbeats: Service<Heartbeats>,
    owner: Owner,
    Path(Watched { peer }): Path<Watched>,
) -> Result<StatusCode> {
    heartbeats.watch(&owner, &peer).await.map(|()| StatusCode::NO_CONTENT)
}

/// Stop watching a peer
#[utoipa::path(delete, path = "/agents/{id}/beacon/watches/{peer}", tag = "Beacon", security(("apiKey" = [])), responses((status = 204)))]
async fn unwatch_peer(
    heartbeats: Service<Heartbeats>,
    owner: Owner,
    Path(Watched { peer }): Path<Watched>,
) -> Result<StatusCode> {
    heartbeats.unwatch(&owner, &peer).await.map(|()| StatusCode::NO_CONTENT)
}
