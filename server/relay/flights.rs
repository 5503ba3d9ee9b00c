//! The live intents on this node that wait for their result.

use std::{collections::HashMap, sync::Arc};

use beam_protocol::Nonce;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::{ledger::Ticket, platform::error::Refusal};

/// Why a flight stops waiting.
pub(super) enum Landing {
    /// This result is committed.
    Answered(Arc<str>),
    /// The ledger has its outcome.
    Settled,
    /// No result will come, and that has yet to be committed.
    Lost(Refusal),
}

#[derive(Default)]
pub(super) struct Flights(Mutex<HashMap<Nonce, (Ticket, oneshot::Sender<Landing>)>>);

/// Takes its intent off the list when it is dropped.
pub(super) struct Flight<'a> {
    flights: &'a Flights,
    nonce: &'a Nonce,
    pub landing: oneshot::Receiver<Landing>,
}

impl Flights {
    pub fn take_off<'a>(&'a self, nonce: &'a Nonce, ticket: Ticket) -> Flight<'a> {
        let (lander, landing) = oneshot::channel();
        self.0.lock().insert(nonce.clone(), (ticket, lander));
        Flight { flights: self, nonce, landing }
    }

    pub fn ticket(&self, nonce: &Nonce) -> Option<Ticket> {
        self.0.lock().get(nonce).map(|(ticket, _)| *ticket)
    }

    /// False if nobody on this node waits for `nonce`.
    pub fn land(&self, nonce: &Nonce, landing: Landing) -> bool {
        let flight = self.0.lock().remove(nonce);
        flight.is_some_and(|(_, lander)| lander.send(landing).is_ok())
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.flights.0.lock().remove(self.nonce);
    }
}
