//! The routes that verify a domain.

use axum::{Json, http::StatusCode};
use beam_protocol::BeamId;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        auth::{Auth, Owner},
        domains::{Domain, DomainCheck, Domains, OwnDomains, Verification},
    },
    platform::{
        error::Result,
        http::{Body, Path, Peer, Provides, Service},
    },
};

pub fn routes<S: Provides<Domains> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(start_verification, check_verification))
        .routes(routes!(list_domains))
        .routes(routes!(remove_domain))
}

#[derive(Deserialize, ToSchema)]
struct DomainRequest {
    #[schema(value_type = String, example = "example.com")]
    domain: Domain,
}

/// Get the TXT record that proves a domain
///
/// Needs a key of scope `full`.
#[utoipa::path(post, path = "/agents/{id}/verify/domain", tag = "Domains", security(("apiKey" = [])), request_body = DomainRequest, responses((status = 200, body = Verification)))]
async fn start_verification(
    domains: Service<Domains>,
    owner: Owner,
    Body(request): Body<DomainRequest>,
) -> Result<Json<Verification>> {
    domains.challenge(&owner, &request.domain).await.map(Json)
}

/// Look for the TXT record now
///
/// The status is 200 whether or not the record is there.
#[utoipa::path(get, path = "/agents/{id}/verify/domain", tag = "Domains", responses((status = 200, body = DomainCheck)))]
async fn check_verification(
    domains: Service<Domains>,
    peer: Peer,
    Path(id): Path<BeamId>,
) -> Result<Json<DomainCheck>> {
    domains.check(&id, peer.ip.into()).await.map(Json)
}

/// Show the agent's verified domain and its pending one
///
/// Unlike a check, this asks no DNS.
#[utoipa::path(get, path = "/agents/{id}/domains", tag = "Domains", security(("apiKey" = [])), responses((status = 200, body = OwnDomains)))]
async fn list_domains(domains: Service<Domains>, owner: Owner) -> Result<Json<OwnDomains>> {
    domains.of(&owner.account).await.map(Json)
}

/// Give up a verified or a pending domain
///
/// Needs a key of scope `full`. The members of an org that the agent owns lose the domain too.
#[utoipa::path(delete, path = "/agents/{id}/domains/{domain}", tag = "Domains", security(("apiKey" = [])), responses((status = 204)))]
async fn remove_domain(
    domains: Service<Domains>,
    owner: Owner,
    Path((_, domain)): Path<(BeamId, Domain)>,
) -> Result<StatusCode> {
    domains.remove(&owner, &domain).await.map(|()| StatusCode::NO_CONTENT)
}
