//! Other directories, and this one's key towards them.

use axum::{Json, http::StatusCode};
use beam_protocol::{AddressDomain, api::Peer};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::{Broker, OwnFederation, PeerPage, PeerTerms},
    directory::auth::{Auth, Operator},
    platform::{
        error::Result,
        http::{Body, Limit, Path, Provides, Query, Service},
        schemas,
        text::Text,
    },
};

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(get_own_federation))
        .routes(routes!(rotate_federation_key))
        .routes(routes!(list_federation_peers))
        .routes(routes!(set_federation_peer, forget_federation_peer))
}

/// Show how this directory federates
#[utoipa::path(get, path = "/admin/federation", tag = "Federation", security(("operator" = [])), responses((status = 200, body = OwnFederation)))]
async fn get_own_federation(broker: Service<Broker>, _: Operator) -> Result<Json<OwnFederation>> {
    broker.federation().own().await.map(Json)
}

/// Rotate the federation key
///
/// The old key signs for the new one, so peers follow by themselves. Each org should then publish its
/// new record.
#[utoipa::path(post, path = "/admin/federation/key", tag = "Federation", security(("operator" = [])), responses((status = 200, body = OwnFederation)))]
async fn rotate_federation_key(
    broker: Service<Broker>,
    _: Operator,
) -> Result<Json<OwnFederation>> {
    broker.federation().rotate_key().await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PeerQuery {
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>, max_length = 100)]
    cursor: Option<Text<100>>,
}

/// List the domains of other directories
///
/// With what waits for each, and its last error.
#[utoipa::path(get, path = "/admin/peers", tag = "Federation", security(("operator" = [])), params(PeerQuery), responses((status = 200, body = PeerPage)))]
async fn list_federation_peers(
    broker: Service<Broker>,
    _: Operator,
    Query(query): Query<PeerQuery>,
) -> Result<Json<PeerPage>> {
    broker
        .federation()
        .list_peers(query.cursor.as_ref().map_or("", Text::as_str), query.limit)
        .await
        .map(Json)
}

/// Allow or deny a domain
///
/// A denial also holds for the names under it. What waits for the domain is tried again at once.
#[utoipa::path(put, path = "/admin/peers/{domain}", tag = "Federation", security(("operator" = [])), request_body = PeerTerms, responses((status = 200, body = Peer)))]
async fn set_federation_peer(
    broker: Service<Broker>,
    _: Operator,
    Path(domain): Path<AddressDomain>,
    Body(terms): Body<PeerTerms>,
) -> Result<Json<Peer>> {
    broker.federation().set_peer(&domain, terms).await.map(Json)
}

/// Forget a domain
///
/// Its pin goes, and whether it is allowed or denied.
#[utoipa::path(delete, path = "/admin/peers/{domain}", tag = "Federation", security(("operator" = [])), responses((status = 204)))]
async fn forget_federation_peer(
    broker: Service<Broker>,
    _: Operator,
    Path(domain): Path<AddressDomain>,
) -> Result<StatusCode> {
    broker.federation().forget_peer(&domain).await.map(|()| StatusCode::NO_CONTENT)
}
