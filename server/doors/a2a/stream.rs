//! A task as server-sent events, each a JSON-RPC reply to the same request.

use std::{pin::pin, sync::Arc, time::Duration};

use async_stream::try_stream;
use axum::response::{Response, sse::Event};
use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    error::Error,
    task::Task,
    updates::{StreamEvent, Updates},
};
use crate::{
    delivery::{Broker, TaskEvent},
    directory::auth::Caller,
    platform::{
        error::{Refusal, Result},
        http::{event_stream, keep_alive, with_json},
    },
};

/// The Python library gives up after five seconds of silence, unless it is told otherwise.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

pub struct TaskStream {
    pub broker: Arc<Broker>,
    pub caller: Caller,
    /// The first event. It has no artifact, since every report follows it.
    pub task: Task,
}

impl TaskStream {
    pub fn reply_to(self, id: Value) -> Response {
        event_stream(try_stream! {
            let mut events = pin!(self.events());
            loop {
                let reply = match timeout(LONGEST_SILENCE, events.next()).await {
                    Ok(Some(Ok(event))) => json!({ "jsonrpc": "2.0", "id": id, "result": event }),
                    // A library takes a stream that just closes for one that is complete.
                    Ok(Some(Err(why))) => Error::from(broken_off(why)).body(&id),
                    Ok(None) => break,
                    Err(_) => {
                        yield keep_alive();
                        continue;
                    }
                };
                yield with_json(Event::default(), &reply.to_string());
            }
        })
    }

    fn events(self) -> impl Stream<Item = Result<StreamEvent>> + Send {
        let Self { broker, caller, task } = self;
        try_stream! {
            let id = task.id.clone();
            yield StreamEvent::Task(task);
            let news = broker.follow(&caller, id.nonce(), 0).await?;
            let mut news = pin!(news);
            let (mut updates, mut has_ended) = (Updates::new(id), false);
            while !has_ended {
                let next = news.next().await.unwrap_or_else(|| Err(Refusal::shutting_down()));
                let events = match next? {
                    TaskEvent::Progress(event) => updates.for_progress(event.id, event.parse()?),
                    TaskEvent::KeepAlive => continue,
                    TaskEvent::End { status, .. } => {
                        has_ended = true;
                        updates.for_end(&status)
                    }
                };
                for event in events {
                    yield event;
                }
            }
        }
    }
}

fn broken_off(mut why: Refusal) -> Refusal {
    why.message = format!("the task goes on, and SubscribeToTask follows it again ({why})").into();
    why
}
