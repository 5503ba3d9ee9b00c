//! HTTP to a server that the user names and that is no directory.

use serde_json::{Map, Value};
use url::Url;

use crate::{
    Error, Refusal, Result,
    transport::{Answer, Request},
};

/// A bare `host:port` means HTTP. The error does not quote `text`, which may have a password.
pub(super) fn parse_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let scheme = if text.contains("://") { "" } else { "http://" };
    let url = Url::parse(&format!("{scheme}{text}")).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| Error::Invalid("the address is not an http:// or https:// URL".into()))
}

/// As it may be shown or signed: without a password, a query or a `/k/{token}`.
pub(super) fn without_secrets(url: &Url) -> Url {
    let mut public = url.clone();
    // These fail only for a URL without a host, which has no credentials either.
    let _ = (public.set_username(""), public.set_password(None));
    public.set_query(None);
    if let Some((root, token_and_rest)) = url.path().split_once("/k/") {
        let (_, rest) = token_and_rest.split_once('/').unwrap_or_default();
        public.set_path(&format!("{root}/{rest}"));
    }
    public
}

pub(super) async fn call(request: Request<'_>) -> Result<Answer> {
    request.answer().await.map_err(|error| match error {
        Error::Unreachable { url, source } => {
            let url = Url::parse(&url).map_or(url, |url| without_secrets(&url).into());
            Error::PeerUnreachable { url: url.trim_end_matches('/').to_owned(), source }
        }
        other => other,
    })
}

/// The object that a service answers with. Some refuse with status 200, and say so only in it.
pub(super) async fn read_object(request: Request<'_>) -> Result<Map<String, Value>> {
    let answer = call(request).await?;
    if !answer.status.is_success() {
        return Err(refusal(&answer));
    }
    let body: Map<_, _> = serde_json::from_slice(&answer.body).map_err(Error::unexpected)?;
    let has_error = body.get("error").is_some_and(|error| !error.is_null());
    let denies = |name: &str| body.get(name) == Some(&Value::Bool(false));
    if has_error || denies("ok") || denies("success") {
        return Err(refusal(&answer));
    }
    Ok(body)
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
