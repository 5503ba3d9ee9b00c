//! Suspending and restoring agents, and replacing a lost key.

use axum::{Json, http::StatusCode};
use beam_protocol::{BeamId, api::Rotation};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        accounts::Accounts,
        agents::{Agents, not_registered},
        auth::{Auth, Operator},
        keys::parse_key,
    },
    platform::{
        error::Result,
        http::{Body, Path, Provides, Service},
        text::Text,
    },
};

pub fn routes<S: Provides<Accounts> + Provides<Agents> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(get_standing, remove_agent))
        .routes(routes!(suspend_agent))
        .routes(routes!(restore_agent))
        .routes(routes!(replace_lost_key))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AgentStanding {
    #[schema(value_type = String)]
    beam_id: BeamId,
    suspended: bool,
    deleted: bool,
}

/// Show whether an agent is suspended or deleted
///
/// Unlike a lookup, this finds a deleted agent, which can be suspended too.
#[utoipa::path(get, path = "/admin/agents/{id}", tag = "Operator", security(("operator" = [])), responses((status = 200, body = AgentStanding)))]
async fn get_standing(
    agents: Service<Agents>,
    _: Operator,
    Path(id): Path<BeamId>,
) -> Result<Json<AgentStanding>> {
    let account = agents.account_or_tombstone(&id).await?.ok_or_else(|| not_registered(&id))?;
    Ok(Json(AgentStanding { beam_id: id, suspended: account.suspended, deleted: account.deleted }))
}

/// Delete an agent
///
/// As its own deletion does. To keep it from coming back to work, suspend it as well.
#[utoipa::path(delete, path = "/admin/agents/{id}", tag = "Operator", security(("operator" = [])), responses((status = 204)))]
async fn remove_agent(
    accounts: Service<Accounts>,
    _: Operator,
    Path(id): Path<BeamId>,
) -> Result<StatusCode> {
    accounts.delete_as_operator(&id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
struct Justification {
    /// For the audit log.
    #[schema(value_type = Option<String>, max_length = 4000)]
    reason: Option<Text<4000>>,
}

/// Suspend an agent
///
/// It has trust 0, is out of search, loses its sockets and invitations, and neither sends nor
/// receives.
#[utoipa::path(post, path = "/admin/agents/{id}/suspend", tag = "Operator", security(("operator" = [])), request_body = Justification, responses((status = 204)))]
async fn suspend_agent(
    accounts: Service<Accounts>,
    _: Operator,
    Path(id): Path<BeamId>,
    Body(Justification { reason }): Body<Justification>,
) -> Result<StatusCode> {
    accounts.suspend(&id, reason.as_ref().map(Text::as_str)).await.map(|()| StatusCode::NO_CONTENT)
}

/// Lift a suspension
#[utoipa::path(post, path = "/admin/agents/{id}/restore", tag = "Operator", security(("operator" = [])), request_body = Justification, responses((status = 204)))]
async fn restore_agent(
    accounts: Service<Accounts>,
    _: Operator,
    Path(id): Path<BeamId>,
    Body(Justification { reason }): Body<Justification>,
) -> Result<StatusCode> {
    accounts.restore(&id, reason.as_ref().map(Text::as_str)).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ReplacementRequest {
    #[serde(alias = "public_key")]
    public_key: String,
    /// The old key was stolen: revoke it, so that mail that it signed is not delivered.
    compromised: Option<bool>,
}

/// Replace the key of an agent that lost it
///
/// Ends every API key, socket, webhook, delegation and invitation of the agent. The holder of the
/// new key gets an API key with a signed body.
#[utoipa::path(put, path = "/admin/agents/{id}/key", tag = "Operator", security(("operator" = [])), request_body = ReplacementRequest, responses((status = 200, body = Rotation)))]
async fn replace_lost_key(
    accounts: Service<Accounts>,
    _: Operator,
    Path(id): Path<BeamId>,
    Body(request): Body<ReplacementRequest>,
) -> Result<Json<Rotation>> {
    let key = parse_key(&request.public_key)?;
    accounts.replace_lost_key(&id, key, request.compromised.unwrap_or_default()).await.map(Json)
}
