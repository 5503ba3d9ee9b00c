//! The public routes that read agents.

use axum::Json;
use beam_protocol::BeamId;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::agents::{AgentPage, AgentRecord, Agents, BrowsePage, BrowseQuery, SearchQuery},
    platform::{
        error::Result,
        http::{Path, Provides, Query, Service},
    },
};

pub fn routes<S: Provides<Agents>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(get_agent))
        .routes(routes!(search_agents))
        .routes(routes!(browse_agents))
}

/// Look up an agent
#[utoipa::path(get, path = "/agents/{id}", tag = "Agents", responses((status = 200, body = AgentRecord)))]
async fn get_agent(agents: Service<Agents>, Path(id): Path<BeamId>) -> Result<Json<AgentRecord>> {
    agents.record(&id).await.map(Json)
}

/// Search for agents
///
/// With a `need` the most relevant come first, and else the most trusted. An empty parameter is no filter, and an unknown one is refused.
#[utoipa::path(get, path = "/agents/search", tag = "Agents", params(SearchQuery), responses((status = 200, body = AgentPage)))]
async fn search_agents(
    agents: Service<Agents>,
    Query(query): Query<SearchQuery>,
) -> Result<Json<AgentPage>> {
    agents.search(query).await.map(Json)
}

/// Browse agents by page
#[utoipa::path(get, path = "/agents/browse", tag = "Agents", params(BrowseQuery), responses((status = 200, body = BrowsePage)))]
async fn browse_agents(
    agents: Service<Agents>,
    Query(query): Query<BrowseQuery>,
) -> Result<Json<BrowsePage>> {
    agents.browse(query).await.map(Json)
}
