//! The errors of JSON-RPC and of A2A, and the directory's refusals in their shape.

use std::fmt::Display;

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::platform::error::{ErrorCode, Refusal, status_of};

/// The one code of JSON-RPC's range for servers that A2A gives no meaning.
const SERVER_ERROR: i32 = -32000;

/// Each with its code from the specification.
#[derive(Debug, Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Kind {
    JsonParse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    TaskNotFound = -32001,
    TaskNotCancelable = -32002,
    PushNotificationNotSupported = -32003,
    UnsupportedOperation = -32004,
    ContentTypeNotSupported = -32005,
    VersionNotSupported = -32009,
}

impl Kind {
    pub fn because(self, cause: impl Display) -> Error {
        Error::Protocol(self, cause.to_string())
    }
}

#[derive(Debug)]
pub enum Error {
    Protocol(Kind, String),
    /// What A2A has no error for, such as a wrong key or a rate limit.
    Refused(Refusal),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal.code {
            ErrorCode::InvalidRequest | ErrorCode::InvalidIntent => {
                Kind::InvalidParams.because(refusal)
            }
            _ => Self::Refused(refusal),
        }
    }
}

impl Error {
    /// The reply to the request with this `id`. A refusal keeps its status and its `Retry-After`.
    pub fn reply_to(self, id: &Value) -> Response {
        let body = |code: i32, message: &str, domain: &str, reason: &str| {
            let kind = "type.googleapis.com/google.rpc.ErrorInfo";
            let data = [json!({ "@type": kind, "domain": domain, "reason": reason })];
            let error = json!({ "code": code, "message": message, "data": data });
            Json(json!({ "jsonrpc": "2.0", "id": id, "error": error }))
        };
        match self {
            Self::Protocol(kind, cause) => {
                body(kind as i32, &cause, "a2a-protocol.org", kind.into()).into_response()
            }
            Self::Refused(why) => {
                let ours = status_of(why.code).is_server_error();
                let code = if ours { Kind::Internal as i32 } else { SERVER_ERROR };
                let body = body(code, &why.message, "beam.directory", why.code.as_str());
                let (mut head, _) = why.into_response().into_parts();
                if head.status == StatusCode::UNAUTHORIZED {
                    head.headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
                }
                (head, body).into_response()
            }
        }
    }
}
