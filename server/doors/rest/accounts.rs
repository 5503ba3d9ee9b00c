//! The routes that create, change and delete an agent.

use axum::{Json, http::StatusCode};
use beam_protocol::{BeamId, api::Rotation};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        accounts::{Accounts, Applicant, Registered, RegistrationRequest, RotationRequest},
        agents::{AgentRecord, Agents, ProfileChanges, Viewer},
        auth::{Auth, Owner},
    },
    platform::{
        error::{ErrorCode, Result},
        http::{Body, Path, Peer, Presented, Provides, RawBody, Service},
    },
};

pub fn routes<S: Provides<Accounts> + Provides<Agents> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(register_agent))
        .routes(routes!(change_profile))
        .routes(routes!(delete_agent))
        .routes(routes!(rotate_key))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RegistrationReply {
    #[serde(flatten)]
    record: AgentRecord,
    /// Only at the first registration of an ID, unless that said `"apiKey": false`.
    #[serde(skip_serializing_if = "Option::is_none")]
    api_key: Option<String>,
    /// Only for a deleted agent that is back without proof: how its owner confirms that. Until
    /// then it is unlisted and has no profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    unconfirmed: Option<&'static str>,
}

const HOW_TO_CONFIRM: &str = "this agent was deleted, so it is unlisted and has no profile until \
    it registers again with a new API key: get one with `beam-directory key`, or a signed POST \
    /agents/{id}/api-keys";

/// Register an agent
///
/// Repeating it is harmless. With the agent's API key, it also changes the fields that differ.
#[utoipa::path(post, path = "/agents/register", tag = "Agents", security((), ("apiKey" = [])), request_body = RegistrationRequest, responses(
    (status = 200, body = RegistrationReply, description = "It was registered already"),
    (status = 201, body = RegistrationReply, description = "It is new, or was deleted and is back, unconfirmed"),
))]
async fn register_agent(
    accounts: Service<Accounts>,
    agents: Service<Agents>,
    peer: Peer,
    presented: Presented,
    viewer: Viewer,
    Body(request): Body<RegistrationRequest>,
) -> Result<(StatusCode, Json<RegistrationReply>)> {
    let applicant = Applicant::try_from(request)?;
    let id = applicant.id.clone();
    let (status, api_key) = match accounts.register(applicant, presented, peer.ip.into()).await? {
        Registered::New { api_key } => (StatusCode::CREATED, api_key),
        Registered::Returned => (StatusCode::CREATED, None),
        Registered::Already => (StatusCode::OK, None),
    };
    let account = agents.account(&id).await?;
    let unconfirmed = account.unconfirmed.then_some(HOW_TO_CONFIRM);
    // Anyone can repeat a registration, so only the first shows a private profile without proof.
    let viewer = if status == StatusCode::CREATED && !account.unconfirmed {
        Viewer::Agent(account)
    } else {
        viewer
    };
    let record = agents.record(&viewer, &id).await?;
    Ok((status, Json(RegistrationReply { record, api_key, unconfirmed })))
}

/// Change an agent's profile
#[utoipa::path(patch, path = "/agents/{id}/profile", tag = "Agents", security(("apiKey" = [])), request_body = ProfileChanges, responses((status = 200, body = AgentRecord)))]
async fn change_profile(
    accounts: Service<Accounts>,
    agents: Service<Agents>,
    owner: Owner,
    Body(changes): Body<ProfileChanges>,
) -> Result<Json<AgentRecord>> {
    accounts.change_profile(&owner, changes).await?;
    agents.record(&owner.viewer(), owner.id()).await.map(Json)
}

/// Delete an agent
///
/// Ends its API keys, session tokens, webhook, delegations, invitations, earned trust and waiting mail. Only the
/// same public key may register the ID again.
#[utoipa::path(delete, path = "/agents/{id}", tag = "Agents", security(("apiKey" = [])), responses((status = 204)))]
async fn delete_agent(accounts: Service<Accounts>, owner: Owner) -> Result<StatusCode> {
    accounts.delete(&owner).await.map(|()| StatusCode::NO_CONTENT)
}

/// Replace an agent's signing key
///
/// The old key signs nothing new. Mail that it signed is still delivered, unless it is revoked.
#[utoipa::path(post, path = "/agents/{id}/keys/rotate", tag = "Keys", security((), ("apiKey" = [])), request_body = RotationRequest, responses((status = 200, body = Rotation)))]
async fn rotate_key(
    accounts: Service<Accounts>,
    Path(id): Path<BeamId>,
    presented: Presented,
    body: RawBody,
) -> Result<Json<Rotation>> {
    let body = body.json(ErrorCode::InvalidRequest)?;
    accounts.rotate(&id, &body, presented.key.as_deref()).await.map(Json)
}
