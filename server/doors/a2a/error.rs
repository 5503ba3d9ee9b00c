//! The errors of JSON-RPC and of A2A, and the directory's refusals in their shape.

use std::fmt::Display;

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use hyper::ext::ReasonPhrase;
use serde_json::{Value, json};

use crate::platform::error::{ErrorCode, Refusal, status_of};

/// The one code of JSON-RPC's range for servers that A2A gives no meaning.
const SERVER_ERROR: i32 = -32000;

const MAX_STATUS_LINE_CHARS: usize = 400;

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
        let body = Json(self.body(id));
        let Self::Refused(why) = self else { return body.into_response() };
        let phrase = reason_phrase(&why);
        let (mut head, _) = why.into_response().into_parts();
        if let Some(phrase) = phrase {
            head.extensions.insert(phrase);
        }
        if head.status == StatusCode::UNAUTHORIZED {
            head.headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        (head, body).into_response()
    }

    pub fn body(&self, id: &Value) -> Value {
        let mut info = json!({ "@type": "type.googleapis.com/google.rpc.ErrorInfo" });
        let (code, message) = match self {
            Self::Protocol(kind, cause) => {
                info["domain"] = json!("a2a-protocol.org");
                info["reason"] = json!(<&str>::from(kind));
                (*kind as i32, cause.as_str())
            }
            // The Python library hands over nothing of `info` but `metadata`.
            Self::Refused(why) => {
                info["domain"] = json!("beam.directory");
                info["reason"] = json!(why.code);
                info["metadata"] = json!({ "errorCode": why.code });
                let ours = status_of(why.code).is_server_error();
                (if ours { Kind::Internal as i32 } else { SERVER_ERROR }, &*why.message)
            }
        };
        let error = json!({ "code": code, "message": message, "data": [info] });
        json!({ "jsonrpc": "2.0", "id": id, "error": error })
    }
}

/// Of an HTTP error whose code A2A does not define, the Python library shows only the status line.
fn reason_phrase(why: &Refusal) -> Option<ReasonPhrase> {
    let printable = why.message.chars().map(|c| if matches!(c, ' '..='~') { c } else { '?' });
    ReasonPhrase::try_from(String::from_iter(printable.take(MAX_STATUS_LINE_CHARS))).ok()
}
