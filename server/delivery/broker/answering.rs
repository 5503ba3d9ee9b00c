//! A recipient's end of an intent: its progress, its result, or its decision to discard mail.

use std::sync::Arc;

use beam_protocol::{
    BeamId, Json, Nonce,
    api::{ProgressReceipt, ProgressReport},
};

use super::Broker;
use crate::{
    delivery::{
        admission::VerifiedResult,
        ledger::{EntryState, unknown_intent},
    },
    directory::{agents::Account, auth::Caller},
    platform::{
        call,
        error::{Because, ErrorCode, Result},
    },
};

impl Broker {
    /// Commits a report from a request. It counts as a heartbeat, as it would on a socket.
    pub async fn report_progress(
        &self,
        caller: &Caller,
        nonce: Nonce,
        report: ProgressReport,
    ) -> Result<ProgressReceipt> {
        let committed = self.submit_progress(&caller.account, nonce, report).await?;
        self.trust.beat(caller.account.id, None, None);
        committed.await
    }

    /// Like [`report_progress`](Self::report_progress), for a recipient that keeps no `run` and no
    /// `seq`. `fill` is given a report that has them. Each delivery of mail starts a new run, and so
    /// does another API key.
    pub async fn report_next(
        &self,
        caller: &Caller,
        nonce: Nonce,
        fill: impl FnOnce(ProgressReport) -> ProgressReport,
    ) -> Result<ProgressReceipt> {
        let task = self.entry_for(caller, &nonce).await?.ticket.id;
        let _turn = self.progress.numbering.take(task).await;
        let mail = self.mailbox.states(&[nonce.as_str()]).await?;
        let is_new_delivery = mail.values().any(|mail| mail.held_until.is_none());
        // Not the MCP session, which some hosts open anew for each call.
        let worker = caller.api_key_id().unwrap_or_default().to_string();
        let report = fill(self.progress.next_report(task, &worker, is_new_delivery).await?);
        self.report_progress(caller, nonce, report).await
    }

    /// Queues a report of a proven `writer`, and returns the wait for its commit. Reports commit in
    /// the order queued.
    pub async fn submit_progress(
        &self,
        writer: &Arc<Account>,
        nonce: Nonce,
        report: ProgressReport,
    ) -> Result<impl Future<Output = Result<ProgressReceipt>> + Send + use<>> {
        self.progress.submit(writer, nonce, report).await
    }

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
        let answer = self.admission.admit_result_for(nonce, frame, caller.id()).await?;
        call::uninterrupted(self.commit_answer(caller.id(), answer)).await
    }

    /// Commits a result and wakes whoever waits for it. The same result again is fine,
    /// since its sender may have missed the first reply.
    pub async fn commit_answer(&self, responder: &BeamId, answer: VerifiedResult) -> Result<()> {
        let pending = (self.relay.pending_ticket(&answer.nonce))
            .or_else(|| self.mailbox.pending_ticket(responder, &answer.nonce));
        let (ticket, has_ended) = match pending {
            Some(ticket) => (ticket, false),
            None => {
                let entry = self.ledger.find(&answer.nonce).await?.ok_or_else(unknown_intent)?;
                (entry.ticket, entry.finished_at.is_some())
            }
        };
        if ticket.recipient != answer.responder {
            return Err(unknown_intent());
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
        let entry = self.ledger.find(&answer.nonce).await?.ok_or_else(unknown_intent)?;
        match entry.state(self.platform.clock.now()) {
            EntryState::Answered(Some(stored)) if *stored == answer.frame => Ok(()),
            state => Err(state.already_finished()),
        }
    }

    /// Lets the recipient throw mail away unanswered.
    pub async fn discard(&self, caller: &Caller, nonce: &Nonce) -> Result<()> {
        let entry = self.entry_for(caller, nonce).await?;
        if entry.ticket.recipient != caller.account.id {
            return Err(ErrorCode::Forbidden.because("only its recipient can discard mail"));
        }
        let why = ErrorCode::Discarded.because("the recipient discarded this mail");
        match entry.state(self.platform.clock.now()) {
            EntryState::Waiting if !entry.ticket.queued => Err(ErrorCode::InProgress
                .because("this intent is live: answer it with a failed result")),
            EntryState::Waiting if self.mailbox.fail(caller.id(), nonce, why).await? => Ok(()),
            state => Err(state.already_finished()),
        }
    }
}
