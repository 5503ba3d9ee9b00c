//! What goes into the ledger, and what can be read from it.

use std::{sync::Arc, time::Duration};

use beam_protocol::{Fingerprint, Nonce, TraceParent, VerifiedIntent};
use chrono::{DateTime, Utc};

use super::ChargedResult;
use crate::{
    directory::agents::AgentId,
    platform::error::{Because, ErrorCode, Refusal, Result},
};

/// Rises in the order that intents were accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, sqlx::Type)]
#[sqlx(transparent)]
pub struct IntentId(pub i64);

/// A request for a nonce.
#[derive(Debug, Clone)]
pub struct Claim {
    pub sender: AgentId,
    pub recipient: AgentId,
    pub accepted_at: DateTime<Utc>,
    pub deadline: DateTime<Utc>,
    pub queued: bool,
    pub nonce: Nonce,
    pub fingerprint: Fingerprint,
    pub name: String,
    pub traceparent: Option<TraceParent>,
}

impl Claim {
    /// For live delivery, to be answered within `span`.
    pub fn new(
        intent: &VerifiedIntent,
        sender: AgentId,
        recipient: AgentId,
        span: std::ops::Range<DateTime<Utc>>,
        traceparent: Option<TraceParent>,
    ) -> Self {
        Self {
            sender,
            recipient,
            accepted_at: span.start,
            deadline: span.end,
            queued: false,
            nonce: intent.header().nonce.clone(),
            fingerprint: intent.fingerprint(),
            name: intent.header().name.clone(),
            traceparent,
        }
    }

    /// Makes the ticket once the ID is known.
    pub fn ticket(&self) -> impl FnOnce(IntentId) -> Ticket + use<> {
        let Self { sender, recipient, accepted_at, deadline, queued, .. } = *self;
        move |id| Ticket { id, sender, recipient, accepted_at, deadline, queued }
    }
}

/// An accepted intent: all that is needed to end it.
#[derive(Debug, Clone, Copy, sqlx::FromRow)]
pub struct Ticket {
    pub id: IntentId,
    pub sender: AgentId,
    pub recipient: AgentId,
    pub accepted_at: DateTime<Utc>,
    pub deadline: DateTime<Utc>,
    pub queued: bool,
}

/// How an intent ended.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub intent: IntentId,
    pub sender: AgentId,
    pub queued: bool,
    pub finished_at: DateTime<Utc>,
    /// When mail was first handed over.
    pub delivered_at: Option<DateTime<Utc>>,
    /// The recipient's result frame, or why there is none.
    pub result: Result<ChargedResult>,
}

/// Writes the one line that an intent gets in the node's log when it ends, and counts a failed result.
pub fn report_ending(nonce: &Nonce, ending: &Result<ChargedResult>) {
    match ending {
        Ok(ChargedResult { success, error_code, .. }) => {
            if !success {
                metrics::counter!("beam_failed_results_total").increment(1);
            }
            // Quoted, since the recipient chose it.
            let code = error_code.as_deref().map(tracing::field::debug);
            tracing::debug!(%nonce, success, code, "an intent was answered");
        }
        Err(why) => tracing::debug!(%nonce, code = why.code.as_str(), %why, "an intent has failed"),
    }
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Entry {
    #[sqlx(flatten)]
    pub ticket: Ticket,
    #[sqlx(try_from = "String")]
    pub nonce: Nonce,
    pub name: String,
    pub delivered_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    /// The result's. `None` too if a node of schema 10 has written the outcome.
    pub success: Option<bool>,
    fingerprint: [u8; 16],
    error_code: Option<ErrorCode>,
    error: Option<String>,
    /// Shared, since many callers in one batch may ask for the same large result.
    result: Option<Arc<str>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum EntryState<'a> {
    Waiting,
    /// With the result frame, for as long as it is kept.
    Answered(Option<&'a Arc<str>>),
    Failed(Refusal),
}

impl EntryState<'_> {
    /// The refusal of whatever comes after this ending.
    pub fn already_finished(&self) -> Refusal {
        ErrorCode::AlreadyFinished.because(match self {
            Self::Failed(why) => format!("this intent has ended: {why}"),
            Self::Answered(_) | Self::Waiting => "this intent has been answered already".to_owned(),
        })
    }
}

impl Entry {
    /// An intent past its deadline has ended, whether or not a node lived to write that down.
    pub fn state(&self, now: DateTime<Utc>) -> EntryState<'_> {
        match (self.finished_at, self.error_code) {
            (Some(_), None) => EntryState::Answered(self.result.as_ref()),
            (Some(_), Some(code)) => {
                EntryState::Failed(code.because(self.error.clone().unwrap_or_default()))
            }
            (None, _) if now < self.ticket.deadline => EntryState::Waiting,
            (None, _) => EntryState::Failed(self.ticket.deadline_refusal()),
        }
    }

    pub fn is_waiting(&self, now: DateTime<Utc>) -> bool {
        self.finished_at.is_none() && now < self.ticket.deadline
    }

    /// Refuses any frame but the one that claimed this nonce.
    pub fn check_same_frame(&self, fingerprint: Fingerprint) -> Result<()> {
        if self.fingerprint == fingerprint.0 {
            return Ok(());
        }
        Err(ErrorCode::NonceReused.because("this nonce belongs to another frame: make a new one"))
    }
}

impl Ticket {
    pub fn expiry() -> Refusal {
        ErrorCode::Expired.because(
            "the recipient did not answer before this mail expired: mail waits for its `timeout`, \
             and at most for BEAM_MAIL_LIFETIME",
        )
    }

    /// How a live intent ends that has `waited` in vain.
    pub fn time_out(waited: Duration) -> Refusal {
        ErrorCode::Timeout.because(format!(
            "the recipient did not answer within {} seconds: check that it handles this intent, \
             or allow more than BEAM_INTENT_TIMEOUT with `timeout`, up to BEAM_MAX_INTENT_TIMEOUT",
            waited.as_micros() as f64 / 1e6
        ))
    }

    /// How it ends when its deadline passes.
    pub fn deadline_refusal(&self) -> Refusal {
        if self.queued {
            return Self::expiry();
        }
        Self::time_out((self.deadline - self.accepted_at).to_std().unwrap_or_default())
    }
}

/// What anyone but an intent's sender and its recipient is told.
pub fn unknown_intent() -> Refusal {
    ErrorCode::NotFound.because("this agent has no intent with that nonce: one that was refused is only in its list of intents, which `beam-directory trace` shows")
}
