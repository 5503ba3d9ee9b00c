//! The routes that manage API keys and session tokens.

use axum::{Json, http::StatusCode};
use beam_protocol::BeamId;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use crate::{
    directory::auth::{
        ApiKey, Auth, KeyRequest, NewApiKey, NewSessionToken, Owner, Purpose, SessionRequest,
    },
    platform::{
        error::{ErrorCode, Result},
        http::{Path, Provides, RawBody, Service, from_json},
        schemas,
    },
};

pub fn routes<S: Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(create_api_key, list_api_keys))
        .routes(routes!(revoke_api_key))
        .routes(routes!(create_session))
}

/// What every signed body has, for the OpenAPI document only.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase", description = "A signed body.")]
#[expect(dead_code, reason = "`accept_signed` reads these from the text that was signed")]
struct SignedFields {
    beam_id: schemas::BeamId,
    /// Within five minutes of the directory's clock.
    #[schema(format = DateTime)]
    timestamp: String,
    /// The directory's public key, to be safe from replay at another.
    audience: Option<String>,
    /// Ed25519 in base64, over the sorted form.
    signature: String,
}

/// A signed body that asks for an API key.
#[derive(ToSchema)]
#[expect(dead_code, reason = "for the OpenAPI document only")]
struct SignedKeyRequest {
    #[schema(pattern = r"^api-keys\.create$")]
    action: String,
    #[serde(flatten)]
    signed: SignedFields,
    #[serde(flatten)]
    request: KeyRequest,
}

/// A signed body that asks for a session token.
#[derive(ToSchema)]
#[expect(dead_code, reason = "for the OpenAPI document only")]
struct SignedSessionRequest {
    #[schema(pattern = r"^sessions\.create$")]
    action: String,
    #[serde(flatten)]
    signed: SignedFields,
    #[serde(flatten)]
    request: SessionRequest,
}

/// Get a session token with a signed body
///
/// It works as an API key does for an hour, except that it cannot rotate the signing key. A key
/// rotation, a suspension, a deletion or `revokeOthers` ends it sooner.
#[utoipa::path(post, path = "/agents/{id}/sessions", tag = "Keys", request_body = SignedSessionRequest, responses((status = 201, body = NewSessionToken)))]
async fn create_session(
    auth: Service<Auth>,
    Path(id): Path<BeamId>,
    body: RawBody,
) -> Result<(StatusCode, Json<NewSessionToken>)> {
    let json = body.json(ErrorCode::InvalidRequest)?;
    let request = from_json(&json)?;
    let signer = auth.accept_signed(&json, &id, Purpose::CreateSession).await?;
    Ok((StatusCode::CREATED, Json(auth.create_session(&signer, request).await?)))
}

/// Get a new API key with a signed body
#[utoipa::path(post, path = "/agents/{id}/api-keys", tag = "Keys", request_body = SignedKeyRequest, responses((status = 201, body = NewApiKey)))]
async fn create_api_key(
    auth: Service<Auth>,
    Path(id): Path<BeamId>,
    body: RawBody,
) -> Result<(StatusCode, Json<NewApiKey>)> {
    let json = body.json(ErrorCode::InvalidRequest)?;
    let request = from_json(&json)?;
    let signer = auth.accept_signed(&json, &id, Purpose::CreateApiKey).await?;
    Ok((StatusCode::CREATED, Json(auth.create_key(&signer, request).await?)))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ApiKeyList {
    api_keys: Vec<ApiKey>,
}

/// List the agent's API keys, without their secrets
#[utoipa::path(get, path = "/agents/{id}/api-keys", tag = "Keys", security(("apiKey" = [])), responses((status = 200, body = ApiKeyList)))]
async fn list_api_keys(auth: Service<Auth>, owner: Owner) -> Result<Json<ApiKeyList>> {
    Ok(Json(ApiKeyList { api_keys: auth.keys_of(&owner.account).await?.to_vec() }))
}

/// Revoke an API key and close its sockets
///
/// A key of scope `run` can revoke only itself.
#[utoipa::path(delete, path = "/agents/{id}/api-keys/{keyId}", tag = "Keys", security(("apiKey" = [])), responses((status = 204)))]
async fn revoke_api_key(
    auth: Service<Auth>,
    owner: Owner,
    Path((_, key)): Path<(BeamId, Uuid)>,
) -> Result<StatusCode> {
    auth.revoke_key(&owner, key).await.map(|()| StatusCode::NO_CONTENT)
}
