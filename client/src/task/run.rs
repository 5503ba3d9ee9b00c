//! One run of a handler, from its start to its result.

use std::time::Duration;

use beam_protocol::api::{ErrorCode, ProgressReport};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Task,
    reporter::{FIRST_RENEWAL, Reporter},
};
use crate::{
    Client, Error, Handlers, Intent, Result, SignedResult,
    handlers::Kind,
    retry::{PATIENCE, persist},
    socket::Reports,
};

/// An agent that runs handlers, and its ways to the directory.
#[derive(Debug, Clone)]
pub(crate) struct Worker {
    pub client: Client,
    /// Reports go over HTTP when this is absent or down.
    pub socket: Option<Reports>,
    pub lease: Duration,
}

/// A run that has reached its end.
pub(crate) struct Performed {
    pub result: SignedResult,
    /// While a lease holds, the directory would not ask again for a result that got lost.
    pub holds_lease: bool,
}

impl Worker {
    /// Runs the handler for `intent`, which has `waited` for its turn. An error says why it was
    /// stopped, and no result is due.
    pub async fn perform(
        &self,
        handlers: &Handlers,
        intent: Intent,
        waited: Duration,
    ) -> Result<Performed> {
        let (nonce, seal) = (intent.nonce().clone(), intent.reply_seal().cloned());
        let sign = |outcome| self.client.sign_answer(&nonce, outcome, seal.as_ref());
        let Some(Kind::Task(handler)) = handlers.find(&intent) else {
            return Ok(Performed {
                result: sign(handlers.handle(intent).await),
                holds_lease: false,
            });
        };
        let task = Task::new(intent, Some(self.client.clone()));
        let mut reporter = Reporter::new(self.clone(), task.clone());
        if waited >= FIRST_RENEWAL {
            // Meanwhile the task may have ended, or gone to another of the pool.
            reporter.claim().await?;
        }
        // Spawned, so that the lease outlives a handler that blocks its thread.
        let reporter = AbortOnDropHandle::new(tokio::spawn(reporter.run()));
        let reporting = async { reporter.await.map_err(Error::unexpected)? };
        let answering = async {
            let outcome = task.answer_with(handler).await;
            task.0.output.close();
            Ok(outcome)
        };
        let (holds_lease, outcome) = tokio::try_join!(reporting, answering)?;
        Ok(Performed { result: sign(outcome), holds_lease })
    }

    /// Posts `result` until the directory has it, or has another ending for the task.
    pub async fn post_result(&self, result: &SignedResult) -> Result<()> {
        let post = || async { self.client.running_account().await?.answer(result).await };
        match persist(PATIENCE, post).await {
            Err(error) if error.is_refusal(ErrorCode::AlreadyFinished) => Ok(()),
            outcome => outcome,
        }
    }
}

impl Client {
    /// Answers an intent from an [inbox](crate::Account::inbox) or a
    /// [webhook](Self::read_webhook) as a [`Connection`](crate::Connection) would, with the
    /// reports and the result going over HTTP. A task that is cancelled or has gone to another
    /// worker is stopped at its next report, whose refusal is returned.
    pub async fn work_on(&self, handlers: &Handlers, intent: Intent) -> Result<()> {
        let lease = ProgressReport::DEFAULT_LEASE;
        let worker = Worker { client: self.clone(), socket: None, lease };
        let performed = worker.perform(handlers, intent, Duration::ZERO).await?;
        worker.post_result(&performed.result).await
    }
}
