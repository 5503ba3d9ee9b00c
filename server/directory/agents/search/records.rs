//! The records of the agents that searches have found. Searches that run at once share a query.

use std::{collections::HashMap, sync::Arc};

use crate::{
    directory::agents::{AgentId, record::RecordRow, store::listed_records},
    platform::{
        Platform,
        batch::{Batch, Batcher},
        database::{Pool, column},
        error::Result,
    },
};

/// By the key of each hit.
pub type Rows = HashMap<i64, Arc<RecordRow>>;

/// Several queries at once, or Postgres and the node would take turns to wait for each other.
pub struct Records(Vec<Batcher<FetchRecords>>);

impl Records {
    /// It takes a quarter of delivery's connections at most. Those for searches may plan a scan.
    pub fn start(platform: &Platform) -> Self {
        let start = |_| Batcher::start(platform, FetchRecords(platform.db.pool().clone()));
        Self((0..(platform.config.database_connections / 4).max(1)).map(start).collect())
    }

    /// Leaves out the agents that are no longer listed.
    pub async fn of(&self, agents: Vec<AgentId>) -> Result<Rows> {
        let Some(first) = agents.first() else { return Ok(Rows::new()) };
        // Searches with the same hits meet in one query, which fetches each row once.
        self.0[first.0.unsigned_abs() as usize % self.0.len()].call(agents).await
    }
}

struct FetchRecords(Pool);

impl Batch for FetchRecords {
    type Request = Vec<AgentId>;
    type Reply = Rows;

    const NAME: &'static str = "search_records";
    const IS_VITAL: bool = false;

    /// As if each profile were as long as it may be.
    fn bytes(agents: &Vec<AgentId>) -> usize {
        agents.len() * 20 * 1024
    }

    async fn serve(&mut self, requests: &[Vec<AgentId>]) -> Result<Vec<Rows>> {
        let rows = listed_records(&self.0, &requests.concat()).await?;
        let rows: Rows = rows.into_iter().map(|row| (row.id.0, Arc::new(row.record))).collect();
        let row = |agent: &AgentId| Some((agent.0, rows.get(&agent.0)?.clone()));
        Ok(column(requests, |agents| agents.iter().filter_map(row).collect()))
    }
}
