//! MCP's Streamable HTTP without any state, for any set of tools.

use std::sync::Arc;

use axum::{
    Json,
    extract::Request,
    http::{
        HeaderValue,
        header::{ACCEPT, CONTENT_TYPE},
        request::Parts,
    },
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
    public_url::PublicUrl,
};

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

/// Marks a request whose client reads no stream of events, and so can be told of no progress.
#[derive(Clone, Copy)]
pub struct JsonOnly;

pub struct Transport<T>(StreamableHttpService<T, NeverSessionManager>);

impl<T: ServerHandler + Clone> Transport<T> {
    pub fn new(platform: &Platform, tools: T) -> Self {
        let origins = platform.config.public_url.iter().chain(platform.config.cors_origins.iter());
        let config = StreamableHttpServerConfig::default()
            // Without sessions any node serves any request, and callers leave nothing behind.
            .with_legacy_session_mode(false)
            .with_json_response(true)
            // A directory goes by any name. A page that rebinds one is stopped by its `Origin`.
            .disable_allowed_hosts()
            .with_allowed_origins(origins.map(PublicUrl::origin_with_port))
            .enforce_origin_validation();
        Self(StreamableHttpService::new(move || Ok(tools.clone()), Arc::default(), config))
    }

    pub async fn serve(&self, mut head: Parts, body: Result<RawBody>) -> Response {
        let body = match body {
            Ok(body) => body,
            Err(why) => return refuse(why),
        };
        let message = match body.json(ErrorCode::InvalidRequest) {
            Ok(json) => json.raw().to_owned(),
            Err(why) => return refuse_as(why, ErrorData::parse_error),
        };
        restate_media_types(&mut head);
        self.0.handle(Request::from_parts(head, message)).await.into_response()
    }
}

/// `rmcp` serves only a client that names both kinds of reply and its body's type, as the
/// specification asks. Many send `*/*` or JSON alone, and the body is known to be JSON by now.
fn restate_media_types(head: &mut Parts) {
    let mut accepted = head.headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
    if !accepted.any(|line| line.to_ascii_lowercase().contains(EVENTS)) {
        head.extensions.insert(JsonOnly);
    }
    head.headers.insert(ACCEPT, HeaderValue::from_static(JSON));
    head.headers.append(ACCEPT, HeaderValue::from_static(EVENTS));
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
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
