//! The trace that a request is a part of.

use axum::http::HeaderMap;
use beam_protocol::TraceParent;

/// A malformed one counts as none, as the standard has it.
pub fn traceparent(headers: &HeaderMap) -> Option<TraceParent> {
    headers.get(TraceParent::NAME)?.to_str().ok()?.parse().ok()
}
