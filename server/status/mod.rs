//! What the directory says about itself.

mod routes;

use std::sync::Arc;

pub use routes::{outage_proof_routes, routes};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    agents::{self, Presence},
    platform::{Platform, costly::Costly, error::Result},
    trust::Trust,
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
    presence: Arc<dyn Presence>,
    /// All agents and the verified ones.
    counted: Costly<(i64, i64)>,
}

impl Status {
    pub fn new(platform: &Platform, trust: &Arc<Trust>, presence: Arc<dyn Presence>) -> Arc<Self> {
        let (platform, trust) = (platform.clone(), trust.clone());
        Arc::new(Self { platform, trust, presence, counted: Costly::default() })
    }

    pub async fn stats(&self) -> Result<Stats> {
        let count = agents::store::count_all(self.platform.db.search_pool());
        let (total_agents, verified_agents) = self.counted.get(count).await?;
        Ok(Stats {
            total_agents,
            verified_agents,
            intents_processed: self.trust.intents_processed().await?,
            connected_agents: self.presence.connected_count(),
            version: env!("CARGO_PKG_VERSION"),
        })
    }
}
