//! What a peer says of an intent that we have sent it: its progress, and its end.

use std::sync::Arc;

use beam_federation::{End, Task, Update};
use beam_protocol::{MAX_MESSAGE_BYTES, Nonce, api::ProgressEvent};
use futures_util::future::try_join_all;

use super::Exchange;
use crate::{
    delivery::{
        federation::{Site, from_peer},
        ledger::{Ticket, unknown_intent},
    },
    directory::agents::Account,
    platform::{
        call,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

/// An event is a report and its time.
const MAX_EVENT_BYTES: usize = MAX_MESSAGE_BYTES + 1024;

impl Exchange {
    pub(super) async fn take_update(&self, site: &Site, update: Update) -> Result<()> {
        call::mark_finishing();
        let Update { task, after, events, end } = update;
        let recipient = self.known_agent(&task.from).await?;
        let ticket = self.waiting_ticket(&task.nonce, &recipient).await?;

        if !events.is_empty() || end.is_none() {
            // Past the peer's share its progress is dropped, as an agent's is, and its result is not.
            let has_room =
                self.federation.shares.charge_storage(site, events.iter().map(String::len).sum());
            let events = if has_room.is_ok() { &events[..] } else { &[] };
            self.take_events(&recipient, &task.nonce, after, events).await?;
        }
        match end {
            Some(end) => self.take_end(&task, ticket, &recipient, end).await,
            None => Ok(()),
        }
    }

    /// Only the directory that was asked can answer, and only for the agent that was.
    async fn waiting_ticket(&self, nonce: &Nonce, recipient: &Account) -> Result<Ticket> {
        let is_theirs = |ticket: &Ticket| ticket.recipient == recipient.id;
        if let Some(ticket) = self.broker.relay.pending_ticket(nonce).filter(is_theirs) {
            return Ok(ticket);
        }
        let entry = self.broker.ledger.find(nonce).await?.filter(|entry| is_theirs(&entry.ticket));
        let (entry, now) = (entry.ok_or_else(unknown_intent)?, self.platform.clock.now());
        entry
            .is_waiting(now)
            .then_some(entry.ticket)
            .ok_or_else(|| entry.state(now).already_finished())
    }

    async fn take_events(
        &self,
        recipient: &Arc<Account>,
        nonce: &Nonce,
        after: u32,
        events: &[String],
    ) -> Result<()> {
        if events.len() > Update::MAX_EVENTS || events.iter().any(|it| it.len() > MAX_EVENT_BYTES) {
            return Err(
                ErrorCode::TooLarge.because("an update has too many events, or too large a one")
            );
        }
        let (progress, mut commits) = (&self.broker.progress, Vec::new());
        if events.is_empty() {
            commits.push(progress.relay(recipient, nonce.clone(), None).await?);
        }
        for (id, json) in (i64::from(after) + 1..).zip(events) {
            let event: ProgressEvent = serde_json::from_str(json).map_err(Refusal::invalid)?;
            commits.push(progress.relay(recipient, nonce.clone(), Some((id, event))).await?);
        }
        try_join_all(commits).await.map(drop)
    }

    async fn take_end(
        &self,
        task: &Task,
        ticket: Ticket,
        recipient: &Account,
        end: End,
    ) -> Result<()> {
        let peer = task.from.domain();
        let (frame, key) = match end {
            End::Result { frame, key } => (frame, key),
            End::Failure(refused) => {
                return self
                    .broker
                    .fail(ticket, &task.nonce, from_peer(peer, &refused))
                    .await
                    .map(drop);
            }
        };
        match self.broker.admission.admit_remote_result(&frame, &task.nonce, recipient, &key) {
            Ok(answer) => {
                self.federation.note_key(recipient, &key).await?;
                self.broker.commit_answer(&recipient.beam_id, answer).await
            }
            // It will send no other, so the sender is not left waiting.
            Err(why) => {
                let message = format!("the result from the directory of {peer} was refused: {why}");
                self.broker
                    .fail(ticket, &task.nonce, ErrorCode::DeliveryFailed.because(message))
                    .await?;
                Err(why)
            }
        }
    }
}
