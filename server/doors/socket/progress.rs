//! The reports that a socket sends on its tasks, and their receipts.

use beam_protocol::{
    Json, Nonce,
    api::{ProgressReceipt, ProgressReport},
    socket::ServerMessage,
};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{inbound::FinishedWork, session::Session};
use crate::platform::{
    budget::Need,
    error::{Because, ErrorCode, Refusal, Result},
    http::from_json,
};

/// What tells a worker which report a refusal is for.
#[derive(Deserialize)]
pub struct ReportId {
    nonce: Nonce,
    run: String,
    seq: u64,
}

impl Session {
    pub(super) async fn take_progress(&mut self, message: &Json<'_>) -> Result<()> {
        let id: ReportId = from_json(message)?;
        match self.submit(&id.nonce, message).await {
            Ok(committed) => self.commits.add(message.raw().len(), async move {
                FinishedWork::Progress(id, committed.await)
            }),
            Err(refusal) => self.acknowledge(id, Err(refusal)),
        }
        Ok(())
    }

    pub(super) fn acknowledge(&mut self, id: ReportId, receipt: Result<ProgressReceipt>) {
        match receipt {
            Ok(receipt) => self.send(&ServerMessage::Progressed(receipt)),
            Err(Refusal { code, message, .. }) => {
                self.count_refusal();
                let (ReportId { nonce, run, seq }, code) = (id, code.as_str().into());
                self.send(&ServerMessage::ProgressRefused {
                    code,
                    message,
                    nonce,
                    run: run.into(),
                    seq,
                });
            }
        }
    }

    /// The report has its place in the queue before the socket's next message is read.
    async fn submit(
        &mut self,
        nonce: &Nonce,
        message: &Json<'_>,
    ) -> Result<impl Future<Output = Result<ProgressReceipt>> + use<>> {
        if self.auth.proof().is_none() {
            return Err(ErrorCode::Unauthorized.because(
                "only a proven socket can report: connect with an API key, or send a signed hello",
            ));
        }
        let memory = self.charge_work(message.raw().len(), Need::Finishing)?;
        let report: ProgressReport = from_json(message)?;
        let committed =
            self.sockets.broker.submit_progress(&self.account, nonce.clone(), report).await?;
        let done = CancellationToken::new();
        let (earlier, done) = (self.progress_done.replace(done.clone()), done.drop_guard());
        Ok(async move {
            let _held = (memory, done);
            let receipt = committed.await;
            // Reports that commit together wake in any order, and their receipts must keep theirs.
            if let Some(earlier) = earlier {
                earlier.cancelled().await;
            }
            receipt
        })
    }
}
