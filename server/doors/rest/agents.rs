//! The public routes that read agents.

use axum::Json;
use beam_protocol::AgentName;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::Broker,
    directory::{
        agents::{AgentPage, AgentRecord, Agents, BrowsePage, BrowseQuery, SearchQuery, Viewer},
        auth::Auth,
    },
    platform::{
        error::Result,
        http::{Path, Provides, Query, Service},
    },
};

pub fn routes<S: Provides<Agents> + Provides<Auth> + Provides<Broker>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(get_agent))
        .routes(routes!(search_agents))
        .routes(routes!(browse_agents))
}

/// Look up an agent
///
/// By its Beam ID, or by its address, for which its own directory is asked. A member of a private org
/// has a blank profile, unless the key is a member's or the operator's.
#[utoipa::path(get, path = "/agents/{id}", tag = "Agents", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = AgentRecord)))]
async fn get_agent(
    broker: Service<Broker>,
    viewer: Viewer,
    Path(name): Path<AgentName>,
) -> Result<Json<AgentRecord>> {
    broker.federation().record(&viewer, &name).await.map(Json)
}

/// Search for agents
///
/// With a `need` the most relevant come first, and else the most trusted. An empty parameter is no filter, and an unknown one is refused.
#[utoipa::path(get, path = "/agents/search", tag = "Agents", security((), ("apiKey" = []), ("operator" = [])), params(SearchQuery), responses((status = 200, body = AgentPage)))]
async fn search_agents(
    agents: Service<Agents>,
    viewer: Viewer,
    Query(query): Query<SearchQuery>,
) -> Result<Json<AgentPage>> {
    agents.search(&viewer, query).await.map(Json)
}

/// Browse agents by page
#[utoipa::path(get, path = "/agents/browse", tag = "Agents", security((), ("apiKey" = []), ("operator" = [])), params(BrowseQuery), responses((status = 200, body = BrowsePage)))]
async fn browse_agents(
    agents: Service<Agents>,
    viewer: Viewer,
    Query(query): Query<BrowseQuery>,
) -> Result<Json<BrowsePage>> {
    agents.browse(&viewer, query).await.map(Json)
}
