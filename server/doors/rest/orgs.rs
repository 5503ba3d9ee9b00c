//! The routes of orgs, for their owners and the public.

use axum::{Json, http::StatusCode};
use beam_protocol::{BeamId, OrgName};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::{Broker, IntentList, LogFilter, Reader},
    directory::{
        agents::Viewer,
        auth::{Auth, Caller, Owner},
        orgs::{
            ClaimOutcome, InvitationPage, InvitationTerms, Issuer, Membership, NewInvitation,
            OrgAgentPage, OrgRecord, Orgs, OwnOrgs, PendingClaim,
        },
    },
    platform::{
        error::Result,
        http::{Body, PageQuery, Path, Provides, Query, Service},
        schemas,
    },
};

pub fn routes<S: Provides<Orgs> + Provides<Auth> + Provides<Broker>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(claim_org))
        .routes(routes!(get_org, change_org))
        .routes(routes!(list_own_orgs))
        .routes(routes!(list_org_intents))
        .routes(routes!(list_org_agents))
        .routes(routes!(invite_to_org, list_org_invitations))
        .routes(routes!(revoke_org_invitation))
        .routes(routes!(adopt_member, remove_member))
}

#[derive(Deserialize, ToSchema)]
struct ClaimRequest {
    #[schema(value_type = schemas::OrgName)]
    name: OrgName,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
enum ClaimReply {
    Claimed(OrgRecord),
    Pending(PendingClaim),
}

/// Claim an org
///
/// Granted at once to the org's oldest agent, if that has verified a domain of the org's name
/// directly under an ICANN suffix. Any other claim waits for the operator.
#[utoipa::path(post, path = "/orgs", tag = "Orgs", security(("apiKey" = [])), request_body = ClaimRequest, responses(
    (status = 200, body = ClaimReply, description = "The caller owns it already"),
    (status = 201, body = ClaimReply, description = "Granted"),
    (status = 202, body = ClaimReply, description = "Waiting for the operator"),
))]
async fn claim_org(
    orgs: Service<Orgs>,
    caller: Caller,
    Body(request): Body<ClaimRequest>,
) -> Result<(StatusCode, Json<ClaimReply>)> {
    let status = match orgs.claim(&caller, &request.name).await? {
        ClaimOutcome::Granted => StatusCode::CREATED,
        ClaimOutcome::AlreadyOwned => StatusCode::OK,
        ClaimOutcome::Pending(claim) => {
            return Ok((StatusCode::ACCEPTED, Json(ClaimReply::Pending(claim))));
        }
    };
    Ok((status, Json(ClaimReply::Claimed(orgs.record(&caller.viewer(), &request.name).await?))))
}

/// Look up an org
#[utoipa::path(get, path = "/orgs/{name}", tag = "Orgs", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = OrgRecord)))]
async fn get_org(
    orgs: Service<Orgs>,
    viewer: Viewer,
    Path(org): Path<OrgName>,
) -> Result<Json<OrgRecord>> {
    orgs.record(&viewer, &org).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct OrgChanges {
    /// Hide the members' profiles and listings from everyone but each other and the operator.
    private: Option<bool>,
}

/// Make an org private, or public again
#[utoipa::path(patch, path = "/orgs/{name}", tag = "Orgs", security(("apiKey" = [])), request_body = OrgChanges, responses((status = 200, body = OrgRecord)))]
async fn change_org(
    orgs: Service<Orgs>,
    caller: Caller,
    Path(org): Path<OrgName>,
    Body(changes): Body<OrgChanges>,
) -> Result<Json<OrgRecord>> {
    match changes.private {
        Some(private) => orgs.set_private(&caller, &org, private).await?,
        None => orgs.check_owner(&caller, &org).await?,
    }
    orgs.record(&caller.viewer(), &org).await.map(Json)
}

/// List the orgs that an agent owns, and its waiting claim
#[utoipa::path(get, path = "/agents/{id}/orgs", tag = "Orgs", security(("apiKey" = [])), responses((status = 200, body = OwnOrgs)))]
async fn list_own_orgs(orgs: Service<Orgs>, owner: Owner) -> Result<Json<OwnOrgs>> {
    orgs.of(owner.id()).await.map(Json)
}

/// Trace the calls from and to an org's members
///
/// The newest first, and only those from while they were members. No entry has a payload.
#[utoipa::path(get, path = "/orgs/{name}/intents", tag = "Orgs", security(("apiKey" = [])), params(LogFilter), responses((status = 200, body = IntentList)))]
async fn list_org_intents(
    orgs: Service<Orgs>,
    broker: Service<Broker>,
    caller: Caller,
    Path(org): Path<OrgName>,
    Query(filter): Query<LogFilter>,
) -> Result<Json<IntentList>> {
    let members = orgs.member_periods(&caller, &org).await?.into_iter().map(Into::into).collect();
    broker.list(&Reader::Org(members), filter).await.map(Json)
}

/// List the agents with an ID in the org, members or not
#[utoipa::path(get, path = "/orgs/{name}/members", tag = "Orgs", security(("apiKey" = [])), params(PageQuery), responses((status = 200, body = OrgAgentPage)))]
async fn list_org_agents(
    orgs: Service<Orgs>,
    caller: Caller,
    Path(org): Path<OrgName>,
    Query(page): Query<PageQuery>,
) -> Result<Json<OrgAgentPage>> {
    orgs.agents(&caller, &org, page.into()).await.map(Json)
}

/// Invite agents to register as members
#[utoipa::path(post, path = "/orgs/{name}/invitations", tag = "Orgs", security(("apiKey" = [])), request_body = InvitationTerms, responses((status = 201, body = NewInvitation)))]
async fn invite_to_org(
    orgs: Service<Orgs>,
    caller: Caller,
    Path(org): Path<OrgName>,
    Body(terms): Body<InvitationTerms>,
) -> Result<(StatusCode, Json<NewInvitation>)> {
    Ok((StatusCode::CREATED, Json(orgs.invite(Issuer::Owner(&caller, &org), terms).await?)))
}

/// List the org's usable invitations, without their tokens
#[utoipa::path(get, path = "/orgs/{name}/invitations", tag = "Orgs", security(("apiKey" = [])), params(PageQuery), responses((status = 200, body = InvitationPage)))]
async fn list_org_invitations(
    orgs: Service<Orgs>,
    caller: Caller,
    Path(org): Path<OrgName>,
    Query(page): Query<PageQuery>,
) -> Result<Json<InvitationPage>> {
    orgs.invitations(Issuer::Owner(&caller, &org), page.into()).await.map(Json)
}

/// Revoke an invitation to the org
#[utoipa::path(delete, path = "/orgs/{name}/invitations/{invitationId}", tag = "Orgs", security(("apiKey" = [])), responses((status = 204)))]
async fn revoke_org_invitation(
    orgs: Service<Orgs>,
    caller: Caller,
    Path((org, id)): Path<(OrgName, i64)>,
) -> Result<StatusCode> {
    orgs.revoke_invitation(Issuer::Owner(&caller, &org), id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Make an agent in the org a member
#[utoipa::path(put, path = "/orgs/{name}/members/{id}", tag = "Orgs", security(("apiKey" = [])), responses((status = 204)))]
async fn adopt_member(
    orgs: Service<Orgs>,
    caller: Caller,
    Path((org, agent)): Path<(OrgName, BeamId)>,
) -> Result<StatusCode> {
    orgs.set_membership(&caller, &org, &agent, Membership::Member).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Remove a member, which keeps its ID
///
/// The org's rules and privacy then no longer hold for it. This also frees an ID that was deleted.
#[utoipa::path(delete, path = "/orgs/{name}/members/{id}", tag = "Orgs", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_member(
    orgs: Service<Orgs>,
    caller: Caller,
    Path((org, agent)): Path<(OrgName, BeamId)>,
) -> Result<StatusCode> {
    orgs.set_membership(&caller, &org, &agent, Membership::Outsider).await?;
    Ok(StatusCode::NO_CONTENT)
}
