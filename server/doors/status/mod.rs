//! What the directory says about itself.

mod routes;

use std::sync::Arc;

use beam_protocol::api::Stats;
pub use routes::{outage_proof_routes, routes};

use crate::{
    directory::{agents::Agents, trust::Trust},
    platform::{Platform, error::Result, slow_query::SlowQueryCache},
};

pub struct Status {
    platform: Platform,
    trust: Arc<Trust>,
    agents: Arc<Agents>,
    /// All agents and the verified ones.
    counted: SlowQueryCache<(i64, i64)>,
    reachable: SlowQueryCache<i64>,
}

impl Status {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, trust: &Arc<Trust>) -> Arc<Self> {
        let (platform, agents, trust) = (platform.clone(), agents.clone(), trust.clone());
        let (counted, reachable) = Default::default();
        Arc::new(Self { platform, trust, agents, counted, reachable })
    }

    pub async fn stats(&self) -> Result<Stats> {
        let (total_agents, verified_agents) = self.counted.get(self.agents.count_all()).await?;
        let mut stats = Stats::default();
        stats.total_agents = total_agents.unsigned_abs();
        stats.verified_agents = verified_agents.unsigned_abs();
        stats.intents_processed = self.trust.intents_processed().await?.unsigned_abs();
        stats.connected_agents = self.agents.connections().count() as u64;
        stats.reachable_agents =
            self.reachable.get(self.agents.count_reachable()).await?.unsigned_abs();
        stats.version = env!("CARGO_PKG_VERSION").to_owned();
        Ok(stats)
    }
}
