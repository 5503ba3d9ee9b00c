//! Background work, and the stages of a shutdown.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Platform,
    error::{Refusal, Result},
};

/// A shutdown passes through the first four tokens in the order of the fields.
#[derive(Default)]
pub struct Tasks {
    /// No new intents or sockets are taken; results still are.
    pub draining: CancellationToken,
    /// Intents that are still unanswered fail.
    pub abandoning: CancellationToken,
    /// The listener and the sockets close.
    pub closing: CancellationToken,
    /// Writers and jobs end.
    pub stopped: CancellationToken,
    /// Connections, which a shutdown waits for after `closing`.
    pub connections: TaskTracker,
    /// A task that the node cannot do without has panicked.
    pub failed: CancellationToken,
}

impl Tasks {
    /// Runs `work` in the background. It is dropped wherever it is when the server has stopped.
    pub fn spawn_until_stopped(&self, work: impl Future<Output = ()> + Send + 'static) {
        // Boxed first, since each wrapper would hold another copy of it.
        let work = Box::pin(work);
        tokio::spawn(self.stopped.clone().run_until_cancelled_owned(self.essential(work)));
    }

    /// Has the node fail if `work` panics, since nothing would do that work any more.
    pub fn essential<F: Future<Output = ()>>(&self, work: F) -> impl Future<Output = ()> + use<F> {
        let failed = self.failed.clone();
        AssertUnwindSafe(work).catch_unwind().map(move |outcome| {
            if outcome.is_err() {
                tracing::error!("a background task panicked, and this node cannot go on");
                failed.cancel();
            }
        })
    }
}

/// For one round of a lasting task: a panic fails that round, and the task goes on.
pub async fn contain_panic<T>(round: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = AssertUnwindSafe(round).catch_unwind().await;
    outcome.unwrap_or_else(|_| Err(Refusal::internal("background work panicked")))
}

/// Where a periodic job runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunsOn {
    EveryNode,
    /// Whichever node claims the period first.
    OneNode,
}

/// Work that repeats. One that fails is logged and runs again in its next period.
pub struct Job {
    pub name: &'static str,
    pub period: Duration,
    pub runs_on: RunsOn,
}

impl Job {
    pub fn start<S, F>(
        self,
        platform: &Platform,
        service: &Arc<S>,
        work: impl Fn(Arc<S>) -> F + Send + Sync + 'static,
    ) where
        S: Send + Sync + 'static,
        F: Future<Output = Result<()>> + Send,
    {
        let (platform, service) = (platform.clone(), service.clone());
        // Not a label named `job`, which Prometheus gives to every series itself.
        let failures = metrics::counter!("beam_job_failures_total", "task" => self.name);
        platform.clone().tasks.spawn_until_stopped(async move {
            loop {
                let started = platform.clock.instant();
                let run = platform.db.cancel_on_outage(async {
                    if self.runs_on == RunsOn::EveryNode || self.claim(&platform).await? {
                        work(service.clone()).await?;
                        metrics::counter!("beam_job_runs_total", "task" => self.name).increment(1);
                    }
                    Ok(())
                });
                if let Err(refusal) = contain_panic(run).await {
                    failures.increment(1);
                    tracing::debug!(job = self.name, %refusal, "a background job failed");
                }
                platform.clock.sleep_until(started + self.period).await;
            }
        });
    }

    async fn claim(&self, platform: &Platform) -> Result<bool> {
        // A little short of the period, or the node that ran it last would just miss its turn.
        // A time beyond the next run was written by a clock that has since been set back.
        let now = platform.clock.now();
        let claimed = sqlx::query(
            "INSERT INTO jobs VALUES ($1, $3) ON CONFLICT (name) DO UPDATE SET next_run_at = $3
             WHERE jobs.next_run_at <= $2 OR jobs.next_run_at > $4",
        )
        .bind(self.name)
        .bind(now)
        .bind(now + self.period.mul_f32(0.95))
        .bind(now + self.period * 2)
        .execute(platform.db.pool())
        .await?;
        Ok(claimed.rows_affected() > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::error::ErrorCode;

    #[tokio::test]
    async fn only_a_panic_that_nothing_contains_fails_the_node() {
        let tasks = Tasks::default();
        let contained = async {
            let outcome = contain_panic::<()>(async { panic!("one round") }).await;
            assert_eq!(outcome.unwrap_err().code, ErrorCode::Internal);
        };
        tasks.essential(contained).await;
        assert!(!tasks.failed.is_cancelled());

        tasks.essential(async { panic!("the task itself") }).await;
        assert!(tasks.failed.is_cancelled());
    }
}
