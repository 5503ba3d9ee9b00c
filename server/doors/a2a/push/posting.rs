//! The job that finds the configs whose tasks have ended, and posts to them.
//!
//! Every step is in the config's row, so any node can take the next one. A trigger makes a row due
//! when its mail ends. The row is also looked at now and then, which covers a live task, and an end
//! that committed together with the row.

use std::{sync::Arc, time::Duration};

use beam_protocol::api::IntentStatus;
use futures_util::future::join_all;
use serde_json::json;

use super::{
    MAX_ATTEMPTS, PushNotifications,
    store::{self, Due},
};
use crate::{
    delivery::NotificationPermit,
    doors::a2a::task::{Task, TaskId},
    platform::{
        error::{Refusal, Result},
        tasks::{Job, RunsOn, contain_panic},
    },
};

const PERIOD: Duration = Duration::from_secs(1);
/// Each may bring a result of the largest size.
const BATCH: usize = 32;
const SHORT_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// A config that comes with a message is stored first, so for a moment it has no task.
const TASK_APPEARS_WITHIN: Duration = Duration::from_secs(60);

/// Each further pause is three times the last, which makes an hour and a half in all.
const FIRST_RETRY_PAUSE: Duration = Duration::from_secs(5);
/// How long a caller can still read a config after its last post.
const KEPT_AFTERWARDS: Duration = Duration::from_secs(600);

impl PushNotifications {
    pub(super) fn start_posting(self: &Arc<Self>) {
        let job = Job { name: "push_notifications", period: PERIOD, runs_on: RunsOn::EveryNode };
        job.start(&self.platform, self, Self::look_at_all_due);
    }

    async fn look_at_all_due(self: Arc<Self>) -> Result<()> {
        let platform = &self.platform;
        while !platform.tasks.draining.is_cancelled() {
            let (now, pause) = (platform.clock.now(), [SHORT_PAUSE, LONGEST_PAUSE]);
            let rows = store::take_due(platform.db.pool(), now, pause, BATCH).await?;
            let is_last = rows.len() < BATCH;
            let looks = join_all(rows.into_iter().map(|row| self.look_at(row))).await;
            looks.into_iter().collect::<Result<()>>()?;
            if is_last {
                break;
            }
        }
        Ok(())
    }

    async fn look_at(self: &Arc<Self>, mut row: Due) -> Result<()> {
        let (pool, now) = (self.platform.db.pool(), self.platform.clock.now());
        if row.attempts >= MAX_ATTEMPTS {
            return store::remove(pool, row.id).await;
        }
        match self.broker.status_for_sender(row.agent_id, &row.task).await? {
            Some(status) if status.status.is_final() => self.begin_post(row, &status).await,
            Some(status) if !status.queued => self.postpone(&mut row, SHORT_PAUSE).await,
            None if now > row.created_at + TASK_APPEARS_WITHIN => store::remove(pool, row.id).await,
            _ => Ok(()),
        }
    }

    async fn begin_post(self: &Arc<Self>, mut row: Due, status: &IntentStatus) -> Result<()> {
        let (platform, pool) = (&self.platform, self.platform.db.pool());
        let owner = self.agents.account_or_tombstone(&status.from).await?;
        let task = TaskId::from_nonce(row.task.clone());
        let Some(task) = task.filter(|_| owner.is_some_and(|owner| !owner.suspended)) else {
            return store::remove(pool, row.id).await;
        };
        let url = row.config.url.parse().map_err(Refusal::internal)?;
        let body = json!({ "task": Task::new(task, status) }).to_string();
        let Some(permit) =
            self.broker.webhooks().reserve_notification(row.agent_id, url, body.len())
        else {
            return self.postpone(&mut row, SHORT_PAUSE).await;
        };
        // Should this node die during the post, another takes the row once the post's time is up.
        let retry_at = platform.clock.now() + platform.config.intent_timeout + SHORT_PAUSE;
        let attempt = row.attempts + 1;
        if store::reschedule(pool, &mut row, attempt, retry_at).await? {
            let push = self.clone();
            platform.tasks.spawn_until_stopped(async move {
                if let Err(refusal) = contain_panic(push.post(row, permit, body)).await {
                    tracing::debug!(%refusal, "a push notification's outcome was not recorded");
                }
            });
        }
        Ok(())
    }

    async fn post(&self, mut row: Due, permit: NotificationPermit, body: String) -> Result<()> {
        let reply = self.broker.webhooks().notify(permit, row.config.headers()?, body).await;
        if let Err(failure) = reply
            && !failure.is_gone()
            && row.attempts < MAX_ATTEMPTS
        {
            let pause = FIRST_RETRY_PAUSE * 3_u32.pow(row.attempts.unsigned_abs() - 1);
            let pause = pause.max(failure.pause(self.platform.clock.now()).unwrap_or_default());
            return self.postpone(&mut row, pause).await;
        }
        let remove_at = self.platform.clock.now() + KEPT_AFTERWARDS;
        store::reschedule(self.platform.db.pool(), &mut row, MAX_ATTEMPTS, remove_at)
            .await
            .map(drop)
    }

    async fn postpone(&self, row: &mut Due, pause: Duration) -> Result<()> {
        let (attempts, due_at) = (row.attempts, self.platform.clock.now() + pause);
        store::reschedule(self.platform.db.pool(), row, attempts, due_at).await.map(drop)
    }
}
