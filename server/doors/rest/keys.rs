//! The routes that show and revoke signing keys, and publish encryption keys.

use axum::{
    Json,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
};
use beam_protocol::{AgentName, BeamId, api::EncryptionKey};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::Broker,
    directory::{
        agents::Agents,
        auth::{Auth, Owner},
        keys::{DidDocument, KeyEntry, KeyHistory, parse_key},
    },
    platform::{
        error::{Refusal, Result},
        http::{Body, PageQuery, Path, Provides, Query, Service},
    },
};

pub fn routes<S: Provides<KeyHistory> + Provides<Agents> + Provides<Auth> + Provides<Broker>>()
-> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(list_keys))
        .routes(routes!(revoke_key))
        .routes(routes!(publish_encryption_key, remove_encryption_key))
        .routes(routes!(list_revoked_keys))
        .routes(routes!(resolve_did))
}

#[derive(Serialize, ToSchema)]
struct KeyList {
    keys: Vec<KeyEntry>,
}

/// List an agent's signing keys, the current one first
#[utoipa::path(get, path = "/agents/{id}/keys", tag = "Keys", responses((status = 200, body = KeyList)))]
async fn list_keys(broker: Service<Broker>, Path(name): Path<AgentName>) -> Result<Json<KeyList>> {
    Ok(Json(KeyList { keys: broker.federation().key_history(&name).await? }))
}

/// Publish the key that callers seal to
///
/// It replaces the agent's present one, unless that is newer.
#[utoipa::path(put, path = "/agents/{id}/encryption-key", tag = "Keys", security(("apiKey" = [])), request_body = EncryptionKey, responses((status = 200, body = EncryptionKey)))]
async fn publish_encryption_key(
    history: Service<KeyHistory>,
    owner: Owner,
    Body(key): Body<EncryptionKey>,
) -> Result<Json<EncryptionKey>> {
    history.publish_encryption_key(&owner, &key).await.map(|()| Json(key))
}

/// Remove the key that callers seal to
///
/// Callers that have pinned it stop with `KEY_CHANGED` until they accept that.
#[utoipa::path(delete, path = "/agents/{id}/encryption-key", tag = "Keys", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_encryption_key(history: Service<KeyHistory>, owner: Owner) -> Result<StatusCode> {
    history.remove_encryption_key(&owner).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RevocationRequest {
    #[serde(alias = "public_key")]
    public_key: String,
}

/// Declare a former key compromised
///
/// Mail that it signed is no longer delivered, and the agent can never rotate back to it.
#[utoipa::path(post, path = "/agents/{id}/keys/revoke", tag = "Keys", security(("apiKey" = [])), request_body = RevocationRequest, responses((status = 200, body = KeyEntry)))]
async fn revoke_key(
    history: Service<KeyHistory>,
    owner: Owner,
    Body(request): Body<RevocationRequest>,
) -> Result<Json<KeyEntry>> {
    history.revoke(&owner, &parse_key(&request.public_key)?).await.map(Json)
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RevokedKeyPage {
    keys: Vec<KeyEntry>,
    next_cursor: Option<String>,
}

/// List revoked keys
///
/// An entry holds for its `beamId` only: the same key may be in good standing for another agent.
#[utoipa::path(get, path = "/keys/revoked", tag = "Keys", params(PageQuery), responses((status = 200, body = RevokedKeyPage)))]
async fn list_revoked_keys(
    history: Service<KeyHistory>,
    Query(query): Query<PageQuery>,
) -> Result<Json<RevokedKeyPage>> {
    let (keys, next_cursor) = history.revoked(query.into()).await?;
    Ok(Json(RevokedKeyPage { keys, next_cursor }))
}

/// Resolve an agent's DID
#[utoipa::path(get, path = "/did/{did}", tag = "Keys", responses((status = 200, body = DidDocument, content_type = "application/did+json")))]
async fn resolve_did(
    agents: Service<Agents>,
    Path(did): Path<String>,
) -> Result<impl IntoResponse> {
    let malformed = || Refusal::invalid("a DID looks like did:beam:org:agent or did:beam:agent");
    let account = agents.account(&BeamId::from_did(&did).ok_or_else(malformed)?).await?;
    let encryption_key = agents.whole_record(&account.beam_id).await?.encryption_key;
    Ok((
        [(CONTENT_TYPE, "application/did+json")],
        Json(DidDocument::new(&account, encryption_key.as_deref())),
    ))
}
