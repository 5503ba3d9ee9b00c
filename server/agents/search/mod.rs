//! Finding agents: search by filters with a cursor, and browsing by page.

mod query;
mod store;
pub(super) mod terms;

pub use query::{BrowseQuery, SearchQuery};
use serde::Serialize;
use utoipa::ToSchema;

use self::{
    query::{Cursor, Tier},
    store::Filter,
};
use super::{AgentRecord, Agents};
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
            online: query.online.map(|online| (online.0, self.presence.connected_agents())),
            verified: Vec::new(),
        };
        let (pool, fetch) = (self.platform.db.search_pool(), query.limit.with_lookahead());
        let mut rows = store::after(pool, &filter, query.sort, query.cursor, fetch).await?;
        let last = query.limit.cut(&mut rows);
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
        let (pool, size) = (self.platform.db.search_pool(), i64::from(BROWSE_PAGE_SIZE));
        let total = store::count(pool, &filter).await?;
        let rows = store::at_offset(pool, &filter, i64::from(page - 1) * size, size).await?;
        let agents = rows.into_iter().map(|row| self.present(row)).collect();
        Ok(BrowsePage { page, page_size: BROWSE_PAGE_SIZE, total, agents })
    }
}
