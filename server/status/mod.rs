//! What the directory says about itself.

mod routes;

use std::{sync::Arc, time::Duration};

pub use routes::{outage_proof_routes, routes};
use serde::Serialize;
use tokio::{sync::Mutex, time::Instant};
use utoipa::ToSchema;

use crate::{
    agents::{self, Presence},
    platform::{Platform, error::Result},
    trust::Trust,
};

/// Counting agents reads their whole table. A count is reused for this many times as long as it
/// took, which keeps a small directory exact and a large one from spending its time counting.
const COUNT_REUSE: u32 = 20;
const TOO_QUICK_TO_REUSE: Duration = Duration::from_millis(50);

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub total_agents: i64,
    pub verified_agents: i64,
    pub intents_processed: i64,
    pub connected_agents: usize,
    pub version: &'static str,
}

pub struct Status {
    platform: Platform,
    trust: Arc<Trust>,
    presence: Arc<dyn Presence>,
    /// All agents and the verified ones, with the time until which that will do.
    counted: Mutex<Option<((i64, i64), Instant)>>,
}

impl Status {
    pub fn new(platform: &Platform, trust: &Arc<Trust>, presence: Arc<dyn Presence>) -> Arc<Self> {
        let (platform, trust) = (platform.clone(), trust.clone());
        Arc::new(Self { platform, trust, presence, counted: Mutex::default() })
    }

    pub async fn stats(&self) -> Result<Stats> {
        let (total_agents, verified_agents) = self.count_agents().await?;
        Ok(Stats {
            total_agents,
            verified_agents,
            intents_processed: self.trust.intents_processed().await?,
            connected_agents: self.presence.connected_count(),
            version: env!("CARGO_PKG_VERSION"),
        })
    }

    async fn count_agents(&self) -> Result<(i64, i64)> {
        let mut counted = self.counted.lock().await;
        let started = Instant::now();
        if let Some((counts, _)) = counted.filter(|(_, good_until)| *good_until > started) {
            return Ok(counts);
        }
        let counts = agents::store::count_all(self.platform.db.search_pool()).await?;
        let took = started.elapsed();
        *counted = (took > TOO_QUICK_TO_REUSE).then(|| (counts, started + took * COUNT_REUSE));
        Ok(counts)
    }
}
