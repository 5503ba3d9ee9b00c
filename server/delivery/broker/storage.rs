//! The operator's view of who stores what, and the way to remove it.

use beam_protocol::{BeamId, api::StorageHolder};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::Broker;
use crate::{
    directory::agents::not_registered,
    platform::{audit::Actor, call, database::column, error::Result, http::PageQuery},
};

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoragePage {
    total_bytes: u64,
    /// `BEAM_MAX_STORED_BYTES`.
    limit_bytes: u64,
    agents: Vec<StorageHolder>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

impl Broker {
    /// The agents that store most come first. The cursor is a place in that order.
    pub async fn storage(&self, query: PageQuery) -> Result<StoragePage> {
        let start = query.cursor.unwrap_or_default().max(0);
        let places = start..start.saturating_add(query.limit.with_lookahead());
        let (total, mut holdings) = self.ledger.meter.holdings(places.clone()).await?;
        let next_cursor = query.limit.cut(&mut holdings).map(|_| (places.end - 1).to_string());

        let mut ids = self.agents.addresses(&column(&holdings, |it| it.agent_id)).await?;
        // A charge that a crash has lost can leave its refund behind.
        let unsigned = |bytes: i64| bytes.max(0).unsigned_abs();
        let agents = holdings.iter().filter_map(|it| {
            let (bytes, results) = (unsigned(it.stored.bytes), unsigned(it.stored.result_bytes));
            Some(StorageHolder::new(ids.remove(&it.agent_id)?, bytes, results))
        });
        Ok(StoragePage {
            total_bytes: unsigned(total),
            limit_bytes: self.platform.config.max_stored_bytes.as_u64(),
            agents: agents.collect(),
            next_cursor,
        })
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
            self.ledger.results.purge(account.id).await?;
            self.ledger.meter.recount(account.id).await
        })
        .await
    }
}
