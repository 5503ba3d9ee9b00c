//! The routes of Beacon cards.

use axum::Json;
use beam_protocol::{
    BeamId,
    beacon::{BeaconId, Card},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::Cards;
use crate::{
    directory::{
        agents::Viewer,
        auth::{Auth, Caller},
    },
    platform::{
        error::{Refusal, Result},
        http::{JsonText, Path, Provides, RawBody, Service},
    },
    wings::social::peers::{Credentials, PeerName},
};

pub fn routes<S: Provides<Cards> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(publish_card))
        .routes(routes!(agent_card))
        .routes(routes!(directory_card))
}

/// Further fields are signed and served with it.
#[derive(Serialize, ToSchema)]
struct BeaconCard {
    agent_id: String,
    public_key_hex: String,
    name: Option<String>,
    /// Its `topics`, and `kinds` other than the stock ones, become the agent's capabilities.
    #[schema(value_type = Option<Object>)]
    capabilities: (),
    /// Over the canonical JSON of all other fields, in hex.
    signature: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PublishedCard {
    #[schema(value_type = String)]
    agent_id: BeaconId,
    #[schema(value_type = String)]
    beam_id: BeamId,
}

/// Publish a Beacon card
///
/// It registers a key that is new here. An API key is needed only to go back to a former card.
#[utoipa::path(post, path = "/beacon/cards", tag = "Beacon", security((), ("apiKey" = [])), request_body = BeaconCard, responses((status = 200, body = PublishedCard)))]
async fn publish_card(
    cards: Service<Cards>,
    credentials: Credentials,
    caller: Option<Caller>,
    body: RawBody,
) -> Result<Json<PublishedCard>> {
    let card = Card::verify(body.text()).map_err(Refusal::invalid)?;
    let beam_id = cards.publish(&card, &credentials, caller.as_ref()).await?;
    Ok(Json(PublishedCard { agent_id: card.id(), beam_id }))
}

/// Get an agent's Beacon card
#[utoipa::path(get, path = "/agents/{id}/.well-known/beacon.json", tag = "Beacon", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = BeaconCard)))]
async fn agent_card(
    cards: Service<Cards>,
    viewer: Viewer,
    Path(name): Path<PeerName>,
) -> Result<JsonText> {
    cards.of(&viewer, &name).await.map(JsonText)
}

/// Get the directory's own Beacon card, whose key notarises accords
#[utoipa::path(get, path = "/.well-known/beacon.json", tag = "Beacon", responses((status = 200, body = BeaconCard)))]
async fn directory_card(cards: Service<Cards>) -> JsonText {
    JsonText(cards.own.as_json().to_owned())
}
