//! The daemon itself: its health, its settings and its end.

use axum::{Json, body::Bytes};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{
    Shared,
    edge::{Body, Refused},
    json::parse,
};
use crate::{
    daemon::{Ending, service::VERSION},
    wire::Health,
};

const NO_UPDATES: &str = "this daemon downloads nothing: it is updated with beam-directory";

pub async fn health(service: Shared) -> Json<Health> {
    Json(service.health())
}

pub async fn shutdown(service: Shared, body: Bytes) -> Result<Json<Value>, Refused> {
    end(service, &body, Ending::Shutdown)
}

pub async fn restart(service: Shared, body: Bytes) -> Result<Json<Value>, Refused> {
    end(service, &body, Ending::Restart)
}

fn end(service: Shared, body: &[u8], ending: Ending) -> Result<Json<Value>, Refused> {
    if !body.is_empty() {
        parse::<IgnoredAny>(body)?;
    }
    service.ending.send_replace(Some(ending));
    Ok(Json(json!({ "ok": true })))
}

/// `agent-beacon`'s two switches, which are always off here, and what the daemon was started with.
pub async fn settings(service: Shared) -> Json<Value> {
    Json(json!({
        "autoCheckUpdates": false,
        "startOnBoot": false,
        "home": service.home.path().to_string_lossy(),
        "ttlMs": service.default_ttl.as_millis(),
        "logLevel": service.log.level,
    }))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Switches {
    auto_check_updates: bool,
    start_on_boot: bool,
}

pub async fn change_settings(
    service: Shared,
    Body(switches): Body<Switches>,
) -> Result<Json<Value>, Refused> {
    if switches.auto_check_updates {
        return Err(Refused::invalid(format_args!("autoCheckUpdates: {NO_UPDATES}")));
    }
    if switches.start_on_boot {
        return Err(Refused::invalid("startOnBoot: the hook starts the daemon when it is needed"));
    }
    Ok(settings(service).await)
}

pub async fn check_for_update() -> Json<Value> {
    Json(json!({ "current": VERSION, "updateAvailable": false, "error": NO_UPDATES }))
}

pub async fn apply_update() -> Json<Value> {
    Json(json!({ "ok": false, "message": NO_UPDATES }))
}
