//! Refusals in ARD's shape, and with its codes.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::platform::error::{Refusal, status_of};

pub struct ArdError(Refusal);

impl From<Refusal> for ArdError {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl IntoResponse for ArdError {
    fn into_response(self) -> Response {
        let code = match status_of(self.0.code) {
            StatusCode::NOT_FOUND => "NOT_FOUND",
            StatusCode::TOO_MANY_REQUESTS => "RATE_LIMIT_EXCEEDED",
            status if status.is_client_error() => "INVALID_ARGUMENT",
            _ => "INTERNAL_ERROR",
        };
        let body = body(code, &self.0.message).to_string();
        // The status and `Retry-After` stay the refusal's own.
        self.0.into_response().map(|_| body.into())
    }
}

/// The answer that ARD prescribes for an optional route that is left out.
pub async fn not_implemented() -> (StatusCode, Json<Value>) {
    let message = "this directory neither lists nor counts entries: use POST /ard/search";
    (StatusCode::NOT_IMPLEMENTED, Json(body("NOT_IMPLEMENTED", message)))
}

fn body(code: &str, message: &str) -> Value {
    json!({ "errorCode": code, "message": message })
}
