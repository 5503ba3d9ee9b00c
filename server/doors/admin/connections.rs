//! Who holds a socket right now.

use axum::Json;
use beam_protocol::BeamId;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        agents::{Agents, ConnectedAgents, Connectivity},
        auth::{Auth, Operator},
    },
    platform::{
        http::{Limit, Provides, Query, Service},
        schemas,
    },
};

pub fn routes<S: Provides<Agents> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(list_connections))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ConnectionQuery {
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<schemas::BeamId>, inline)]
    cursor: Option<BeamId>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ConnectedAgent {
    #[schema(value_type = String)]
    beam_id: BeamId,
    #[serde(flatten)]
    connectivity: Connectivity,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ConnectionPage {
    total: usize,
    connections: Vec<ConnectedAgent>,
    next_cursor: Option<String>,
}

impl ConnectionPage {
    fn of(connections: &dyn ConnectedAgents, query: &ConnectionQuery) -> Self {
        let mut ids = Vec::from_iter(connections.list().iter().cloned());
        let total = ids.len();
        ids.retain(|id| Some(id) > query.cursor.as_ref());
        ids.sort_unstable();
        let next_cursor = query.limit.cut(&mut ids).map(BeamId::to_string);
        let describe =
            |beam_id| ConnectedAgent { connectivity: connections.connectivity(&beam_id), beam_id };
        Self { total, connections: ids.into_iter().map(describe).collect(), next_cursor }
    }
}

/// List the connected agents, by ID
#[utoipa::path(get, path = "/admin/connections", tag = "Operator", security(("operator" = [])), params(ConnectionQuery), responses((status = 200, body = ConnectionPage)))]
async fn list_connections(
    agents: Service<Agents>,
    _: Operator,
    Query(query): Query<ConnectionQuery>,
) -> Json<ConnectionPage> {
    Json(ConnectionPage::of(agents.connections(), &query))
}
