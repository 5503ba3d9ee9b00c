//! A recipient's end of an intent: its result, or its decision to discard mail.

use beam_protocol::{BeamId, Json, Nonce};

use super::{Broker, unknown};
use crate::{
    delivery::{admission::VerifiedResult, ledger::EntryState},
    directory::auth::Caller,
    platform::{
        call,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

impl Broker {
    /// Checks a result frame. It must be signed unless `responder` is `proven` to have sent it.
    pub async fn admit_result(
        &self,
        frame: &Json<'_>,
        responder: &BeamId,
        proven: bool,
    ) -> Result<VerifiedResult> {
        self.platform
            .db
            .cancel_on_outage(self.admission.admit_result(frame, responder, proven))
            .await
    }

    /// Checks and commits a result frame from a request, which must be for `nonce`.
    pub async fn answer(&self, caller: &Caller, nonce: &Nonce, frame: &Json<'_>) -> Result<()> {
        let answer = self.admit_result(frame, caller.id(), true).await?;
        answer.check_is_for(nonce)?;
        call::uninterrupted(self.commit_answer(caller.id(), answer)).await
    }

    /// Commits a result and wakes whoever waits for it. The same result again is fine,
    /// since its sender may have missed the first reply.
    pub async fn commit_answer(&self, responder: &BeamId, answer: VerifiedResult) -> Result<()> {
        let (ticket, has_ended) = match self.relay.pending_ticket(&answer.nonce) {
            Some(ticket) => (ticket, false),
            None => {
                let entry = self.ledger.find(&answer.nonce).await?.ok_or_else(unknown)?;
                (entry.ticket, entry.finished_at.is_some())
            }
        };
        if ticket.recipient != answer.responder {
            return Err(unknown());
        }
        let first = match ticket.queued {
            // A repeat must not be charged, which could drop older results.
            _ if has_ended || self.platform.clock.now() >= ticket.deadline => false,
            true => self.mailbox.answer(responder, &answer).await?,
            false => self.relay.answer(ticket, &answer).await?,
        };
        if first {
            return Ok(());
        }
        let entry = self.ledger.find(&answer.nonce).await?.ok_or_else(unknown)?;
        match entry.state(self.platform.clock.now()) {
            EntryState::Answered(Some(stored)) if *stored == answer.frame => Ok(()),
            state => Err(already_finished(&state)),
        }
    }

    /// Lets the recipient throw mail away unanswered.
    pub async fn discard(&self, caller: &Caller, nonce: &Nonce) -> Result<()> {
        let entry = self.entry_for(caller, nonce).await?;
        if entry.ticket.recipient != caller.account.id {
            return Err(ErrorCode::Forbidden.because("only its recipient can discard mail"));
        }
        match entry.state(self.platform.clock.now()) {
            EntryState::Waiting if !entry.ticket.queued => Err(ErrorCode::InProgress
                .because("this intent is live: answer it with a failed result")),
            EntryState::Waiting if self.mailbox.discard(caller.id(), nonce).await? => Ok(()),
            state => Err(already_finished(&state)),
        }
    }
}

fn already_finished(state: &EntryState<'_>) -> Refusal {
    ErrorCode::AlreadyFinished.because(match state {
        EntryState::Failed(why) => format!("this intent has ended: {why}"),
        EntryState::Answered(_) | EntryState::Waiting => {
            "this intent has been answered already".to_owned()
        }
    })
}
