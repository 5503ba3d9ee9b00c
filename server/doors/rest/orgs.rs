//! The routes of orgs, for their owners and the public.

use axum::{Json, http::StatusCode};
use beam_protocol::{BeamId, OrgName};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        auth::{Auth, Caller},
        orgs::{
            ClaimOutcome, InvitationPage, InvitationTerms, Issuer, Membership, NewInvitation,
            OrgRecord, Orgs, PendingClaim,
        },
    },
    platform::{
        error::Result,
        http::{Body, PageQuery, Path, Provides, Query, Service},
        schemas,
    },
};

pub fn routes<S: Provides<Orgs> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(claim_org))
        .routes(routes!(get_org))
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
    Ok((status, Json(ClaimReply::Claimed(orgs.record(&request.name).await?))))
}

/// Look up an org
#[utoipa::path(get, path = "/orgs/{name}", tag = "Orgs", responses((status = 200, body = OrgRecord)))]
async fn get_org(orgs: Service<Orgs>, Path(org): Path<OrgName>) -> Result<Json<OrgRecord>> {
    orgs.record(&org).await.map(Json)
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
#[utoipa::path(delete, path = "/orgs/{name}/members/{id}", tag = "Orgs", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_member(
    orgs: Service<Orgs>,
    caller: Caller,
    Path((org, agent)): Path<(OrgName, BeamId)>,
) -> Result<StatusCode> {
    orgs.set_membership(&caller, &org, &agent, Membership::Outsider).await?;
    Ok(StatusCode::NO_CONTENT)
}
