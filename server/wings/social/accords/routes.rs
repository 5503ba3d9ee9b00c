//! The routes that read accords. Their steps arrive as envelopes.

use axum::Json;
use beam_protocol::beacon::accord::{self, AccordId};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Accords,
    store::{self, AccordSummary},
};
use crate::{
    directory::auth::{Auth, Owner},
    platform::{
        error::Result,
        http::{Page, PageQuery, Path, Provides, Query, Service},
    },
};

pub fn routes<S: Provides<Accords> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(show_accord)).routes(routes!(list_accords))
}

/// An accord, with every step that led to its state.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AccordRecord {
    accord_id: String,
    name: String,
    /// `proposed`, `active`, `challenged` or `dissolved`.
    state: String,
    proposer: String,
    peer: String,
    events: Vec<AccordEvent>,
    history_hash: String,
    /// The directory's public key, in hex.
    notary: String,
    /// Over the canonical JSON of `accord_id`, `history_hash`, `state`, `purpose` (`beam.accord`),
    /// `proposed_at` (the first `receivedAt`) and `signatures` (each envelope's `sig`), in hex.
    signature: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AccordEvent {
    /// On a dissolution: the party whose key the signer's has replaced.
    succeeds: Option<String>,
    action: String,
    by: String,
    /// Unix seconds, by the directory's clock.
    received_at: i64,
    /// What the chain took in. Null for the proposal.
    event: Option<String>,
    /// The head of the chain after it.
    hash: String,
    #[schema(value_type = Object)]
    envelope: (),
    /// The signer's key, where the envelope has none.
    pubkey: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AccordPage {
    accords: Vec<AccordSummary>,
    next_cursor: Option<String>,
}

/// Get an accord's notarised history
///
/// It is open to whoever knows the accord's ID, so that a party can show it to others.
#[utoipa::path(get, path = "/beacon/accords/{accordId}", tag = "Beacon", responses((status = 200, body = AccordRecord)))]
async fn show_accord(
    accords: Service<Accords>,
    Path(id): Path<AccordId>,
) -> Result<Json<accord::AccordRecord>> {
    accords.record(id).await.map(Json)
}

/// List the agent's accords
#[utoipa::path(get, path = "/agents/{id}/beacon/accords", tag = "Beacon", security(("apiKey" = [])), params(PageQuery), responses((status = 200, body = AccordPage)))]
async fn list_accords(
    service: Service<Accords>,
    owner: Owner,
    Query(query): Query<PageQuery>,
) -> Result<Json<AccordPage>> {
    let page = Page::from(query);
    let mut accords = store::list(service.platform.db.pool(), owner.account.id, page).await?;
    let next_cursor = page.cut(&mut accords, |accord| accord.id);
    Ok(Json(AccordPage { accords, next_cursor }))
}
