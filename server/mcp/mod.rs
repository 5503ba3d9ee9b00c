//! The MCP door: an assistant finds agents, and exchanges intents with them as one of them.

mod finding;
mod receiving;
mod sending;
mod toolbox;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::Request,
    http::request::Parts,
    response::{IntoResponse, Response},
    routing::post,
};
use rmcp::{
    ErrorData,
    model::JsonRpcError,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::json;

use self::toolbox::Toolbox;
use crate::{
    agents::Agents,
    auth::{Auth, Caller},
    intents::Intents,
    platform::{
        Platform,
        error::{Code, Refusal, Result},
        http::{Provides, RawBody, Service},
    },
};

pub struct Mcp {
    transport: StreamableHttpService<Toolbox, NeverSessionManager>,
}

impl Mcp {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, intents: &Arc<Intents>) -> Arc<Self> {
        let own_origin = platform.config.public_url.as_ref().map(|url| url.origin_with_port());
        let config = StreamableHttpServerConfig::default()
            // Without sessions any node serves any request, and callers leave nothing behind.
            .with_legacy_session_mode(false)
            .with_json_response(true)
            // A directory goes by any name. A page that rebinds one is stopped by its `Origin`.
            .disable_allowed_hosts()
            .with_allowed_origins(own_origin)
            .enforce_origin_validation();
        let toolbox = Toolbox { agents: agents.clone(), intents: intents.clone() };
        let transport =
            StreamableHttpService::new(move || Ok(toolbox.clone()), Arc::default(), config);
        Arc::new(Self { transport })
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
    let body = match body {
        Ok(body) => body,
        Err(why) => return unreadable(why, ErrorData::invalid_request),
    };
    let message = match body.json(Code::InvalidRequest) {
        Ok(json) => json.raw().to_owned(),
        Err(why) => return unreadable(why, ErrorData::parse_error),
    };
    head.extensions.insert(caller);
    mcp.transport.handle(Request::from_parts(head, message)).await.into_response()
}

fn unreadable(
    why: Refusal,
    kind: impl FnOnce(String, Option<serde_json::Value>) -> ErrorData,
) -> Response {
    let error = kind(why.to_string(), Some(json!({ "errorCode": why.code })));
    (why.code.status(), Json(JsonRpcError::new(None, error))).into_response()
}
