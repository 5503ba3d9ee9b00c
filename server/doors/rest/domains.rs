//! The routes that verify a domain.

use axum::Json;
use beam_protocol::BeamId;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        auth::{Auth, Owner},
        domains::{Domain, DomainCheck, Domains, Verification},
    },
    platform::{
        error::Result,
        http::{Body, Path, Peer, Provides, Service},
    },
};

pub fn routes<S: Provides<Domains> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(start_verification, check_verification))
}

#[derive(Deserialize, ToSchema)]
struct DomainRequest {
    #[schema(value_type = String, example = "example.com")]
    domain: Domain,
}

/// Get the TXT record that proves a domain
#[utoipa::path(post, path = "/agents/{id}/verify/domain", tag = "Domains", security(("apiKey" = [])), request_body = DomainRequest, responses((status = 200, body = Verification)))]
async fn start_verification(
    domains: Service<Domains>,
    owner: Owner,
    Body(request): Body<DomainRequest>,
) -> Result<Json<Verification>> {
    domains.challenge(owner.id(), &request.domain).await.map(Json)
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
