//! The routes for heartbeats and trust.

use axum::Json;
use beam_protocol::{BeamId, api::AgentStatus};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        agents::{Agents, Viewer},
        auth::{Auth, Caller, Owner, Purpose},
        trust::{Health, Trust, TrustExplanation, UptimeHistory},
    },
    platform::{
        error::{ErrorCode, Refusal, Result},
        http::{Path, Provides, RawBody, Service, from_json},
    },
};

const UNCOUNTED_HINT: &str = "A heartbeat counts only with proof. Put an API key in the \
    directory's URL, as in /k/{apiKey}, send a signed body, or hold a proven socket.";

pub fn routes<S: Provides<Trust> + Provides<Agents> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(heartbeat, last_heartbeat))
        .routes(routes!(explain_trust))
        .routes(routes!(uptime_history))
}

/// Without an API key, also the `beamId`, `timestamp` and `signature` of a signed body.
#[derive(Deserialize, ToSchema)]
struct Heartbeat {
    status: Option<AgentStatus>,
    /// Up to 4,096 bytes. Only the agent itself can read it back.
    #[schema(value_type = Option<Object>)]
    health: Option<Health>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct HeartbeatReply {
    counted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_seen: Option<DateTime<Utc>>,
    /// How to make it count.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

/// Send a heartbeat
///
/// Without any proof, as the published clients send it, nothing changes.
#[utoipa::path(post, path = "/agents/{id}/heartbeat", tag = "Trust", security((), ("apiKey" = [])), request_body = Heartbeat, responses((status = 200, body = HeartbeatReply)))]
async fn heartbeat(
    trust: Service<Trust>,
    agents: Service<Agents>,
    auth: Service<Auth>,
    Path(id): Path<BeamId>,
    caller: Option<Caller>,
    body: RawBody,
) -> Result<Json<HeartbeatReply>> {
    let json = body.json(ErrorCode::InvalidRequest)?;
    let beat: Heartbeat = from_json(&json)?;
    let account = match caller {
        Some(caller) => caller.check_is(&id).map(|()| caller.account)?,
        None if json.get("signature").is_some() => {
            auth.accept_signed(&json, &id, Purpose::Heartbeat).await?
        }
        None => {
            agents.account(&id).await?;
            let hint = Some(UNCOUNTED_HINT);
            return Ok(Json(HeartbeatReply { counted: false, last_seen: None, hint }));
        }
    };
    let status = beat.status.unwrap_or_default();
    let last_seen = Some(trust.beat(account.id, Some(status), beat.health));
    Ok(Json(HeartbeatReply { counted: true, last_seen, hint: None }))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct LastHeartbeat {
    last_seen: Option<DateTime<Utc>>,
    status: Option<AgentStatus>,
    #[schema(value_type = Option<Object>)]
    health: Option<Value>,
}

/// Read back the status and health that the agent last announced
#[utoipa::path(get, path = "/agents/{id}/heartbeat", tag = "Trust", security(("apiKey" = [])), responses((status = 200, body = LastHeartbeat)))]
async fn last_heartbeat(agents: Service<Agents>, owner: Owner) -> Result<Json<LastHeartbeat>> {
    let beat = agents.last_beat(owner.account.id).await?;
    let health = beat.health.as_deref().map(serde_json::from_str).transpose();
    let health = health.map_err(Refusal::internal)?;
    Ok(Json(LastHeartbeat { last_seen: beat.last_seen, status: beat.status, health }))
}

/// Explain an agent's trust score
#[utoipa::path(get, path = "/agents/{id}/trust", tag = "Trust", responses((status = 200, body = TrustExplanation)))]
async fn explain_trust(
    trust: Service<Trust>,
    Path(id): Path<BeamId>,
) -> Result<Json<TrustExplanation>> {
    trust.explain(&id).await.map(Json)
}

/// Show an agent's uptime day by day
#[utoipa::path(get, path = "/agents/{id}/uptime", tag = "Trust", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = UptimeHistory)))]
async fn uptime_history(
    trust: Service<Trust>,
    viewer: Viewer,
    Path(id): Path<BeamId>,
) -> Result<Json<UptimeHistory>> {
    trust.uptime_history(&viewer, &id).await.map(Json)
}
