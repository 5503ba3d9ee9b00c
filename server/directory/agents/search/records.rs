//! The records of the agents that searches have found. Searches that run at once share a query.

use std::{collections::HashMap, sync::Arc};

use crate::{
    directory::agents::{AgentId, record::RecordRow, store::listed_records},
    platform::{
        batch::Batch,
        database::{Pool, column},
        error::Result,
    },
};

/// By the key of each hit.
pub type Rows = HashMap<i64, Arc<RecordRow>>;

/// Leaves out the agents that are no longer listed.
pub struct FetchRecords(pub Pool);

impl Batch for FetchRecords {
    type Request = Vec<AgentId>;
    type Reply = Rows;

    const NAME: &'static str = "search_records";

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
