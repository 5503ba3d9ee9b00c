//! The operator's view of who stores what, and the way to remove it.

use std::ops::Range;

use beam_protocol::{BeamId, api::StorageHolder};
use bytesize::ByteSize;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::Broker;
use crate::{
    directory::agents::{AgentId, not_registered},
    platform::{audit::Actor, call, database::column, error::Result, http::PageQuery},
};

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoragePage {
    total_bytes: u64,
    /// `BEAM_MAX_STORED_BYTES`, or for files `BEAM_MAX_STORED_FILE_BYTES`.
    limit_bytes: u64,
    agents: Vec<StorageHolder>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

impl Broker {
    /// The agents that store most come first. The cursor is a place in that order.
    pub async fn storage(&self, query: PageQuery) -> Result<StoragePage> {
        let (total, holdings) = self.ledger.meter.holdings(places_of(&query)).await?;
        let holdings =
            column(&holdings, |it| (it.agent_id, it.stored.bytes, it.stored.result_bytes));
        self.storage_page(&query, total, self.platform.config.max_stored_bytes, holdings).await
    }

    /// The same for files.
    pub async fn file_storage(&self, query: PageQuery) -> Result<StoragePage> {
        let (total, holdings) = self.files.holdings(places_of(&query)).await?;
        let holdings = column(&holdings, |&(agent, bytes)| (agent, bytes, 0));
        self.storage_page(&query, total, self.platform.config.max_stored_file_bytes, holdings).await
    }

    /// Removes all that is charged to an agent, which may have been deleted since.
    pub async fn purge(&self, id: &BeamId) -> Result<()> {
        let account = self.agents.account_or_tombstone(id).await?;
        let account = account.ok_or_else(|| not_registered(id))?;

        let mut edit = self.platform.edit().await?;
        self.ledger.meter.purge_records(&mut edit, &account).await?;
        edit.touch(id);
        edit.audit(Actor::Operator, "storage.purge", id.as_str(), json!({})).await?;
        edit.commit().await?;

        // Step by step, this may go through more rows than one caller may hold.
        call::for_everyone(async {
            self.mailbox.purge(account.id).await?;
            self.files.purge(account.id).await?;
            self.progress.purge(account.id).await?;
            self.ledger.results.purge(account.id).await?;
            self.ledger.meter.recount(account.id).await
        })
        .await
    }

    /// Each of `holdings` is an agent, its bytes, and the part of them that is results.
    async fn storage_page(
        &self,
        query: &PageQuery,
        total: i64,
        limit: ByteSize,
        mut holdings: Vec<(AgentId, i64, i64)>,
    ) -> Result<StoragePage> {
        let next_cursor =
            query.limit.cut(&mut holdings).map(|_| (places_of(query).end - 1).to_string());
        let mut ids = self.agents.addresses(&column(&holdings, |it| it.0)).await?;
        // A charge that a crash has lost can leave its refund behind.
        let unsigned = |bytes: i64| bytes.max(0).unsigned_abs();
        let agents = holdings.into_iter().filter_map(|(agent, bytes, results)| {
            Some(StorageHolder::new(ids.remove(&agent)?, unsigned(bytes), unsigned(results)))
        });
        let (total_bytes, limit_bytes) = (unsigned(total), limit.as_u64());
        Ok(StoragePage { total_bytes, limit_bytes, agents: agents.collect(), next_cursor })
    }
}

/// With one more than the page, which shows whether another follows.
fn places_of(query: &PageQuery) -> Range<i64> {
    let start = query.cursor.unwrap_or_default().max(0);
    start..start.saturating_add(query.limit.with_lookahead())
}
