//! Reporting, listing, clearing and following activities.

use std::time::Duration;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{
        IntoResponse,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures_util::{StreamExt, stream};

use super::{
    Shared,
    edge::{Body, Query, Refused},
};
use crate::wire::{Activities, Clear, Cleared, Filter, Report, Reported};

const PING_INTERVAL: Duration = Duration::from_secs(25);

pub async fn report(
    State(service): Shared,
    Body(report): Body<Report>,
) -> Result<Json<Reported>, Refused> {
    Ok(Json(service.report(report).await?))
}

pub async fn list(
    service: Shared,
    Query(filter): Query<Filter>,
) -> Result<Json<Activities>, Refused> {
    if filter.dir.as_ref().is_some_and(|dir| dir.is_relative()) {
        return Err(Refused::invalid("dir: expected an absolute path"));
    }
    Ok(Json(Activities { activities: service.activities(filter).await }))
}

pub async fn clear(service: Shared, Body(Clear { actor }): Body<Clear>) -> Json<Cleared> {
    let is_named = |name: &str| actor.as_deref().is_none_or(|actor| actor == name);
    Json(Cleared { cleared: service.end(|entry| is_named(&entry.activity.actor)).await })
}

/// The whole list, at once and after each change. Nothing queues up for a slow listener.
pub async fn events(State(service): Shared) -> Result<impl IntoResponse, Refused> {
    let crowded = |_| Refused::new(StatusCode::TOO_MANY_REQUESTS, "too many listeners: close one");
    let seat = service.listeners.clone().try_acquire_owned().map_err(crowded)?;
    let stopping = service.stopping.clone().cancelled_owned();
    let mut changes = service.board.lock().changes();
    changes.mark_changed();
    let lists = stream::unfold((service, changes, seat), async |(service, mut changes, seat)| {
        changes.changed().await.ok()?;
        let list = service.activities(Filter::default()).await;
        Some((Event::default().json_data(list), (service, changes, seat)))
    });
    let ping = KeepAlive::new().interval(PING_INTERVAL).text("ping");
    Ok(Sse::new(lists.take_until(stopping)).keep_alive(ping))
}
