//! A sender's end of an intent: live, or queued as mail.

use std::sync::Arc;

use beam_protocol::{Json, api::Queued};
use futures_util::FutureExt;

use super::Broker;
use crate::{
    delivery::{
        admission::{Admitted, Via},
        live::{DispatchResult, LiveResult},
        mail::Uncommitted,
        route::Nodes,
    },
    platform::{call, changes::Edit, error::Result},
};

impl Broker {
    /// Delivers a live intent from a request and returns the result frame. The delivery goes on if
    /// the request is dropped.
    pub async fn deliver(&self, admitted: Admitted) -> Result<Arc<str>> {
        Ok(call::uninterrupted(self.prepare(admitted).await).await?.frame)
    }

    /// Checks a frame. [`prepare`](Self::prepare) or [`enqueue`](Self::enqueue) comes next.
    pub async fn admit(&self, frame: &Json<'_>, via: Via<'_>) -> Result<Admitted> {
        // Boxed, or every message on a socket would need room for two copies of it.
        let admitted = Box::pin(self.admission.admit(frame, via));
        let admitted = self.platform.db.cancel_on_outage(admitted).await;
        admitted.inspect_err(|refusal| count(refusal.code.as_str()))
    }

    /// Chooses a live intent's route, and returns its delivery, which resolves with the result.
    /// The delivery waits for no cache, so one task can drive many of them.
    pub async fn prepare(
        &self,
        admitted: Admitted,
    ) -> impl Future<Output = Result<LiveResult>> + Send + use<> {
        self.relay.prepare(admitted, Nodes::All).await.run().map(|ending| {
            let reply = ending.and_then(DispatchResult::into_result);
            count(reply.as_ref().map_or_else(|refusal| refusal.code.as_str(), |_| "ANSWERED"));
            reply
        })
    }

    /// Returns once the mail is committed.
    pub async fn enqueue(&self, admitted: Admitted) -> Result<Queued> {
        let receipt = call::uninterrupted(Box::pin(self.mailbox.enqueue(admitted))).await;
        count(receipt.as_ref().map_or_else(|refusal| refusal.code.as_str(), |_| "QUEUED"));
        receipt
    }

    /// Stores mail if, and only if, the rest of `edit` commits. A refusal leaves `edit` usable.
    pub async fn enqueue_within(
        &self,
        edit: &mut Edit<'_>,
        admitted: Admitted,
    ) -> Result<Uncommitted> {
        self.mailbox.enqueue_within(edit, admitted).await
    }

    /// Counts mail from [`enqueue_within`](Self::enqueue_within) once its edit has committed.
    pub fn mail_committed(&self, mail: Uncommitted) {
        self.mailbox.committed(mail);
    }
}

fn count(outcome: &'static str) {
    metrics::counter!("beam_intents_total", "outcome" => outcome).increment(1);
}
