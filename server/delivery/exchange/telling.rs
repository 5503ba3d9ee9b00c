//! The update that tells a peer what has become of an intent that it has sent.

use beam_federation::{End, Task, Update};
use beam_protocol::BeamId;
use chrono::{DateTime, Utc};

use super::Exchange;
use crate::{
    delivery::{
        federation::to_peer,
        ledger::{Entry, EntryState},
    },
    directory::agents::not_registered,
    platform::{
        database::column,
        error::{Because, ErrorCode, Result},
    },
};

/// As much news as one message holds.
pub(super) struct Telling {
    pub update: Update,
    /// The last event that the peer has once it has taken this.
    pub last_event: i64,
    /// More events are there already.
    pub has_more: bool,
}

impl Exchange {
    /// The events after `told`, and the end if nothing comes before it. `entry` is read before the
    /// events are, so that none is missed.
    pub(super) async fn news_of(
        &self,
        task: Task,
        recipient: &BeamId,
        entry: &Entry,
        told: i64,
    ) -> Result<Telling> {
        let page = self.broker.progress.events_after(entry.ticket.id, told).await?;
        let (has_more, last_event) = (page.is_full(), page.0.last().map_or(told, |event| event.id));
        let end = if has_more { None } else { self.end_of(recipient, entry).await? };
        let (after, events) =
            (told.try_into().unwrap_or(u32::MAX), column(&page.0, |it| it.json.to_string()));
        Ok(Telling { update: Update { task, after, events, end }, last_event, has_more })
    }

    /// `None` while it waits.
    pub(super) async fn end_of(&self, recipient: &BeamId, entry: &Entry) -> Result<Option<End>> {
        let now = self.platform.clock.now();
        let why = match entry.state(now) {
            EntryState::Waiting => return Ok(None),
            EntryState::Answered(Some(frame)) => {
                return self
                    .result_of(recipient, frame, entry.finished_at.unwrap_or(now))
                    .await
                    .map(Some);
            }
            EntryState::Answered(None) => ErrorCode::DeliveryFailed
                .because("the recipient has answered, but its result is no longer kept"),
            EntryState::Failed(why) => why,
        };
        Ok(Some(End::Failure(to_peer(&why))))
    }

    pub(super) async fn result_of(
        &self,
        recipient: &BeamId,
        frame: &str,
        answered_at: DateTime<Utc>,
    ) -> Result<End> {
        let account = self.broker.agents.account_or_tombstone(recipient).await?;
        let account = account.ok_or_else(|| not_registered(recipient))?;
        Ok(End::Result {
            frame: frame.to_owned(),
            key: Box::new(self.keys.key_at(&account, answered_at).await?),
        })
    }
}
