//! The routes by which an org's owner gives its members addresses.

use axum::{Json, http::StatusCode};
use beam_protocol::OrgName;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::{Broker, FederationCheck, FederationRecord},
    directory::{
        auth::{Auth, Caller},
        orgs::Orgs,
    },
    platform::{
        error::Result,
        http::{Path, Peer, Provides, Service},
    },
};

pub fn routes<S: Provides<Broker> + Provides<Orgs> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(start_federation, check_federation, end_federation))
}

/// Give an org's members addresses
///
/// For its owner, whose verified domain they end in. Other directories reach them once the TXT record
/// in the reply is published. No agent takes their intents until a rule allows them.
#[utoipa::path(put, path = "/orgs/{name}/federation", tag = "Federation", security(("apiKey" = [])), responses((status = 200, body = FederationRecord)))]
async fn start_federation(
    broker: Service<Broker>,
    caller: Caller,
    Path(org): Path<OrgName>,
) -> Result<Json<FederationRecord>> {
    broker.federation().start_for_org(&caller, &org).await.map(Json)
}

/// Look for an org's federation record in DNS
#[utoipa::path(get, path = "/orgs/{name}/federation", tag = "Federation", security(("apiKey" = [])), responses((status = 200, body = FederationCheck)))]
async fn check_federation(
    broker: Service<Broker>,
    caller: Caller,
    client: Peer,
    Path(org): Path<OrgName>,
) -> Result<Json<FederationCheck>> {
    broker.federation().check_org(&caller, &org, client.ip.into()).await.map(Json)
}

/// Take an org's addresses away
#[utoipa::path(delete, path = "/orgs/{name}/federation", tag = "Federation", security(("apiKey" = [])), responses((status = 204)))]
async fn end_federation(
    orgs: Service<Orgs>,
    caller: Caller,
    Path(org): Path<OrgName>,
) -> Result<StatusCode> {
    orgs.end_federation(&caller, &org).await.map(|()| StatusCode::NO_CONTENT)
}
