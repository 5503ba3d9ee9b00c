//! Which request a `notifications/cancelled` means.
//!
//! Before the protocol of 2026 a client cancels by that notification, which may go to another node,
//! and leaves its request open. The notification names the request by an ID that every client counts
//! up from 0. So each client is given a session ID, which it sends with all that follows. Nothing is
//! stored under it, and any is accepted.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use beam_protocol::Json;
use rmcp::model::RequestId;
use sha2::{Digest, Sha256};

use crate::delivery::PollId;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

pub fn is_hello(message: &Json<'_>) -> bool {
    has_method(message, "initialize")
}

pub fn name_client(reply: &mut HeaderMap) {
    reply.insert(SESSION_ID, HeaderValue::from(rand::random::<u64>()));
}

/// The ID of the poll that a request starts, if it starts one.
pub fn poll_id(headers: &HeaderMap, request: &RequestId) -> PollId {
    let client = headers.get(SESSION_ID).map(HeaderValue::as_bytes).unwrap_or_default();
    // No header holds a line break.
    let digest = Sha256::digest([client, b"\n", request.to_string().as_bytes()].concat());
    PollId(u64::from_be_bytes(std::array::from_fn(|index| digest[index])))
}

/// Only a poll needs to hear of its cancel. Any other request takes nothing, and ends by itself.
pub fn canceled_by(message: &Json<'_>, headers: &HeaderMap) -> Option<PollId> {
    if !has_method(message, "notifications/cancelled") {
        return None;
    }
    let request = serde_json::from_str(message.get("params")?.get("requestId")?.raw()).ok()?;
    Some(poll_id(headers, &request))
}

fn has_method(message: &Json<'_>, method: &str) -> bool {
    message.get("method").and_then(Json::as_str).is_some_and(|named| named == method)
}
