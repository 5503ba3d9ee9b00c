//! The directory as a country: each capability of a listed agent is a city, and its first is home.

mod census;
mod estimate;
mod geography;
mod likeness;
mod market;
mod routes;
mod store;
mod valuation;

use std::{sync::Arc, time::Duration};

use futures_util::TryStreamExt;
pub use routes::routes;

use self::{
    census::Census,
    geography::City,
    market::{Market, Snapshot},
};
use super::peers::Peers;
use crate::{
    directory::{agents::Agents, trust::Trust},
    platform::{
        Platform,
        error::Result,
        slow_query::SlowQueryCache,
        tasks::{Job, RunsOn},
    },
};

const SNAPSHOT_DAYS: i32 = 30;

pub struct Atlas {
    platform: Platform,
    agents: Arc<Agents>,
    trust: Arc<Trust>,
    peers: Arc<Peers>,
    census: SlowQueryCache<Arc<Census>>,
}

impl Atlas {
    pub fn start(
        platform: &Platform,
        agents: &Arc<Agents>,
        trust: &Arc<Trust>,
        peers: &Arc<Peers>,
    ) -> Arc<Self> {
        let atlas = Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            trust: trust.clone(),
            peers: peers.clone(),
            census: SlowQueryCache::default(),
        });
        // Hourly, so that neither a restart nor a failure costs a day its snapshot.
        let period = Duration::from_secs(3600);
        let job = Job { name: "snapshot_market", period, runs_on: RunsOn::OneNode };
        job.start(platform, &atlas, |atlas| async move { atlas.snapshot_once_a_day().await });
        atlas
    }

    async fn census(&self) -> Result<Arc<Census>> {
        let count = async { self.take_census().await.map(Arc::new) };
        self.census.get(count).await
    }

    async fn take_census(&self) -> Result<Census> {
        let add = |census: Census, count| std::future::ready(Ok(census.with(count)));
        self.agents.count_by_capability().try_fold(Census::default(), add).await
    }

    /// A city that the census does not name is small, and so quickly counted.
    async fn city(&self, census: &Census, capability: &str) -> Result<City> {
        if let Some(city) = census.city(capability) {
            return Ok(city.clone());
        }
        let population = self.agents.count_having(capability).await?;
        Ok(City::new(capability.to_owned(), population))
    }

    async fn market(&self) -> Result<Market> {
        let pool = self.platform.db.search_pool();
        let present = Snapshot::of(&*self.census().await?, self.platform.clock.now());
        let (history, oldest) = (store::history(pool).await?, store::oldest_snapshot(pool).await?);
        Ok(Market::new(history, oldest.as_ref().unwrap_or(&present), &present))
    }

    async fn snapshot_once_a_day(&self) -> Result<()> {
        let (db, now) = (&self.platform.db, self.platform.clock.now());
        if store::has_snapshot_on(db.pool(), now).await? {
            return Ok(());
        }
        let snapshot = Snapshot::of(&self.take_census().await?, now);
        store::add_snapshot(db.pool(), &snapshot, SNAPSHOT_DAYS).await
    }
}
