//! Finding agents: search by filters with a cursor, and browsing by page.

mod frequencies;
mod query;
mod store;
pub(super) mod terms;

pub(super) use frequencies::Frequencies;
pub use query::{BrowseQuery, Cursor, SearchQuery};
use serde::Serialize;
use utoipa::ToSchema;

use self::{
    query::{Sort, Tier},
    store::{Filter, Window},
};
use super::{AgentRecord, Agents, record::RecordRow};
use crate::platform::error::{Refusal, Result};

const BROWSE_PAGE_SIZE: u32 = 20;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentPage {
    pub agents: Vec<AgentRecord>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrowsePage {
    pub page: u32,
    pub page_size: u32,
    pub total: i64,
    pub agents: Vec<AgentRecord>,
}

impl Agents {
    pub async fn search(&self, query: SearchQuery) -> Result<AgentPage> {
        if query.cursor.as_ref().is_some_and(|cursor| cursor.sort() != query.sort) {
            return Err(Refusal::invalid("this cursor is from a search with another `sort`"));
        }
        let filter = Filter {
            terms: query.q.map(|words| words.0).unwrap_or_default(),
            org: query.org,
            capabilities: query.capabilities.0,
            // Less a hair, as 0.45 * 1000 may come out just over 450.
            min_trust: query.min_trust_score.map(|min| (min.0 * 1000.0 - 1e-6).ceil() as i16),
            online: query.online.map(|online| (online.0, self.connections.list())),
            reachable: query.reachable.map(|it| (it.0, self.connections.list_with_polls())),
            verified: Vec::new(),
        };
        let limit = query.limit.with_lookahead();
        let mut rows = self
            .find(&filter, Window { sort: query.sort, after: query.cursor, skip: 0, limit })
            .await?;
        let last = query.limit.fitting(&rows, RecordRow::bytes).cut(&mut rows);
        let next_cursor = last.map(|row| Cursor::after(row, query.sort).to_string());
        Ok(AgentPage {
            agents: rows.into_iter().map(|row| self.present(row)).collect(),
            next_cursor,
        })
    }

    pub async fn browse(&self, query: BrowseQuery) -> Result<BrowsePage> {
        let verified_only = query.verified_only.0.then_some(true);
        let by_tier: &[bool] = match query.tier {
            None => &[],
            Some(Tier::Basic) => &[false],
            Some(Tier::Verified) => &[true],
            Some(Tier::Business | Tier::Enterprise) => &[true, false],
        };
        let verified = by_tier.iter().copied().chain(verified_only).collect();
        let filter = Filter { capabilities: query.capability.0, verified, ..Filter::default() };
        let page = query.page.map_or(1, u32::from);
        let total = store::count(self.platform.db.search_pool(), &filter).await?;
        let limit = i64::from(BROWSE_PAGE_SIZE);
        let rows = self
            .find(
                &filter,
                Window { sort: Sort::Trust, after: None, skip: i64::from(page - 1) * limit, limit },
            )
            .await?;
        let agents = rows.into_iter().map(|row| self.present(row)).collect();
        Ok(BrowsePage { page, page_size: BROWSE_PAGE_SIZE, total, agents })
    }

    async fn find(&self, filter: &Filter, window: Window) -> Result<Vec<RecordRow>> {
        let walk_length = self.frequencies.read().walk_length(filter, window.skip + window.limit);
        store::find(self.platform.db.search_pool(), filter, &window, walk_length).await
    }

    pub(super) async fn reload_frequencies(&self) -> Result<()> {
        let frequencies = store::frequencies(self.platform.db.search_pool()).await?;
        *self.frequencies.write() = frequencies;
        Ok(())
    }
}
