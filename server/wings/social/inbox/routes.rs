//! The routes that `beacon-skill`'s `webhook serve` has, and an inbox for each agent.

use std::sync::Arc;

use axum::{
    Json,
    extract::FromRequestParts,
    http::{
        header::{HOST, RETRY_AFTER},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use beam_protocol::beacon::{BeaconId, Health, InboxReply, MAX_BODY_BYTES, Reason};
use serde::Serialize;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    Arrival, BeaconInbox,
    schemas::{BeaconEnvelope, BeaconHealth, BeaconReply},
};
use crate::{
    platform::{
        error::{ErrorCode, Refusal, Result, status_of},
        http::{BodyBytes, Path, Provides, Service},
    },
    wings::social::peers::{Credentials, PeerName},
};

/// A receipt does not say how long its obstacle lasts. This is well within an envelope's freshness.
const RETRY_SECONDS: &str = "60";

pub fn routes<S: Provides<BeaconInbox>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(post_envelopes))
        .routes(routes!(post_envelopes_to_agent))
        .routes(routes!(beacon_health))
}

impl<S: Sync> FromRequestParts<S> for Arrival {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        Ok(Self {
            credentials: Credentials::from_request_parts(parts, state).await?,
            host: parts.headers.get(HOST).and_then(|host| host.as_bytes().try_into().ok()),
            inbox_of: None,
        })
    }
}

/// Hand in Beacon envelopes
///
/// If none is accepted the status is 400, or 429 or 503 where a later try may work, and the reply
/// still has its `results`.
#[utoipa::path(post, path = "/beacon/inbox", tag = "Beacon", request_body = BeaconEnvelope, responses((status = 200, body = BeaconReply)))]
async fn post_envelopes(
    inbox: Service<BeaconInbox>,
    arrival: Arrival,
    body: Result<BodyBytes<MAX_BODY_BYTES>>,
) -> Result<Response> {
    take(inbox.0, arrival, body).await
}

/// Hand in Beacon envelopes for one agent
///
/// An envelope is delivered only if its signed `to` names the agent, or this URL.
#[utoipa::path(post, path = "/agents/{id}/beacon/inbox", tag = "Beacon", request_body = BeaconEnvelope, responses((status = 200, body = BeaconReply)))]
async fn post_envelopes_to_agent(
    inbox: Service<BeaconInbox>,
    Path(owner): Path<PeerName>,
    arrival: Arrival,
    body: Result<BodyBytes<MAX_BODY_BYTES>>,
) -> Result<Response> {
    take(inbox.0, Arrival { inbox_of: Some(owner), ..arrival }, body).await
}

async fn take(
    inbox: Arc<BeaconInbox>,
    arrival: Arrival,
    body: Result<BodyBytes<MAX_BODY_BYTES>>,
) -> Result<Response> {
    let BodyBytes(body) = match body {
        Err(why) if why.code == ErrorCode::TooLarge => {
            return Ok(refuse(InboxReply::too_large(), ErrorCode::TooLarge));
        }
        body => body?,
    };
    let reply = inbox.receive(&body, &arrival).await;
    let later = match reply.passing_obstacle() {
        None if reply.ok => return Ok(Json(reply).into_response()),
        None => return Ok(refuse(reply, ErrorCode::InvalidRequest)),
        Some(Reason::RateLimited) => ErrorCode::RateLimited,
        Some(Reason::StorageFull) => ErrorCode::StorageFull,
        Some(_) => ErrorCode::Unavailable,
    };
    Ok(([(RETRY_AFTER, RETRY_SECONDS)], refuse(reply, later)).into_response())
}

/// `beacon-skill`'s reply, with the `errorCode` that every refusal here has.
fn refuse(reply: InboxReply, error_code: ErrorCode) -> Response {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Refused {
        #[serde(flatten)]
        reply: InboxReply,
        error_code: ErrorCode,
    }

    (status_of(error_code), Json(Refused { reply, error_code })).into_response()
}

/// Show that this is a Beacon node
#[utoipa::path(get, path = "/beacon/health", tag = "Beacon", responses((status = 200, body = BeaconHealth)))]
async fn beacon_health(inbox: Service<BeaconInbox>) -> Json<Health> {
    Json(Health::new(Some(BeaconId::of(&inbox.platform.key.public))))
}
