//! HTTP to a server that the user names and that is no directory.

use serde_json::Value;
use url::Url;

use crate::{
    Error, Refusal, Result,
    transport::{Answer, Request},
};

/// A bare `host:port` means HTTP.
pub(super) fn parse_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let scheme = if text.contains("://") { "" } else { "http://" };
    let url = Url::parse(&format!("{scheme}{text}")).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| Error::Invalid(format!("{text} is not an http:// or https:// URL")))
}

pub(super) async fn call(request: Request<'_>) -> Result<Answer> {
    request.answer().await.map_err(|error| match error {
        Error::Unreachable { url, source } => Error::PeerUnreachable { url, source },
        other => other,
    })
}

/// The refusal in an answer of the shape `{"error": …}`, or else its status.
pub(super) fn refusal(answer: &Answer) -> Error {
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let status = answer.status;
    let text = |name: &str| body[name].as_str().map(str::to_owned);
    Error::Refused(Refusal {
        code: text("errorCode").unwrap_or_else(|| format!("HTTP_{}", status.as_u16())),
        message: text("error").unwrap_or_else(|| format!("the server answered {status}")),
        retry_after: None,
    })
}
