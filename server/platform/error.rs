//! The one error type at the edge: it decides the status, the `errorCode` and what stays private.

use std::{borrow::Cow, fmt::Display, time::Duration};

use axum::{
    Json,
    http::{StatusCode, header::RETRY_AFTER},
    response::{IntoResponse, Response},
};
pub use beam_protocol::api::ErrorCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// Makes a refusal from its code.
pub trait Because {
    /// `message` names the cause and the cure.
    fn because(self, message: impl Into<Cow<'static, str>>) -> Refusal;
}

impl Because for ErrorCode {
    fn because(self, message: impl Into<Cow<'static, str>>) -> Refusal {
        Refusal {
            code: self,
            message: message.into(),
            retry_after: None,
            is_conflict: false,
            refused_by: None,
        }
    }
}

pub fn status_of(code: ErrorCode) -> StatusCode {
    StatusCode::from_u16(code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// The body of every refusal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The cause and the cure, for people.
    #[serde(rename = "error")]
    #[schema(value_type = String)]
    pub message: Cow<'static, str>,
    #[serde(rename = "errorCode")]
    pub code: ErrorCode,
    #[serde(skip)]
    retry_after: Option<Duration>,
    #[serde(skip)]
    is_conflict: bool,
    /// The rules behind it. They are for the log of calls, and never for the caller.
    #[serde(skip)]
    pub refused_by: Option<Box<str>>,
}

impl Refusal {
    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub fn by_rules(self, rules: String) -> Self {
        Self { refused_by: Some(rules.into()), ..self }
    }

    /// Says that Postgres rolled the work back in favour of another transaction.
    pub(super) fn conflict() -> Self {
        let message = "this collided with another change: try again";
        Self { is_conflict: true, ..Self::unavailable(message) }
    }

    pub fn wait(&self) -> Option<Duration> {
        self.retry_after
    }

    /// Whether it is certain that nothing was written, and that another try may work at once.
    pub fn is_conflict(&self) -> bool {
        self.is_conflict
    }

    pub fn invalid(message: impl Display) -> Self {
        ErrorCode::InvalidRequest.because(message.to_string())
    }

    pub fn unavailable(message: &'static str) -> Self {
        ErrorCode::Unavailable.because(message).retry_after(Duration::from_secs(2))
    }

    pub fn database_unreachable() -> Self {
        Self::unavailable("the directory cannot reach its database: try again shortly")
    }

    pub fn shutting_down() -> Self {
        Self::unavailable("this node is shutting down: try again shortly")
    }

    /// Logs `cause`, and tells the caller nothing about it.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "unexpected failure");
        metrics::counter!("beam_internal_errors_total").increment(1);
        ErrorCode::Internal.because("the directory failed unexpectedly: its log has the cause")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let retry_after = self.retry_after.map(|wait| {
            let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
            [(RETRY_AFTER, seconds.to_string())]
        });
        (status_of(self.code), retry_after, Json(self)).into_response()
    }
}
