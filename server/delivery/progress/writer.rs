//! The commit of reports, and who hears of it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use beam_protocol::{
    Nonce,
    api::{ProgressEvent, ProgressReceipt, ProgressReport},
};
use chrono::{DateTime, DurationRound, TimeDelta, Utc};

use super::{
    StoredEvent,
    retention::charged_until,
    state::{Place, ProgressState},
    store,
};
use crate::{
    delivery::{
        cluster::{Cluster, Notice},
        federation::waiting::{self, News},
        ledger::{self, Entry, EntryState, IntentId, Meter, PendingCharge, Ticket, unknown_intent},
        mail::{self, Mailbox},
        time_limits::end_of_lease_grace,
        watchers::Watchers,
    },
    directory::agents::{Account, AgentId},
    platform::{
        Platform,
        batch::Batch,
        changes::{Change, Edit},
        database::column,
        error::{Because, ErrorCode, Refusal, Result},
        turns::Turn,
    },
};

/// Watchers keep what they were last told, which is charged to nobody.
const MAX_TOLD_BYTES: usize = 4096;

const NO_LEASE: DateTime<Utc> = DateTime::UNIX_EPOCH;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Worker,
    /// The worker's directory, which has judged its run and its lease already.
    Peer {
        event_id: Option<i64>,
    },
}

pub(super) struct Submission {
    pub writer: Arc<Account>,
    pub nonce: Nonce,
    pub report: ProgressReport,
    pub lease: Duration,
    pub source: Source,
    pub _turn: Turn<AgentId>,
}

/// What a batch does to one task.
pub(super) struct TaskUpdate<'a> {
    pub ticket: Ticket,
    pub state: ProgressState,
    pub note: Option<&'a str>,
    pub events: Vec<StoredEvent>,
    /// The first of the batch for this task.
    first: &'a Submission,
    lease_before: DateTime<Utc>,
    charges: Vec<PendingCharge>,
}

pub(super) struct WriteProgress {
    pub platform: Platform,
    pub meter: Arc<Meter>,
    pub mailbox: Arc<Mailbox>,
    pub cluster: Arc<Cluster>,
    pub watchers: Watchers<Arc<[StoredEvent]>>,
}

impl Batch for WriteProgress {
    type Request = Submission;
    type Reply = Result<ProgressReceipt>;

    const NAME: &'static str = "progress_in";
    const MAX_REQUESTS: usize = 512;

    fn bytes(Submission { report, .. }: &Submission) -> usize {
        let data = report.data.as_ref().map(|data| data.get());
        [report.text.as_deref(), report.note.as_deref(), data]
            .iter()
            .flatten()
            .map(|it| it.len())
            .sum()
    }

    async fn serve(&mut self, batch: &[Submission]) -> Result<Vec<Result<ProgressReceipt>>> {
        let mut edit = self.platform.edit().await?;
        let now = edit.now;
        let entries =
            ledger::find_within(&mut *edit, &column(batch, |it| it.nonce.as_str())).await?;
        let tickets = column(batch, |it| ticket_to_report_on(entries.get(&it.nonce), it, now));
        let accepted = batch
            .iter()
            .zip(&tickets)
            .filter_map(|(it, ticket)| Some((it, *ticket.as_ref().ok()?)));
        let mut updates = lock(&mut edit, &Vec::from_iter(accepted)).await?;

        let in_grace = end_of_lease_grace(&self.platform) > now;
        let receipts = batch.iter().zip(tickets).map(|(submission, ticket)| {
            let update = updates.get_mut(&ticket?.id).ok_or_else(unknown_intent)?;
            update.apply(submission, &self.meter, now, in_grace)
        });
        let receipts: Vec<_> = receipts.collect();

        let updates = Vec::from_iter(updates.into_values());
        store::save(&mut edit, &updates).await?;
        let holds: Vec<_> = updates.iter().filter_map(TaskUpdate::new_hold).collect();
        if !holds.is_empty() {
            mail::hold_within(&mut edit, &holds).await?;
        }
        let may_cross =
            updates.iter().filter(|it| it.ticket.queued && self.platform.config.federates());
        let peers =
            waiting::add_news(&mut edit, &Vec::from_iter(may_cross.filter_map(TaskUpdate::news)))
                .await?;
        edit.commit().await?;
        peers.into_iter().for_each(|peer| self.platform.changes.announce(&Change::Outgoing(peer)));
        self.announce(updates, now);
        receipts.iter().for_each(count);
        Ok(receipts)
    }
}

impl WriteProgress {
    fn announce(&self, updates: Vec<TaskUpdate<'_>>, now: DateTime<Utc>) {
        let mut progressed = Vec::new();
        for update in updates {
            let Submission { nonce, writer, .. } = update.first;
            // A lease that only grows is found when its former end comes.
            let before = update.lease_before;
            if update.new_hold().is_some_and(|(_, until)| before <= now || until < before) {
                self.mailbox.mark_held(&writer.beam_id, nonce);
                self.cluster.tell_all(Notice::Held {
                    nonce: nonce.clone(),
                    recipient: writer.beam_id.clone(),
                });
            }
            // Another directory's time-out depends on whether the recipient has begun.
            let has_news = self.platform.config.federates() && update.news().is_some();
            update.charges.into_iter().for_each(PendingCharge::confirm);
            match update.events.iter().map(|event| event.json.len()).sum() {
                0 if !has_news => continue,
                1..=MAX_TOLD_BYTES => self.watchers.tell(nonce, update.events.into()),
                _ => self.watchers.wake(nonce),
            }
            progressed.push(nonce.clone());
        }
        if !progressed.is_empty() {
            self.cluster.tell_all(Notice::Progressed(progressed));
        }
    }
}

impl<'a> TaskUpdate<'a> {
    fn apply(
        &mut self,
        Submission { nonce, report, lease, source, .. }: &'a Submission,
        meter: &Arc<Meter>,
        now: DateTime<Utc>,
        in_grace: bool,
    ) -> Result<ProgressReceipt> {
        let lease_until = self.state.lease_until;
        let lease_in_force = lease_until > now || in_grace && lease_until != NO_LEASE;
        if let Source::Peer { event_id } = *source {
            (self.state.seq, self.state.lease_until) = (1, self.ticket.deadline);
            // Once one has found no room, none after it is next, so followers see no text with a hole.
            if event_id == Some(self.state.events + 1) {
                let _ = self.add_event(report, meter, now);
            }
        } else if self.state.place(report, lease_in_force)? == Place::Next {
            self.state.lease_until = self.ticket.deadline.min(now + *lease);
            if report.has_content()
                && self.state.limit_on(report).is_none()
                && let Err(limit) = self.add_event(report, meter, now)
            {
                self.state.drop_rest_of_run(limit);
            }
        }
        Ok(ProgressReceipt::new(nonce.clone(), report, self.state.limit_on(report).cloned()))
    }

    /// The error names the limit that is in the way.
    fn add_event(
        &mut self,
        report: &'a ProgressReport,
        meter: &Arc<Meter>,
        now: DateTime<Utc>,
    ) -> Result<(), String> {
        let event = ProgressEvent::new(report.clone(), now);
        let json = serde_json::to_string(&event).expect("its keys are strings");
        self.state.check_room(json.len())?;
        let until = charged_until(self.ticket.deadline);
        let charge = meter.charge_progress(self.ticket.recipient, json.len(), until);
        self.charges.push(charge.map_err(|why| why.to_string())?);
        self.events.push(StoredEvent { id: self.state.add_event(json.len()), json: json.into() });
        self.note = report.note.as_deref().or(self.note);
        Ok(())
    }

    /// What the sender's directory would have to hear: events, or that work has begun.
    fn news(&self) -> Option<News> {
        let has_begun = self.lease_before == NO_LEASE && self.state.lease_until != NO_LEASE;
        let bytes = self.events.iter().map(|event| event.json.len()).sum();
        (has_begun || bytes > 0).then_some(News { id: self.ticket.id, bytes, is_failure: false })
    }

    /// Mail is held to the next whole second, so that its row is not written for every report.
    fn new_hold(&self) -> Option<(&'a Nonce, DateTime<Utc>)> {
        let held =
            |until: DateTime<Utc>| until.duration_round_up(TimeDelta::seconds(1)).unwrap_or(until);
        let until = held(self.state.lease_until);
        (self.ticket.queued && until != held(self.lease_before))
            .then_some((&self.first.nonce, until))
    }
}

fn ticket_to_report_on(
    entry: Option<&Entry>,
    submission: &Submission,
    now: DateTime<Utc>,
) -> Result<Ticket> {
    let entry = entry.filter(|entry| entry.ticket.recipient == submission.writer.id);
    let entry = entry.ok_or_else(|| {
        ErrorCode::NotFound.because("this agent has been sent no intent with that nonce")
    })?;
    match entry.state(now) {
        EntryState::Waiting => Ok(entry.ticket),
        EntryState::Failed(why) if why.code == ErrorCode::Canceled => Err(why),
        ended => Err(ended.already_finished()),
    }
}

/// Locks the tasks that these reports are on.
async fn lock<'a>(
    edit: &mut Edit<'_>,
    reports: &[(&'a Submission, Ticket)],
) -> Result<BTreeMap<IntentId, TaskUpdate<'a>>> {
    let mut states = store::lock(edit, column(reports, |(_, ticket)| *ticket)).await?;

    // Nodes can disagree on whether a lease has run out. It has, once any of them has delivered the
    // mail again, or the worker who got it would be turned away.
    let is_contested = |(submission, ticket): &&(&Submission, Ticket)| {
        ticket.queued
            && states.get(&ticket.id).is_some_and(|it| it.is_another_run(&submission.report))
    };
    let contested = column(reports.iter().filter(is_contested), |(it, _)| it.nonce.as_str());
    let contested = mail::states_within(&mut **edit, &contested).await?;

    let updates = reports.iter().filter_map(|&(first, ticket)| {
        let mut state = states.remove(&ticket.id)?;
        if contested.get(first.nonce.as_str()).is_some_and(|mail| mail.held_until.is_none()) {
            state.lease_until = NO_LEASE;
        }
        let (lease_before, events, charges) = (state.lease_until, Vec::new(), Vec::new());
        Some((
            ticket.id,
            TaskUpdate { ticket, state, note: None, events, first, lease_before, charges },
        ))
    });
    Ok(updates.collect())
}

fn count(receipt: &Result<ProgressReceipt>) {
    let outcome = match receipt {
        Ok(receipt) if receipt.dropped => "DROPPED",
        Ok(_) => "ACCEPTED",
        Err(Refusal { code, .. }) => code.as_str(),
    };
    metrics::counter!("beam_progress_reports_total", "outcome" => outcome).increment(1);
}
