//! HTTP from the listening socket up to a handler's arguments.

mod base_url;
mod body;
mod caller;
mod client_stream;
mod connections;
mod cookie;
mod cors;
mod edge;
mod events;
mod listener;
pub mod mcp;
mod page;
mod params;
mod reply;
mod service;
mod trace;
mod wait;

use axum::{
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
pub use base_url::BaseUrl;
pub use body::{Body, BodyBytes, BodyStream, RawBody, from_json};
pub use caller::{INVITATION_PREFIX, Peer, Presented};
pub use client_stream::ClientStream;
pub use connections::Connection;
pub use cookie::{SessionCookie, is_from_console};
pub use edge::{CALL_BYTES, PathDepth, label_route, refuse_during_outage};
pub use events::{event_stream, keep_alive, with_json};
pub use listener::{bind, serve};
pub use page::{Limit, MAX_PAGE_BYTES, Page, PageQuery};
pub use params::{Path, Query};
pub use service::{Provides, Service};
pub use trace::traceparent;
pub use wait::Wait;

/// A reply that is JSON text already, and must reach the caller byte for byte.
pub struct JsonText(pub String);

impl IntoResponse for JsonText {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}
