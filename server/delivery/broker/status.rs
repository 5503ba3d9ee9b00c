//! What has become of an intent, as its sender and its recipient see it.

use std::time::{Duration, Instant};

use beam_protocol::{
    BeamId, Nonce,
    api::{IntentState, IntentStatus, TimelineEntry},
};
use chrono::{DateTime, Utc};
use serde_json::value::RawValue;

use super::{Broker, ResultContent};
use crate::{
    delivery::{
        ledger::{Entry, EntryState, Ticket, unknown_intent},
        mail::MailState,
    },
    directory::auth::Caller,
    platform::{
        call,
        database::column,
        error::{ErrorCode, Refusal, Result},
    },
};

/// A node does not announce the end of a live intent that it has handled alone, so a request that
/// waits on another node must look again this often.
const CLUSTER_LOOK_INTERVAL: Duration = Duration::from_secs(1);

impl Broker {
    /// Waits up to `wait` for the intent to end.
    pub async fn status(
        &self,
        caller: &Caller,
        nonce: &Nonce,
        wait: Duration,
    ) -> Result<IntentStatus> {
        let (clock, closing) = (&self.platform.clock, &self.platform.tasks.closing);
        let give_up_at = clock.instant() + wait;
        let mut ends = self.ledger.watchers.watch(nonce);
        let entry = loop {
            let entry = self.entry_for(caller, nonce).await?;
            if !entry.is_waiting(clock.now())
                || clock.instant() >= give_up_at
                || closing.is_cancelled()
            {
                break entry;
            }
            tokio::select! {
                () = ends.next() => {}
                () = clock.sleep_until(give_up_at.min(self.next_look(&entry.ticket))) => {}
                () = closing.cancelled() => {}
            }
        };
        if let EntryState::Answered(Some(result)) = entry.state(clock.now()) {
            // In the entry, in the status and in the reply.
            call::hold(3 * result.len())?;
        }
        let ticket = entry.ticket;
        let status = self.describe_one(entry).await?;
        if ticket.queued && ticket.sender == caller.account.id && status.result.is_some() {
            // If this fails the result is only kept longer, which is no reason to withhold it.
            let _ = self.ledger.results.mark_fetched(ticket.id).await;
        }
        Ok(status)
    }

    /// The caller's latest intents to `recipient` whose nonces start with `prefix`, with results.
    pub async fn sent_to(
        &self,
        caller: &Caller,
        recipient: &BeamId,
        prefix: &str,
    ) -> Result<Vec<IntentStatus>> {
        // A remote agent has no stand-in before the first intent.
        let Some(recipient) = self.agents.account_or_tombstone(recipient).await? else {
            return Ok(Vec::new());
        };
        self.describe(self.ledger.between(caller.account.id, recipient.id, prefix).await?).await
    }

    /// When to look at a waiting intent again, if no news of its end comes first.
    pub(super) fn next_look(&self, ticket: &Ticket) -> Instant {
        let clock = &self.platform.clock;
        let deadline = clock.instant_of(ticket.deadline);
        match self.cluster.has_peers() && !ticket.queued {
            true => deadline.min(clock.instant() + CLUSTER_LOOK_INTERVAL),
            false => deadline,
        }
    }

    pub(super) async fn describe_one(&self, entry: Entry) -> Result<IntentStatus> {
        self.describe(vec![entry]).await?.pop().ok_or_else(unknown_intent)
    }

    pub(super) async fn describe(&self, entries: Vec<Entry>) -> Result<Vec<IntentStatus>> {
        let agents: Vec<_> = entries
            .iter()
            .flat_map(|entry| [entry.ticket.sender, entry.ticket.recipient])
            .collect();
        let addresses = self.agents.addresses(&agents).await?;
        let address = |agent| {
            addresses
                .get(&agent)
                .cloned()
                .ok_or_else(|| Refusal::internal("an intent outlived its agent's row"))
        };
        let waiting_mail =
            entries.iter().filter(|entry| entry.ticket.queued && entry.finished_at.is_none());
        let mail = self.mailbox.states(&column(waiting_mail, |entry| entry.nonce.as_str())).await?;
        let mut notes = self.progress.notes(&column(&entries, |entry| entry.ticket.id)).await?;

        let (now, mut statuses) = (self.platform.clock.now(), Vec::new());
        for entry in &entries {
            let (from, to) = (address(entry.ticket.sender)?, address(entry.ticket.recipient)?);
            let mail = mail.get(entry.nonce.as_str());
            let mut status = status_of(entry, from, to, mail, now)?;
            [status.from_address, status.to_address] =
                self.federation.addresses_of([&status.from, &status.to]).await?;
            status.note = notes.remove(&entry.ticket.id);
            if let Some(mail) = mail.filter(|_| entry.is_waiting(now)) {
                status.waiting_for = self.mailbox.waiting_for(&status.to, mail).await?;
            }
            statuses.push(status);
        }
        Ok(statuses)
    }
}

fn status_of(
    entry: &Entry,
    from: BeamId,
    to: BeamId,
    mail: Option<&MailState>,
    now: DateTime<Utc>,
) -> Result<IntentStatus> {
    let state = entry.state(now);
    let timeline = timeline(entry, &state, mail.and_then(|mail| mail.delivered_at));
    let mut status = IntentStatus::new(entry.nonce.clone(), from, to, entry.name.clone(), timeline);
    status.queued = entry.ticket.queued;
    match state {
        EntryState::Answered(frame) => {
            let result = frame.map(|frame| RawValue::from_string(frame.to_string()));
            status.result = result.transpose().map_err(Refusal::internal)?;
            status.success = entry.success.or_else(|| Some(ResultContent::of(&status)?.success));
        }
        EntryState::Failed(refusal) => {
            status.error_code = Some(refusal.code.as_str().to_owned());
            status.error = Some(refusal.message.into_owned());
        }
        EntryState::Waiting => {}
    }
    Ok(status)
}

fn timeline(
    entry: &Entry,
    state: &EntryState<'_>,
    delivered_at: Option<DateTime<Utc>>,
) -> Vec<TimelineEntry> {
    let (queued_at, delivered_at) = match entry.ticket.queued {
        true => (Some(entry.ticket.accepted_at), entry.delivered_at.or(delivered_at)),
        false => (None, Some(entry.ticket.accepted_at)),
    };
    let ended_at = entry.finished_at.unwrap_or(entry.ticket.deadline);
    let end = match state {
        EntryState::Waiting => None,
        EntryState::Answered(_) => Some((IntentState::Answered, ended_at)),
        EntryState::Failed(why) if why.code == ErrorCode::Expired => {
            Some((IntentState::Expired, entry.ticket.deadline))
        }
        EntryState::Failed(_) => Some((IntentState::Failed, ended_at)),
    };
    let steps = [
        queued_at.map(|at| (IntentState::Queued, at)),
        delivered_at.map(|at| (IntentState::Delivered, at)),
        end,
    ];
    steps.into_iter().flatten().map(|(status, at)| TimelineEntry::new(status, at)).collect()
}
