//! The routes for probes, statistics and metrics.

use axum::Json;
use beam_protocol::PROTOCOL;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{Stats, Status};
use crate::{
    directory::{
        agents::Viewer,
        auth::{Auth, Operator},
    },
    platform::{
        disk,
        error::Result,
        http::{Provides, Service},
        telemetry,
    },
};

pub fn routes<S: Provides<Status> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(ready)).routes(routes!(stats))
}

pub fn outage_proof_routes<S: Provides<Status> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(describe_directory)).routes(routes!(prometheus_metrics))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Health)]
struct ProbeReply {
    status: &'static str,
    protocol: &'static str,
    connected_agents: usize,
}

/// Check that the directory and its database are up
#[utoipa::path(get, path = "/health", tag = "Status", responses((status = 200, body = ProbeReply)))]
async fn health(status: Service<Status>) -> Json<ProbeReply> {
    let connected_agents = status.agents.connections().count();
    Json(ProbeReply { status: "ok", protocol: PROTOCOL, connected_agents })
}

/// Check that this node takes new work
///
/// Unlike `/health`, it also fails once a shutdown has begun, and while the database answers but
/// does not take writes.
#[utoipa::path(get, path = "/ready", tag = "Status", responses((status = 200, body = ProbeReply)))]
async fn ready(status: Service<Status>) -> Result<Json<ProbeReply>> {
    status.platform.check_ready()?;
    Ok(health(status).await)
}

/// Count agents and intents
#[utoipa::path(get, path = "/stats", tag = "Status", security((), ("apiKey" = []), ("operator" = [])), responses((status = 200, body = Stats)))]
async fn stats(status: Service<Status>, viewer: Viewer) -> Result<Json<Stats>> {
    status.stats(&viewer).await.map(Json)
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct DirectoryDescription {
    /// Signs attested deliveries, and is the `audience` of signed bodies.
    public_key: String,
    protocol: &'static str,
}

/// Get the directory's public key
#[utoipa::path(get, path = "/.well-known/beam-directory.json", tag = "Status", responses((status = 200, body = DirectoryDescription)))]
async fn describe_directory(status: Service<Status>) -> Json<DirectoryDescription> {
    let public_key = status.platform.key.public.to_string();
    Json(DirectoryDescription { public_key, protocol: PROTOCOL })
}

/// Read this node's Prometheus metrics
#[utoipa::path(get, path = "/metrics", tag = "Operator", security(("operator" = [])), responses((status = 200, body = String, content_type = "text/plain")))]
async fn prometheus_metrics(status: Service<Status>, _: Operator) -> String {
    let (platform, config) = (&status.platform, &status.platform.config);
    metrics::gauge!("beam_ready").set(u8::from(platform.check_ready().is_ok()));
    metrics::gauge!("beam_database_up").set(u8::from(platform.db.is_reachable()));
    metrics::gauge!("beam_memory_bytes").set(platform.memory.callers().held() as f64);
    metrics::gauge!("beam_memory_limit_bytes").set(platform.memory.callers().limit() as f64);
    if let Some(bytes) = disk::free_bytes(config) {
        metrics::gauge!("beam_disk_free_bytes").set(bytes as f64);
    }
    metrics::gauge!("beam_connections_limit").set(config.max_connections);
    metrics::gauge!("beam_stored_limit_bytes").set(config.max_stored_bytes.as_u64() as f64);
    metrics::gauge!("beam_file_limit_bytes").set(config.max_stored_file_bytes.as_u64() as f64);
    telemetry::render()
}
