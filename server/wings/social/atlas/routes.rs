//! The atlas's routes, which anyone may read.

use std::{slice, sync::Arc};

use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Atlas,
    census::Census,
    geography::City,
    market::Market,
    valuation::{Comp, Estimate},
};
use crate::{
    directory::{
        agents::{AgentPage, Capabilities, Cursor, SearchQuery, Viewer},
        auth::Auth,
    },
    platform::{
        error::{Refusal, Result},
        http::{Limit, Path, Provides, Query, Service},
        schemas,
        text::Text,
    },
    wings::social::peers::PeerName,
};

pub fn routes<S: Provides<Atlas> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(get_atlas))
        .routes(routes!(get_city))
        .routes(routes!(get_estimate))
        .routes(routes!(list_comps))
        .routes(routes!(get_market))
}

/// Read the atlas
///
/// Each capability of a listed agent is a city.
#[utoipa::path(get, path = "/beacon/atlas", tag = "Atlas", responses((status = 200, body = Census)))]
async fn get_atlas(atlas: Service<Atlas>) -> Result<Json<Arc<Census>>> {
    atlas.census().await.map(Json)
}

// The capability is not part of the path, where one such as `..` could not stand.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CityQuery {
    #[param(value_type = String, min_length = 1, max_length = 100)]
    capability: Text<100>,
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
}

#[derive(Serialize, ToSchema)]
struct CityPage {
    city: City,
    #[serde(flatten)]
    residents: AgentPage,
}

/// List a city's residents
///
/// Best trust first. A capability that nobody has is a city without any.
#[utoipa::path(get, path = "/beacon/atlas/city", tag = "Atlas", security((), ("apiKey" = []), ("operator" = [])), params(CityQuery), responses((status = 200, body = CityPage)))]
async fn get_city(
    atlas: Service<Atlas>,
    viewer: Viewer,
    Query(query): Query<CityQuery>,
) -> Result<Json<CityPage>> {
    let names = Capabilities::try_from(vec![query.capability]).map_err(Refusal::invalid)?;
    let capability = names.0.first().ok_or_else(|| Refusal::invalid("capability: name one"))?;
    let city = atlas.city(&*atlas.census().await?, capability).await?;
    let search = SearchQuery::having(slice::from_ref(capability), query.limit, query.cursor);
    Ok(Json(CityPage { city, residents: atlas.agents.search(&viewer, search).await? }))
}

/// Estimate a listed agent
#[utoipa::path(get, path = "/beacon/atlas/estimate/{peer}", tag = "Atlas", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = Estimate)))]
async fn get_estimate(
    atlas: Service<Atlas>,
    viewer: Viewer,
    Path(peer): Path<PeerName>,
) -> Result<Json<Estimate>> {
    atlas.estimate(&viewer, &peer).await.map(Json)
}

#[derive(Serialize, ToSchema)]
struct CompList {
    comps: Vec<Comp>,
}

/// List the five agents that are most like one
#[utoipa::path(get, path = "/beacon/atlas/comps/{peer}", tag = "Atlas", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = CompList)))]
async fn list_comps(
    atlas: Service<Atlas>,
    viewer: Viewer,
    Path(peer): Path<PeerName>,
) -> Result<Json<CompList>> {
    Ok(Json(CompList { comps: atlas.comps(&viewer, &peer).await? }))
}

/// Read the market's snapshots and trends
#[utoipa::path(get, path = "/beacon/atlas/market", tag = "Atlas", responses((status = 200, body = Market)))]
async fn get_market(atlas: Service<Atlas>) -> Result<Json<Market>> {
    atlas.market().await.map(Json)
}
