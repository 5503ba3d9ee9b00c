//! Reporting one run of a task: its text, its notes, and that it is still alive.
//!
//! One report is under way at a time, and the next gathers meanwhile. A directory drops a repeat,
//! so in doubt the same report goes again, by whichever way is open.

use std::time::Duration;

use beam_protocol::api::{ErrorCode, ProgressReceipt, ProgressReport};
use chrono::Utc;
use tokio::time::{Instant, timeout, timeout_at};
use uuid::Uuid;

use super::{Task, Worker, output::Piece};
use crate::{Error, Result, retry::persist};

/// A handler that ends sooner, and says nothing, costs no report.
pub(super) const FIRST_RENEWAL: Duration = Duration::from_secs(1);

const GATHER_FOR: Duration = Duration::from_millis(200);

pub(super) struct Reporter {
    worker: Worker,
    task: Task,
    run: String,
    /// How many reports the directory has taken.
    taken: u64,
    /// How many have been sealed.
    sealed: u64,
    /// Some content did not get through, so later content would leave followers with a hole.
    muted: bool,
}

impl Reporter {
    pub fn new(worker: Worker, task: Task) -> Self {
        Self { worker, task, run: Uuid::new_v4().to_string(), taken: 0, sealed: 0, muted: false }
    }

    /// Asks for the lease now.
    pub async fn claim(&mut self) -> Result<()> {
        self.report(Piece::default()).await
    }

    /// Reports until the output is closed and all of it has gone, and says whether the run holds
    /// a lease. An error means that the task is no longer this run's.
    pub async fn run(mut self) -> Result<bool> {
        let mut renew_at = Instant::now() + FIRST_RENEWAL;
        loop {
            let piece = match timeout_at(renew_at, self.task.0.output.next_piece()).await {
                Ok(None) => return Ok(self.taken > 0),
                Ok(Some(piece)) if !self.muted => Some(piece),
                _ => (Instant::now() >= renew_at).then(Piece::default),
            };
            if let Some(piece) = piece {
                self.report(piece).await?;
                // Two renewals can then fail before the lease runs out.
                renew_at = Instant::now() + self.until_deadline().min(self.worker.lease / 3);
            }
            let _ = timeout(GATHER_FOR, self.task.0.output.gathered_enough()).await;
        }
    }

    /// A report just after the deadline is refused, which stops a handler that writes nothing. The
    /// directory decides, since this machine's clock may be wrong.
    fn until_deadline(&self) -> Duration {
        let left = self.task.intent().deadline().and_then(|at| (at - Utc::now()).to_std().ok());
        left.map_or(Duration::MAX, |left| left + GATHER_FOR)
    }

    async fn report(&mut self, piece: Piece) -> Result<()> {
        let mut report = ProgressReport::new(&self.run, self.taken + 1);
        (report.text, report.note) = (piece.text, piece.note);
        report.lease = Some(self.worker.lease.as_secs_f64());
        let delivery = async {
            self.seal(&mut report)?;
            self.deliver(&report).await
        };
        let trouble = match delivery.await {
            Ok(receipt) => {
                self.taken += 1;
                receipt.dropped.then(|| receipt.limit.unwrap_or_default())
            }
            Err(error) if ends_the_run(&error) => return Err(error),
            Err(error) => Some(error.to_string()),
        };
        if let Some(why) = trouble.filter(|_| !self.muted) {
            tracing::warn!(nonce = %self.task.nonce(), "followers see no more of a task: {why}");
            self.muted = true;
        }
        Ok(())
    }

    fn seal(&mut self, report: &mut ProgressReport) -> Result<()> {
        let seal = self.task.intent().reply_seal().filter(|_| report.has_content());
        let Some(seal) = seal else { return Ok(()) };
        self.sealed += 1;
        seal.seal_report(report, self.sealed)
    }

    async fn deliver(&self, report: &ProgressReport) -> Result<ProgressReceipt> {
        let (Worker { client, socket, .. }, nonce) = (&self.worker, self.task.nonce());
        if let Some(socket) = socket {
            match socket.report(nonce, report).await {
                Err(error) if error.is_transient() => {}
                outcome => return outcome,
            }
        }
        let post = || async { client.running_account().await?.post_report(nonce, report).await };
        persist(Duration::MAX, post).await
    }
}

fn ends_the_run(error: &Error) -> bool {
    use ErrorCode::*;
    [AlreadyFinished, Canceled, Forbidden, LeaseLost, NotFound, OutOfOrder, Unauthorized]
        .into_iter()
        .any(|code| error.is_refusal(code))
}
