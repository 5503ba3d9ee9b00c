//! The live intents on this node that wait for their result.

use std::{collections::HashMap, sync::Arc};

use beam_protocol::Nonce;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::{delivery::ledger::Ticket, platform::error::Refusal};

/// Why a live intent stops waiting.
pub(super) enum Completion {
    /// This result is committed.
    Answered(Arc<str>),
    /// An outcome is committed, and must be read from the ledger.
    InLedger,
    /// No result will come, and that has yet to be committed.
    Failed(Refusal),
    /// Another directory has refused it, and its nonce is free again.
    Released(Refusal),
}

#[derive(Default)]
pub(super) struct PendingIntents(Mutex<HashMap<Nonce, (Ticket, oneshot::Sender<Completion>)>>);

/// Unregisters its intent when it is dropped.
pub(super) struct PendingIntent<'a> {
    all: &'a PendingIntents,
    nonce: &'a Nonce,
    pub completion: oneshot::Receiver<Completion>,
}

impl PendingIntents {
    pub fn register<'a>(&'a self, nonce: &'a Nonce, ticket: Ticket) -> PendingIntent<'a> {
        let (sender, completion) = oneshot::channel();
        self.0.lock().insert(nonce.clone(), (ticket, sender));
        PendingIntent { all: self, nonce, completion }
    }

    pub fn ticket(&self, nonce: &Nonce) -> Option<Ticket> {
        self.0.lock().get(nonce).map(|(ticket, _)| *ticket)
    }

    /// False if nobody on this node waits for `nonce`.
    pub fn complete(&self, nonce: &Nonce, completion: Completion) -> bool {
        let pending = self.0.lock().remove(nonce);
        pending.is_some_and(|(_, sender)| sender.send(completion).is_ok())
    }
}

impl Drop for PendingIntent<'_> {
    fn drop(&mut self) {
        self.all.0.lock().remove(self.nonce);
    }
}
