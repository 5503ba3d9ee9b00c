//! A task's events as followers read them.

use std::sync::Arc;

use beam_protocol::api::ProgressEvent;

use super::store;
use crate::{
    delivery::ledger::IntentId,
    platform::{
        batch::Batch,
        database::{Pool, column},
        error::{Refusal, Result},
    },
};

/// A page ends with the event that reaches either.
const PAGE_EVENTS: usize = 256;
const PAGE_BYTES: usize = 64 * 1024;

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct StoredEvent {
    /// 1, 2, 3… within the task. A sequence of Postgres would not do: its numbers can commit out
    /// of order.
    #[sqlx(rename = "event_id")]
    pub id: i64,
    /// A [`ProgressEvent`].
    pub json: Arc<str>,
}

impl StoredEvent {
    pub fn parse(&self) -> Result<ProgressEvent> {
        serde_json::from_str(&self.json).map_err(Refusal::internal)
    }
}

#[derive(Default)]
pub struct EventPage(pub Vec<StoredEvent>);

impl EventPage {
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|event| event.json.len()).sum()
    }

    /// Whether more events may follow it already.
    pub fn is_full(&self) -> bool {
        self.0.len() >= PAGE_EVENTS || self.bytes() >= PAGE_BYTES
    }
}

/// Replies to a task and the ID of an event with the page that follows.
pub(super) struct ReadEvents(pub Pool);

impl Batch for ReadEvents {
    type Request = (IntentId, i64);
    type Reply = EventPage;

    const NAME: &'static str = "progress_out";
    /// Each may bring a page and a report of the largest size.
    const MAX_REQUESTS: usize = 64;

    async fn serve(&mut self, requests: &[(IntentId, i64)]) -> Result<Vec<EventPage>> {
        let mut pages = column(requests, |_| EventPage::default());
        for row in store::pages(&self.0, requests, PAGE_EVENTS, PAGE_BYTES).await? {
            pages[row.request].0.push(row.event);
        }
        Ok(pages)
    }
}
