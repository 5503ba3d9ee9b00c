//! MCP's Streamable HTTP without any state, for any set of tools.

use std::sync::Arc;

use axum::{
    Json,
    extract::Request,
    http::request::Parts,
    response::{IntoResponse, Response},
};
use rmcp::{
    ErrorData, ServerHandler,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::json;

use crate::platform::{
    Platform,
    error::{ErrorCode, Refusal, Result},
    http::RawBody,
};

pub struct Transport<T>(StreamableHttpService<T, NeverSessionManager>);

impl<T: ServerHandler + Clone> Transport<T> {
    pub fn new(platform: &Platform, tools: T) -> Self {
        let own_origin = platform.config.public_url.as_ref().map(|url| url.origin_with_port());
        let config = StreamableHttpServerConfig::default()
            // Without sessions any node serves any request, and callers leave nothing behind.
            .with_legacy_session_mode(false)
            .with_json_response(true)
            // A directory goes by any name. A page that rebinds one is stopped by its `Origin`.
            .disable_allowed_hosts()
            .with_allowed_origins(own_origin)
            .enforce_origin_validation();
        Self(StreamableHttpService::new(move || Ok(tools.clone()), Arc::default(), config))
    }

    pub async fn serve(&self, head: Parts, body: Result<RawBody>) -> Response {
        let body = match body {
            Ok(body) => body,
            Err(why) => return refuse(why),
        };
        let message = match body.json(ErrorCode::InvalidRequest) {
            Ok(json) => json.raw().to_owned(),
            Err(why) => return refuse_as(why, ErrorData::parse_error),
        };
        self.0.handle(Request::from_parts(head, message)).await.into_response()
    }
}

/// A refusal as a JSON-RPC error, which is the only kind that MCP clients show.
pub fn refuse(why: Refusal) -> Response {
    refuse_as(why, ErrorData::invalid_request)
}

fn refuse_as(
    why: Refusal,
    kind: impl FnOnce(String, Option<serde_json::Value>) -> ErrorData,
) -> Response {
    let error = kind(why.to_string(), Some(json!({ "errorCode": why.code })));
    let (head, _) = why.into_response().into_parts();
    // `rmcp` would leave the id out, and the Python client then takes it for no JSON-RPC at all.
    (head, Json(json!({ "jsonrpc": "2.0", "id": null, "error": error }))).into_response()
}
