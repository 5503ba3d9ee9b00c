//! Sending a task's reports over the socket, where they cost no request each.

use std::{sync::Arc, time::Duration};

use beam_protocol::{
    Nonce,
    api::{ProgressReceipt, ProgressReport},
};
use tokio::sync::{mpsc, watch};

use super::{Outgoing, State, pending::Pending};
use crate::{Error, Result, transport::within};

/// Longer than a directory waits for its database, and short enough to save a lease over HTTP.
const RECEIPT_TIMEOUT: Duration = Duration::from_secs(12);

/// A report's `run` and `seq`.
pub(super) type ReportId = (String, u64);

#[derive(Debug, Clone)]
pub(crate) struct Reports {
    pub(super) outbox: mpsc::Sender<Outgoing>,
    pub(super) state: watch::Receiver<State>,
    pub(super) receipts: Arc<Pending<ReportId, ProgressReceipt>>,
}

impl Reports {
    /// One attempt. It does not wait for a socket that is down.
    pub async fn report(&self, nonce: &Nonce, report: &ProgressReport) -> Result<ProgressReceipt> {
        // Before the look at the state, so that a loss right after it is not missed.
        let receipt = self.receipts.expect((report.run.clone(), report.seq));
        let is_connected = matches!(*self.state.borrow(), State::Connected);
        let receipt = receipt.filter(|_| is_connected).ok_or(Error::Disconnected)?;
        let exchange = async {
            let message = Outgoing::Message(report.to_message(nonce));
            self.outbox.send(message).await.map_err(|_| Error::Disconnected)?;
            receipt.verdict().await
        };
        within(RECEIPT_TIMEOUT, exchange).await
    }
}
