//! The MCP door: an assistant finds agents, and exchanges intents with them as one of them.

mod finding;
mod receiving;
mod sending;
mod toolbox;

use std::sync::Arc;

use axum::{Router, http::request::Parts, response::Response, routing::post};

use self::toolbox::Toolbox;
use crate::{
    delivery::Broker,
    directory::{
        agents::Agents,
        auth::{Auth, Caller},
    },
    platform::{
        Platform,
        error::Result,
        http::{Provides, RawBody, Service, mcp::Transport},
    },
};

pub struct Mcp {
    transport: Transport<Toolbox>,
}

impl Mcp {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, broker: &Arc<Broker>) -> Arc<Self> {
        let toolbox = Toolbox { agents: agents.clone(), broker: broker.clone() };
        Arc::new(Self { transport: Transport::new(platform, toolbox) })
    }
}

pub fn routes<S: Provides<Mcp> + Provides<Auth>>() -> Router<S> {
    Router::new().route("/mcp", post(serve))
}

/// A missing or wrong key is left for the tool that needs one to report. A 401 would send the
/// client looking for an OAuth server, and hide the cause from its user.
async fn serve(
    mcp: Service<Mcp>,
    caller: Result<Caller>,
    mut head: Parts,
    body: Result<RawBody>,
) -> Response {
    head.extensions.insert(caller);
    mcp.transport.serve(head, body).await
}
