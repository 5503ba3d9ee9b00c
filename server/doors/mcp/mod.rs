//! The MCP door: an assistant finds agents, and exchanges intents with them as one of them.

mod canceling;
mod files;
mod finding;
mod following;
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
        Platform, PlatformParts,
        error::{ErrorCode, Result},
        http::{BaseUrl, Provides, RawBody, Service, mcp::Transport},
    },
};

pub struct Mcp {
    broker: Arc<Broker>,
    transport: Transport<Toolbox>,
}

impl Mcp {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, broker: &Arc<Broker>) -> Arc<Self> {
        let toolbox = Toolbox {
            clock: platform.clock.clone(),
            agents: agents.clone(),
            broker: broker.clone(),
        };
        Arc::new(Self { broker: broker.clone(), transport: Transport::new(platform, toolbox) })
    }
}

pub fn routes<S: Provides<Mcp> + Provides<Auth> + Provides<PlatformParts>>() -> Router<S> {
    Router::new().route("/mcp", post(serve))
}

/// A missing or wrong key is left for the tool that needs one to report. A 401 would send the
/// client looking for an OAuth server, and hide the cause from its user.
async fn serve(
    mcp: Service<Mcp>,
    caller: Result<Caller>,
    base: Result<BaseUrl>,
    mut head: Parts,
    body: Result<RawBody>,
) -> Response {
    let message = body.as_ref().ok().and_then(|body| body.json(ErrorCode::InvalidRequest).ok());
    let is_hello = message.as_ref().is_some_and(canceling::is_hello);
    let canceled = message.and_then(|message| canceling::canceled_by(&message, &head.headers));
    head.extensions.insert(caller.clone());
    head.extensions.insert(base);

    let mut response = mcp.transport.serve(head, body).await;
    if response.status().is_success() {
        if is_hello {
            canceling::name_client(response.headers_mut());
        }
        if let (Some(poll), Ok(caller)) = (canceled, caller) {
            mcp.broker.cancel_poll(&caller, poll);
        }
    }
    response
}
