//! Live intents that have lost the node that waited for them, or its reply.
//!
//! With the usual time-out they simply run into their deadline. With a long one their senders would
//! wait for an hour in vain, so whoever looks at such an intent checks that a node still has it.

use std::sync::Arc;

use beam_protocol::VerifiedIntent;

use super::Relay;
use crate::{
    delivery::{
        cluster::{FORWARD_MARGIN, link_broke},
        ledger::{Entry, unknown_intent},
    },
    platform::error::{Because, ErrorCode, Result},
};

impl Relay {
    /// Returns `entry`, or the failed one that it becomes if no node waits for its result.
    pub async fn fail_if_orphaned(&self, entry: Entry) -> Result<Entry> {
        let (now, ticket, nonce) = (self.platform.clock.now(), entry.ticket, &entry.nonce);
        let is_orphaned = !ticket.queued
            && entry.is_waiting(now)
            && now >= ticket.accepted_at + self.platform.config.intent_timeout
            && self.pending_ticket(nonce).is_none()
            && self.cluster.no_other_node_awaits(nonce).await?;
        if !is_orphaned {
            return Ok(entry);
        }
        let message = "the node that had this live intent stopped before the recipient answered: \
            queue work that must survive that as mail";
        self.fail(ticket, nonce, ErrorCode::DeliveryFailed.because(message)).await?;
        self.ledger.find(nonce).await?.ok_or_else(unknown_intent)
    }

    /// The outcome of a forwarded intent from the ledger, in case NATS has lost it or its reply.
    pub(super) async fn await_in_ledger(&self, intent: &VerifiedIntent) -> Result<Arc<str>> {
        loop {
            tokio::time::sleep(self.platform.config.intent_timeout + FORWARD_MARGIN).await;
            let entry = self.ledger.find(&intent.header().nonce).await?.ok_or_else(link_broke)?;
            entry.check_same_frame(intent.fingerprint())?;
            if !entry.is_waiting(self.platform.clock.now()) {
                return self.outcome_in(&entry);
            }
        }
    }
}
