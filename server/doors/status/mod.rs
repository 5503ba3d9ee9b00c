//! What the directory says about itself.

mod routes;

use std::{collections::HashMap, sync::Arc};

use beam_protocol::api::Stats;
pub use routes::{outage_proof_routes, routes};

use crate::{
    directory::{
        agents::{Agents, Headcount, Viewer},
        trust::Trust,
    },
    platform::{Platform, error::Result, slow_query::SlowQueryCache},
};

pub struct Status {
    platform: Platform,
    trust: Arc<Trust>,
    agents: Arc<Agents>,
    /// All agents and the verified ones.
    counted: SlowQueryCache<(i64, i64)>,
    reachable: SlowQueryCache<i64>,
    private: SlowQueryCache<Arc<HashMap<String, Headcount>>>,
}

impl Status {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, trust: &Arc<Trust>) -> Arc<Self> {
        let (platform, agents, trust) = (platform.clone(), agents.clone(), trust.clone());
        let (counted, reachable, private) = Default::default();
        Arc::new(Self { platform, trust, agents, counted, reachable, private })
    }

    /// Leaves out the private agents that `viewer` may not see.
    pub async fn stats(&self, viewer: &Viewer) -> Result<Stats> {
        let (total_agents, verified_agents) = self.counted.get(self.agents.count_all()).await?;
        let mut stats = Stats::default();
        stats.total_agents = total_agents.unsigned_abs();
        stats.verified_agents = verified_agents.unsigned_abs();
        stats.intents_processed = self.trust.intents_processed().await?.unsigned_abs();
        stats.connected_agents = self.agents.connections().count() as u64;
        stats.reachable_agents =
            self.reachable.get(self.agents.count_reachable()).await?.unsigned_abs();
        stats.listed = self.agents.count_listed(viewer).await?;
        let private =
            self.private.get(async { self.agents.count_private().await.map(Arc::new) }).await?;
        // The counts are of different moments, so a part can be more than its whole.
        for (_, hidden) in private.iter().filter(|(org, _)| !viewer.sees_into(Some(org))) {
            stats.total_agents = stats.total_agents.saturating_sub(hidden.total);
            stats.verified_agents = stats.verified_agents.saturating_sub(hidden.verified);
            stats.connected_agents = stats.connected_agents.saturating_sub(hidden.connected);
            stats.reachable_agents = stats.reachable_agents.saturating_sub(hidden.reachable);
        }
        stats.version = env!("CARGO_PKG_VERSION").to_owned();
        Ok(stats)
    }
}
