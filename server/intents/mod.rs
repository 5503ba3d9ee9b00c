//! What every door calls: send an intent, live or queued, answer one, and follow it.

mod content;
mod host;
mod routes;
mod schemas;
mod status;
mod unsigned;

use std::sync::Arc;

use beam_protocol::{BeamId, Json, Nonce};
pub use content::{ResultContent, value_or_text};
pub use routes::{Wait, routes};
pub use status::{Direction, IntentList, IntentStatus, Stage};
pub use unsigned::{CONVERSATION, Carriage};

use crate::{
    agents::Agents,
    auth::Caller,
    cluster::Cluster,
    ledger::{Entry, Ledger, State},
    mailbox::{Mailbox, Receipt},
    platform::{
        Platform,
        error::{Code, Refusal, Result},
    },
    relay::{Admitted, Answer, Dispatch, Relay, Reply, Via},
};

pub struct Intents {
    platform: Platform,
    agents: Arc<Agents>,
    ledger: Arc<Ledger>,
    cluster: Arc<Cluster>,
    pub relay: Arc<Relay>,
    pub mailbox: Arc<Mailbox>,
}

impl Intents {
    pub async fn start(
        platform: &Platform,
        agents: &Arc<Agents>,
        ledger: &Arc<Ledger>,
        cluster: &Arc<Cluster>,
        relay: &Arc<Relay>,
        mailbox: &Arc<Mailbox>,
    ) -> anyhow::Result<Arc<Self>> {
        let intents = Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            ledger: ledger.clone(),
            cluster: cluster.clone(),
            relay: relay.clone(),
            mailbox: mailbox.clone(),
        });
        cluster.join(intents.clone()).await?;
        Ok(intents)
    }

    /// Delivers a frame from a request and returns the result frame. `caller` is the agent whose
    /// API key came with it. The delivery goes on if the request is dropped.
    pub async fn send(&self, frame: &Json<'_>, caller: Option<&BeamId>) -> Result<Arc<str>> {
        let dispatch =
            self.relay.dispatch(self.admit(frame, Via::Request(caller)).await?, true).await;
        Ok(tokio::spawn(run(dispatch)).await.map_err(Refusal::internal)??.frame)
    }

    /// Stores a frame from a request as mail.
    pub async fn queue(&self, frame: &Json<'_>, caller: Option<&BeamId>) -> Result<Receipt> {
        self.enqueue(self.admit(frame, Via::Request(caller)).await?).await
    }

    pub async fn admit(&self, frame: &Json<'_>, via: Via<'_>) -> Result<Admitted> {
        let admitted = self.platform.db.unless_away(self.relay.admission.admit(frame, via)).await;
        admitted.inspect_err(|refusal| count(refusal.code.as_str()))
    }

    pub async fn enqueue(&self, admitted: Admitted) -> Result<Receipt> {
        let receipt = self.mailbox.enqueue(admitted).await;
        count(receipt.as_ref().map_or_else(|refusal| refusal.code.as_str(), |_| "QUEUED"));
        receipt
    }

    /// Checks and commits a result frame from a request, which must be for `nonce`.
    pub async fn answer(
        self: &Arc<Self>,
        caller: &Caller,
        nonce: &Nonce,
        frame: &Json<'_>,
    ) -> Result<()> {
        let answer = self.relay.admission.admit_result(frame, caller.id()).await?;
        if answer.nonce != *nonce {
            return Err(Code::InvalidResult
                .because("the result's `nonce` is not that of the intent being answered"));
        }
        // A request that is dropped after the commit must still wake the sender.
        let (intents, responder) = (self.clone(), caller.id().clone());
        tokio::spawn(async move { intents.commit_answer(&responder, answer).await })
            .await
            .map_err(Refusal::internal)?
    }

    /// The same result again is fine, since its sender may have missed the first reply.
    pub async fn commit_answer(&self, responder: &BeamId, answer: Answer) -> Result<()> {
        let ticket = match self.relay.in_flight(&answer.nonce) {
            Some(ticket) => Some(ticket),
            None => self.ledger.recall(&answer.nonce).await?.map(|entry| entry.ticket),
        };
        let ticket =
            ticket.filter(|ticket| ticket.recipient == answer.responder).ok_or_else(unknown)?;
        let first = match ticket.queued {
            _ if self.platform.clock.now() >= ticket.deadline => false,
            true => self.mailbox.answer(responder, &answer).await?,
            false => self.relay.answer(ticket, &answer).await?,
        };
        if first {
            return Ok(());
        }
        let entry = self.ledger.recall(&answer.nonce).await?.ok_or_else(unknown)?;
        match entry.state(self.platform.clock.now()) {
            State::Answered(Some(stored)) if *stored == *answer.frame => Ok(()),
            state => Err(already_finished(&state)),
        }
    }

    /// Lets the recipient throw mail away unanswered.
    pub async fn discard(&self, caller: &Caller, nonce: &Nonce) -> Result<()> {
        let entry = self.entry_for(caller, nonce).await?;
        if entry.ticket.recipient != caller.account.id {
            return Err(Code::Forbidden.because("only its recipient can discard mail"));
        }
        match entry.state(self.platform.clock.now()) {
            State::Waiting if !entry.ticket.queued => {
                Err(Code::InProgress.because("this intent is live: answer it with a failed result"))
            }
            State::Waiting if self.mailbox.discard(caller.id(), nonce).await? => Ok(()),
            state => Err(already_finished(&state)),
        }
    }

    /// Anyone but the sender and the recipient is told that there is no such intent.
    async fn entry_for(&self, caller: &Caller, nonce: &Nonce) -> Result<Entry> {
        let involved = |entry: &Entry| {
            [entry.ticket.sender, entry.ticket.recipient].contains(&caller.account.id)
        };
        self.ledger.recall(nonce).await?.filter(involved).ok_or_else(unknown)
    }
}

/// Runs a live delivery, and counts how it ended.
pub async fn run(dispatch: Dispatch) -> Result<Reply> {
    let reply = dispatch.run().await;
    count(reply.as_ref().map_or_else(|refusal| refusal.code.as_str(), |_| "ANSWERED"));
    reply
}

fn count(outcome: &'static str) {
    metrics::counter!("beam_intents_total", "outcome" => outcome).increment(1);
}

fn unknown() -> Refusal {
    Code::NotFound.because("this agent has no intent with that nonce")
}

fn already_finished(state: &State<'_>) -> Refusal {
    Code::AlreadyFinished.because(match state {
        State::Failed(why) => format!("this intent has ended: {why}"),
        State::Answered(_) | State::Waiting => "this intent has been answered already".to_owned(),
    })
}
