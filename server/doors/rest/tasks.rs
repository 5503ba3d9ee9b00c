//! The routes for a task under way: reporting on it, following it and cancelling it.

use axum::{
    Json,
    extract::{FromRequest, Request},
    http::HeaderMap,
    response::{Response, sse::Event},
};
use beam_protocol::{
    Nonce,
    api::{IntentStatus, ProgressEvent, ProgressReceipt, ProgressReport},
};
use futures_util::StreamExt;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::{Broker, TaskEvent},
    directory::auth::{Auth, Caller},
    platform::{
        call,
        error::{Refusal, Result},
        http::{Body, Path, Provides, Service, event_stream, keep_alive, with_json},
    },
};

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(report_progress))
        .routes(routes!(follow_task))
        .routes(routes!(cancel_task))
}

/// Report progress on a task
///
/// For its recipient. The reply comes after the commit. A report also renews the lease, during which
/// mail is not delivered again.
#[utoipa::path(post, path = "/intents/{nonce}/progress", tag = "Tasks", security(("apiKey" = [])), request_body = ProgressReport, responses((status = 200, body = ProgressReceipt)))]
async fn report_progress(
    broker: Service<Broker>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
    request: Request,
) -> Result<Json<ProgressReceipt>> {
    call::mark_finishing();
    let Body(report) = Body::from_request(request, &()).await?;
    broker.report_progress(&caller, nonce, report).await.map(Json)
}

/// Follow a task
///
/// For its sender and its recipient. Server-sent events: a `progress` for each report, then an `end`
/// with the intent's status. If the stream closes before that, ask again with `Last-Event-ID`.
#[utoipa::path(get, path = "/intents/{nonce}/events", tag = "Tasks", security(("apiKey" = [])), params(("Last-Event-ID" = Option<u32>, Header, nullable = false, description = "The `id` of the last event that the follower has")), responses((status = 200, content_type = "text/event-stream", body = ProgressEvent)))]
async fn follow_task(
    broker: Service<Broker>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
    headers: HeaderMap,
) -> Result<Response> {
    let events = broker.follow(&caller, &nonce, last_event_id(&headers)?.into()).await?;
    Ok(event_stream(events.map(|event| to_server_sent(event?))))
}

/// Cancel a task
///
/// For its sender. The task fails as `CANCELED`, and cancelling again gives the same status.
#[utoipa::path(post, path = "/intents/{nonce}/cancel", tag = "Tasks", security(("apiKey" = [])), responses((status = 200, body = IntentStatus)))]
async fn cancel_task(
    broker: Service<Broker>,
    caller: Caller,
    Path(nonce): Path<Nonce>,
) -> Result<Json<IntentStatus>> {
    broker.cancel(&caller, &nonce).await.map(Json)
}

fn last_event_id(headers: &HeaderMap) -> Result<u32> {
    let Some(id) = headers.get("last-event-id").filter(|id| !id.is_empty()) else { return Ok(0) };
    let id = id.to_str().ok().and_then(|id| id.parse().ok());
    id.ok_or_else(|| Refusal::invalid("Last-Event-ID must be the `id` of an event of this task"))
}

fn to_server_sent(event: TaskEvent) -> Result<Event> {
    let named = |name, id: i64, json: &str| {
        with_json(Event::default().event(name).id(id.to_string()), json)
    };
    Ok(match event {
        TaskEvent::Progress(event) => named("progress", event.id, &event.json),
        TaskEvent::KeepAlive => keep_alive(),
        TaskEvent::End { id, status } => {
            named("end", id, &serde_json::to_string(&status).map_err(Refusal::internal)?)
        }
    })
}
