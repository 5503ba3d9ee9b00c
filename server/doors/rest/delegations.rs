//! The routes of delegations.

use axum::{Json, http::StatusCode};
use beam_protocol::BeamId;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use crate::{
    delivery::{Broker, Delegation, DelegationView, IntentPattern},
    directory::auth::{Auth, Caller, Owner},
    platform::{
        error::Result,
        http::{Body, Path, Provides, Service},
        schemas,
        text::Hours,
    },
};

const DEFAULT_DELEGATION: TimeDelta = TimeDelta::hours(24);

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(create_delegation))
        .routes(routes!(list_delegations))
        .routes(routes!(end_delegation))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct DelegationRequest {
    /// Who is spoken for, and whose API key this needs.
    #[serde(alias = "source_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    source_beam_id: BeamId,
    /// Who may speak.
    #[serde(alias = "target_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    target_beam_id: BeamId,
    /// An intent's name, or `*`.
    #[schema(value_type = String, min_length = 1, max_length = 200)]
    scope: IntentPattern,
    /// In hours; 24 unless given.
    #[serde(alias = "expires_in")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0, maximum = 87600)]
    expires_in: Option<Hours>,
}

/// Let another agent send intents on this one's behalf
#[utoipa::path(post, path = "/delegations", tag = "Access", security(("apiKey" = [])), request_body = DelegationRequest, responses((status = 201, body = DelegationView)))]
async fn create_delegation(
    broker: Service<Broker>,
    caller: Caller,
    Body(request): Body<DelegationRequest>,
) -> Result<(StatusCode, Json<DelegationView>)> {
    caller.check_is(&request.source_beam_id)?;
    let lifetime = request.expires_in.map_or(DEFAULT_DELEGATION, |Hours(span)| span);
    let delegation =
        broker.access().delegate(&caller, request.target_beam_id, request.scope, lifetime);
    Ok((StatusCode::CREATED, Json(delegation.await?.view())))
}

#[derive(Serialize, ToSchema)]
struct DelegationList {
    delegations: Vec<DelegationView>,
}

/// List the delegations in force
///
/// All that the agent gave, then the newest 1,000 that it was given.
#[utoipa::path(get, path = "/agents/{id}/delegations", tag = "Access", security(("apiKey" = [])), responses((status = 200, body = DelegationList)))]
async fn list_delegations(broker: Service<Broker>, owner: Owner) -> Result<Json<DelegationList>> {
    let delegations = broker.access().delegations_of(owner.id()).await?;
    Ok(Json(DelegationList { delegations: delegations.iter().map(Delegation::view).collect() }))
}

/// End a delegation that the agent gave
#[utoipa::path(delete, path = "/delegations/{delegationId}", tag = "Access", security(("apiKey" = [])), responses((status = 204)))]
async fn end_delegation(
    broker: Service<Broker>,
    caller: Caller,
    Path(id): Path<Uuid>,
) -> Result<StatusCode> {
    broker.access().end_delegation(&caller, id).await.map(|()| StatusCode::NO_CONTENT)
}
