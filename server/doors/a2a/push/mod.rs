//! Push notifications: a task, posted to its caller's URLs once it has ended.

mod config;
mod posting;
mod store;

use std::sync::Arc;

pub use config::{ConfigName, NewConfig, PushConfig};

use super::task::TaskId;
use crate::{
    delivery::Broker,
    directory::{
        agents::Agents,
        auth::{Caller, lock_for_delivery},
    },
    platform::{
        Platform,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

const MAX_PER_TASK: i64 = 10;
const MAX_OPEN_PER_AGENT: i64 = 1000;
/// A config whose post was accepted counts as having had all of its attempts.
const MAX_ATTEMPTS: i32 = 8;

/// Its methods trust that the task is the caller's.
pub struct PushNotifications {
    platform: Platform,
    agents: Arc<Agents>,
    broker: Arc<Broker>,
}

impl PushNotifications {
    pub fn start(platform: &Platform, agents: &Arc<Agents>, broker: &Arc<Broker>) -> Arc<Self> {
        broker.meter().purge_with(store::PURGE);
        let (agents, broker) = (agents.clone(), broker.clone());
        let push = Arc::new(Self { platform: platform.clone(), agents, broker });
        push.start_posting();
        push
    }

    pub(super) async fn set(
        &self,
        caller: &Caller,
        task: &TaskId,
        config: NewConfig,
    ) -> Result<PushConfig> {
        caller.account.check_not_suspended()?;
        self.broker.webhooks().check_url(config.url()).await?;
        let (config, meter) = (config.check()?, self.broker.meter());
        meter.check_room_for(caller.account.id, config.bytes())?;

        let mut edit = self.platform.edit().await?;
        let owner = lock_for_delivery(&mut edit, caller.id(), caller.proof()).await?.id;
        let counts = store::save(&mut edit, owner, task, &config).await?;
        if counts.for_task > MAX_PER_TASK {
            return Err(Refusal::invalid(format_args!(
                "a task may have {MAX_PER_TASK} push notification configs: delete one"
            )));
        } else if counts.open > MAX_OPEN_PER_AGENT {
            return Err(ErrorCode::StorageFull.because(format!(
                "an agent may have {MAX_OPEN_PER_AGENT} push notification configs that wait: \
                 delete some, or let their tasks end"
            )));
        }
        edit.commit().await?;
        meter.anticipate(owner, config.bytes());
        Ok(config)
    }

    pub(super) async fn of_task(&self, task: &TaskId) -> Result<Vec<PushConfig>> {
        store::of_task(self.platform.db.pool(), task).await
    }

    pub(super) async fn remove(&self, task: &TaskId, name: &str) -> Result<()> {
        store::remove_named(self.platform.db.pool(), task, name).await
    }
}
