//! What the directory says about itself.

mod routes;

use std::sync::Arc;

pub use routes::{outage_proof_routes, routes};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    directory::{agents::Agents, trust::Trust},
    platform::{Platform, error::Result, slow_query::SlowQueryCache},
};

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
    agents: Arc<Agents>,
    /// All agents and the verified ones.
    counted: SlowQueryCache<(i64, i64)>,
}

impl Status {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, trust: &Arc<Trust>) -> Arc<Self> {
        let (platform, agents, trust) = (platform.clone(), agents.clone(), trust.clone());
        Arc::new(Self { platform, trust, agents, counted: SlowQueryCache::default() })
    }

    pub async fn stats(&self) -> Result<Stats> {
        let (total_agents, verified_agents) = self.counted.get(self.agents.count_all()).await?;
        Ok(Stats {
            total_agents,
            verified_agents,
            intents_processed: self.trust.intents_processed().await?,
            connected_agents: self.agents.connections().count(),
            version: env!("CARGO_PKG_VERSION"),
        })
    }
}
