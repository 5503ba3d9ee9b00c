//! The routes that manage API keys.

use axum::{Json, http::StatusCode};
use beam_protocol::BeamId;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use crate::{
    directory::auth::{ApiKey, Auth, KeyRequest, NewApiKey, Owner, Purpose},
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
}

/// The whole signed body, for the OpenAPI document only.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase", description = "A signed body.")]
#[expect(dead_code, reason = "`accept_signed` reads these from the text that was signed")]
struct SignedKeyRequest {
    #[schema(pattern = r"^api-keys\.create$")]
    action: String,
    beam_id: schemas::BeamId,
    /// Within five minutes of the directory's clock.
    #[schema(format = DateTime)]
    timestamp: String,
    /// The directory's public key, to be safe from replay at another.
    audience: Option<String>,
    /// Ed25519 in base64, over the sorted form.
    signature: String,
    #[serde(flatten)]
    request: KeyRequest,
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
