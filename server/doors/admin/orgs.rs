//! Deciding who owns an org, and inviting agents.

use std::num::NonZeroU32;

use axum::{Json, http::StatusCode};
use beam_protocol::{BeamId, OrgName};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        agents::Viewer,
        auth::{Auth, Operator},
        orgs::{
            ClaimPage, InvitationPage, InvitationTerms, Issuer, NewInvitation, OrgRecord, Orgs,
        },
    },
    platform::{
        error::Result,
        http::{Body, PageQuery, Path, Provides, Query, Service},
        schemas,
        text::Hours,
    },
};

pub fn routes<S: Provides<Orgs> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(list_org_claims))
        .routes(routes!(reject_org_claim))
        .routes(routes!(grant_org, release_org))
        .routes(routes!(create_invitation, list_invitations))
        .routes(routes!(revoke_invitation))
}

/// List the claims that wait for a decision, the newest first
#[utoipa::path(get, path = "/admin/org-claims", tag = "Operator", security(("operator" = [])), params(PageQuery), responses((status = 200, body = ClaimPage)))]
async fn list_org_claims(
    orgs: Service<Orgs>,
    _: Operator,
    Query(page): Query<PageQuery>,
) -> Result<Json<ClaimPage>> {
    orgs.pending_claims(page.into()).await.map(Json)
}

/// Reject a claim
#[utoipa::path(delete, path = "/admin/org-claims/{claimId}", tag = "Operator", security(("operator" = [])), responses((status = 204)))]
async fn reject_org_claim(
    orgs: Service<Orgs>,
    _: Operator,
    Path(id): Path<i64>,
) -> Result<StatusCode> {
    orgs.reject_claim(id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
struct GrantRequest {
    #[schema(value_type = schemas::BeamId)]
    owner: BeamId,
}

/// Grant or transfer an org
///
/// Its members stay and inherit the new owner's domain. Its invitations end.
#[utoipa::path(put, path = "/admin/orgs/{name}", tag = "Operator", security(("operator" = [])), request_body = GrantRequest, responses((status = 200, body = OrgRecord)))]
async fn grant_org(
    orgs: Service<Orgs>,
    _: Operator,
    Path(org): Path<OrgName>,
    Body(request): Body<GrantRequest>,
) -> Result<Json<OrgRecord>> {
    orgs.grant(&org, &request.owner).await?;
    orgs.record(&Viewer::Operator, &org).await.map(Json)
}

/// Release an org, so that it is open to all again
#[utoipa::path(delete, path = "/admin/orgs/{name}", tag = "Operator", security(("operator" = [])), responses((status = 204)))]
async fn release_org(
    orgs: Service<Orgs>,
    _: Operator,
    Path(org): Path<OrgName>,
) -> Result<StatusCode> {
    orgs.release(&org).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct InvitationRequest {
    /// Admit to this org only. Without it, admit any ID outside the claimed orgs.
    #[schema(value_type = Option<schemas::OrgName>)]
    org: Option<OrgName>,
    /// How many agents it admits; one unless given.
    #[schema(value_type = Option<u64>, minimum = 1, maximum = 4_294_967_295_u32)]
    uses: Option<NonZeroU32>,
    /// In hours; 168 unless given.
    #[serde(alias = "expires_in")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0, maximum = 87600)]
    expires_in: Option<Hours>,
}

/// Invite agents to the directory, or to one org
#[utoipa::path(post, path = "/admin/invitations", tag = "Operator", security(("operator" = [])), request_body = InvitationRequest, responses((status = 201, body = NewInvitation)))]
async fn create_invitation(
    orgs: Service<Orgs>,
    _: Operator,
    Body(InvitationRequest { org, uses, expires_in }): Body<InvitationRequest>,
) -> Result<(StatusCode, Json<NewInvitation>)> {
    let terms = InvitationTerms { uses, expires_in };
    let invitation = orgs.invite(Issuer::Operator(org.as_ref()), terms).await?;
    Ok((StatusCode::CREATED, Json(invitation)))
}

/// List everyone's usable invitations, without their tokens
#[utoipa::path(get, path = "/admin/invitations", tag = "Operator", security(("operator" = [])), params(PageQuery), responses((status = 200, body = InvitationPage)))]
async fn list_invitations(
    orgs: Service<Orgs>,
    _: Operator,
    Query(page): Query<PageQuery>,
) -> Result<Json<InvitationPage>> {
    orgs.invitations(Issuer::Operator(None), page.into()).await.map(Json)
}

/// Revoke any invitation
#[utoipa::path(delete, path = "/admin/invitations/{invitationId}", tag = "Operator", security(("operator" = [])), responses((status = 204)))]
async fn revoke_invitation(
    orgs: Service<Orgs>,
    _: Operator,
    Path(id): Path<i64>,
) -> Result<StatusCode> {
    orgs.revoke_invitation(Issuer::Operator(None), id).await.map(|()| StatusCode::NO_CONTENT)
}
