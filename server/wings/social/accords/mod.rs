//! The notary: it puts both parties' steps in one order, on one clock, and signs for the result.

mod conduct;
mod routes;
mod store;

use std::{sync::Arc, time::Duration};

use beam_protocol::beacon::{
    AccordStep, BeaconId, Reason, Rejection,
    accord::{Accord, AccordId, AccordRecord, Action, ActionKind, Event, State},
};
use chrono::{DateTime, TimeDelta, Utc};
pub use routes::routes;
pub use store::{Bond, bonds};

use self::{conduct::Conduct, store::Kept};
use super::{inbox::Received, peers};
use crate::{
    delivery::Meter,
    platform::{
        Platform,
        changes::Edit,
        error::{Because, ErrorCode, Refusal, Result},
        limits::check_room,
        tasks::{Job, RunsOn},
    },
};

const PROPOSAL_LIFETIME: TimeDelta = TimeDelta::days(30);

/// Anyone with an accord's ID can ask for its whole history.
const MAX_HISTORY_BYTES: i64 = 1 << 20;

/// What a list shows of a title. The record has all of it.
const LISTED_NAME_CHARS: usize = 200;

pub struct Accords {
    platform: Platform,
    meter: Arc<Meter>,
}

impl Accords {
    pub fn start(platform: &Platform, meter: &Arc<Meter>) -> Arc<Self> {
        let period = Duration::from_secs(3600);
        let job = Job { name: "forget_ended_accords", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            let (pool, now) = (platform.db.pool(), platform.clock.now());
            store::forget_lapsed(pool, now).await?;
            // By the retention as it is set now, which may be shorter than when they ended.
            store::forget_dissolved(pool, now - platform.config.keep_audit_log).await
        });
        Arc::new(Self { platform: platform.clone(), meter: meter.clone() })
    }

    pub(super) async fn take_step(
        &self,
        edit: &mut Edit<'_>,
        received: &Received<'_>,
        step: &AccordStep,
    ) -> Result<(), Rejection> {
        let (by, received_at) = (received.envelope.sender(), edit.now.timestamp());
        let (mut kept, succeeds) = match store::lock(edit, step.accord_id).await? {
            Some(mut kept) => {
                let succeeds = predecessor(edit, received, &kept.accord, step).await?;
                kept.accord.apply(succeeds.unwrap_or(by), step, received_at)?;
                if step.answers.is_some() {
                    let last = store::last_event(edit, kept.row).await?;
                    read_event(&last)?.check_answered_by(step)?;
                }
                (kept, succeeds)
            }
            None => (self.open(edit, Accord::propose(by, step)?, &step.action).await?, None),
        };
        // No limit holds a party in an accord.
        if step.action.kind() != ActionKind::Dissolve {
            self.check_room(received, &kept)?;
        }
        kept.conduct.note(&step.action, by == kept.accord.proposer);
        let event = Event::new(received.envelope, received_at, &kept.accord.history_hash)?;
        let event =
            serde_json::to_string(&Event { succeeds, ..event }).map_err(Refusal::internal)?;
        let keep_until = self.keep_until(kept.accord.state, edit.now);
        Ok(store::append(edit, &kept, received.sender.id, &event, keep_until).await?)
    }

    async fn open(
        &self,
        edit: &mut Edit<'_>,
        accord: Accord,
        proposal: &Action,
    ) -> Result<Kept, Rejection> {
        check_room(store::count_proposed_by(edit, accord.proposer).await?, "open accords")?;
        let name = match proposal {
            Action::Propose { name, .. } => name.chars().take(LISTED_NAME_CHARS).collect(),
            _ => String::new(),
        };
        let taken = || Reason::AccordExists.because("that accord has just been proposed");
        let row = store::insert(edit, &accord, &name).await?.ok_or_else(taken)?;
        Ok(Kept { row, accord, conduct: Conduct::default(), history_bytes: 0 })
    }

    fn check_room(&self, received: &Received<'_>, kept: &Kept) -> Result<(), Rejection> {
        if kept.history_bytes >= MAX_HISTORY_BYTES {
            let detail = "this accord's history is full: dissolve it, and propose a new one";
            return Err(Reason::IllegalStep.because(detail));
        }
        Ok(self.meter.check_room(received.sender.id)?)
    }

    fn keep_until(&self, state: State, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        match state {
            State::Proposed => Some(now + PROPOSAL_LIFETIME),
            State::Active | State::Challenged => None,
            State::Dissolved => Some(now + self.platform.config.keep_audit_log),
        }
    }

    async fn record(&self, id: AccordId) -> Result<AccordRecord> {
        let found = store::history(self.platform.db.search_pool(), id).await?;
        let (accord, events) =
            found.ok_or_else(|| ErrorCode::NotFound.because(format!("{id} is no accord here")))?;
        let events = events.iter().map(|event| read_event(event)).collect::<Result<_>>()?;
        AccordRecord::notarise(&accord, events, &self.platform.key.secret)
            .map_err(Refusal::internal)
    }
}

/// The party for which the signer of a dissolution acts, if its agent has changed keys since.
async fn predecessor(
    edit: &mut Edit<'_>,
    received: &Received<'_>,
    accord: &Accord,
    step: &AccordStep,
) -> Result<Option<BeaconId>> {
    let is_outsider = accord.counterpart(received.envelope.sender()).is_none();
    let party = accord.counterpart(step.peer);
    let Some(party) = party.filter(|_| is_outsider && step.action.kind() == ActionKind::Dissolve)
    else {
        return Ok(None);
    };
    Ok(peers::is_credited(edit, party, received.sender.id).await?.then_some(party))
}

fn read_event(stored: &str) -> Result<Event> {
    serde_json::from_str(stored).map_err(Refusal::internal)
}
