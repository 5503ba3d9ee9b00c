//! Signing in and out. These routes serve the console alone, so the OpenAPI document omits them.

use axum::{
    Json, Router,
    extract::FromRequestParts,
    http::{
        HeaderMap, StatusCode,
        header::{CACHE_CONTROL, SET_COOKIE},
        request::Parts,
    },
    response::IntoResponse,
    routing::{get, put},
};
use serde::Deserialize;
use serde_json::json;

use crate::{
    directory::auth::{Auth, Powers},
    platform::{
        PlatformParts,
        error::{Because, ErrorCode, Refusal, Result},
        http::{Body, Path, Provides, Service, SessionCookie, is_from_console},
    },
};

pub fn session_routes<S: Provides<Auth> + Provides<PlatformParts>>() -> Router<S> {
    Router::new()
        .route("/console/session", get(describe_session))
        .route("/console/session/{role}", put(sign_in).delete(sign_out))
}

/// The headers of a request that the console made. Another origin cannot even sign a visitor out.
struct FromConsole(HeaderMap);

impl<S: Sync> FromRequestParts<S> for FromConsole {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        if is_from_console(&parts.headers) {
            return Ok(Self(parts.headers.clone()));
        }
        Err(ErrorCode::Forbidden.because(
            "only the console's own pages may call this: behind a proxy, pass the Host header on",
        ))
    }
}

/// Being signed out is no failure, so this answers 200 either way.
async fn describe_session(
    platform: Service<PlatformParts>,
    auth: Service<Auth>,
    FromConsole(headers): FromConsole,
) -> Result<impl IntoResponse> {
    let caller = match SessionCookie::Agent.read(&platform, &headers) {
        Some(key) => match auth.authenticate(&key).await {
            Err(refusal) if refusal.code == ErrorCode::Unauthorized => None,
            outcome => Some(outcome?),
        },
        None => None,
    };
    let agent = caller.map(|caller| {
        let Powers { scope, delivery_only } = caller.powers;
        json!({
            "beamId": caller.id(), "keyId": caller.api_key_id(), "scope": scope,
            "deliveryOnly": delivery_only,
        })
    });
    let token = SessionCookie::Operator.read(&platform, &headers);
    let operator = auth.check_operator(token.as_deref()).is_ok();
    Ok(([(CACHE_CONTROL, "no-store")], Json(json!({ "agent": agent, "operator": operator }))))
}

#[derive(Deserialize)]
struct SignIn {
    key: String,
}

async fn sign_in(
    platform: Service<PlatformParts>,
    auth: Service<Auth>,
    FromConsole(headers): FromConsole,
    Path(cookie): Path<SessionCookie>,
    Body(SignIn { key }): Body<SignIn>,
) -> Result<impl IntoResponse> {
    match cookie {
        SessionCookie::Agent => drop(auth.authenticate(&key).await?),
        SessionCookie::Operator => auth.check_operator(Some(&key))?,
    }
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie.set(&platform, &headers, &key))]))
}

async fn sign_out(
    FromConsole(headers): FromConsole,
    Path(cookie): Path<SessionCookie>,
) -> impl IntoResponse {
    (StatusCode::NO_CONTENT, [(SET_COOKIE, cookie.clear(&headers))])
}
