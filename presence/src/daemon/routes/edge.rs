//! What every request passes: who may ask, how input is read, and how it is refused.

use std::{fmt::Display, io};

use axum::{
    Json,
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{HOST, ORIGIN},
        request::Parts,
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use serde::de::DeserializeOwned;
use url::Url;

use super::{Shared, json::parse};
use crate::{daemon::record::Rejection, wire::Refusal};

const HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    // Nothing inline, nothing from elsewhere, and no way to turn a string into markup.
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub async fn guard(service: Shared, request: Request, next: Next) -> Response {
    let uri = request.uri().clone();
    let response = match is_local(request.headers(), uri.path()) {
        true => next.run(request).await,
        false => Refused::new(StatusCode::FORBIDDEN, "forbidden").into_response(),
    };
    if let Some(Refusal { error }) = response.extensions().get() {
        service.log.warn(format_args!("refused {:?}: {error:?}", uri.path()));
    }
    (HEADERS, response).into_response()
}

/// Whether a request comes from a program on this machine or from the dashboard, and not from
/// another web page. A page whose own name has been pointed at 127.0.0.1 shows in `Host`.
fn is_local(headers: &HeaderMap, path: &str) -> bool {
    let Some(port) = headers.get(HOST).and_then(|host| loopback_port("http://", host)) else {
        return false;
    };
    let is_own_origin = headers.get(ORIGIN).is_none_or(|url| loopback_port("", url) == Some(port));
    // Browsers send no `Origin` with an image or a link. A link may lead to the dashboard.
    let is_own_site =
        headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin" || site == "none");
    is_own_origin && (is_own_site || path == "/")
}

fn loopback_port(scheme: &str, address: &HeaderValue) -> Option<u16> {
    let url = Url::parse(&format!("{scheme}{}", address.to_str().ok()?)).ok()?;
    let is_loopback = matches!(url.host_str()?, "127.0.0.1" | "localhost");
    url.port_or_known_default().filter(|_| is_loopback)
}

/// A JSON object, under any content type.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Refused;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refused> {
        let bytes = Bytes::from_request(request, state).await;
        parse(&bytes.map_err(|why| Refused::new(why.status(), why.body_text()))?).map(Self)
    }
}

/// A query string, refused in JSON like everything else.
pub struct Query<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refused> {
        let query = extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|why| Refused::invalid(why.body_text()))
    }
}

pub struct Refused(StatusCode, Refusal);

impl Refused {
    /// A parser's message may quote the whole input.
    const MAX_CHARACTERS: usize = 300;

    pub fn new(status: StatusCode, why: impl Display) -> Self {
        let error = why.to_string().chars().take(Self::MAX_CHARACTERS).collect();
        Self(status, Refusal { error })
    }

    pub fn invalid(why: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, why)
    }
}

impl From<Rejection> for Refused {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Full(..) => Self::new(StatusCode::TOO_MANY_REQUESTS, rejection),
            _ => Self::invalid(rejection),
        }
    }
}

impl From<io::Error> for Refused {
    fn from(error: io::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let Self(status, refusal) = self;
        let mut response = (status, Json(&refusal)).into_response();
        // For the log, since the hooks show their user nothing. Browsers ask for missing files.
        if status != StatusCode::NOT_FOUND {
            response.extensions_mut().insert(refusal);
        }
        response
    }
}
