//! Finding agents: by filters or by need with a cursor, and browsing by page.
//!
//! An index in this node's memory says which agents are found. Their records come from Postgres,
//! which has the last word on whether each is still listed.

mod embedder;
mod engine;
mod query;
mod records;
mod store;

use std::{array, sync::Arc};

use beam_protocol::api::{ListedCounts, RankedBy};
use beam_search::{Filter, Group, Hit, Need, Order, Position};
pub use embedder::NEED_PATIENCE;
pub(super) use engine::Engine;
pub use query::{BrowseQuery, Cursor, SearchQuery};
use serde::Serialize;
use utoipa::ToSchema;

use self::{
    query::{Sort, Tier},
    records::Rows,
};
use super::{AgentId, AgentRecord, Agents, Viewer};
use crate::platform::{
    call,
    database::column,
    error::{Refusal, Result},
    http::Limit,
};

const BROWSE_PAGE_SIZE: u32 = 20;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentPage {
    pub agents: Vec<AgentRecord>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
    /// Only in a search by `need`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranked_by: Option<RankedBy>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrowsePage {
    pub page: u32,
    pub page_size: u32,
    pub total: usize,
    pub agents: Vec<AgentRecord>,
}

impl Agents {
    pub async fn search(&self, viewer: &Viewer, query: SearchQuery) -> Result<AgentPage> {
        let (filter, limit) = (self.filter_of(viewer, &query), query.limit);
        let Some(need) = query.need.filter(|need| !need.as_str().trim().is_empty()) else {
            return self
                .search_in_order(
                    viewer,
                    filter,
                    query.sort.unwrap_or_default(),
                    query.cursor,
                    limit,
                )
                .await;
        };
        if query.sort.is_some() {
            return Err(Refusal::invalid("a `need` sorts by relevance: leave `sort` out"));
        }
        let start = match query.cursor {
            None => 0,
            Some(Cursor::AtPlace(place)) => place as usize,
            Some(_) => return Err(Refusal::invalid("this cursor is from a search without `need`")),
        };
        let meaning = self.engine.meaning_of(need.as_str()).await;
        let need = Need { text: need.into_string(), is_partial: query.partial.0, meaning };
        let places = start..start + limit.get() + 1;
        let ranking = self.engine.read(move |index| index.rank(&need, &filter, places)).await?;
        let next = |shown: &[Hit]| Some(Cursor::AtPlace((start + shown.len()).try_into().ok()?));
        let page = self.page_of(viewer, ranking.hits, limit, next).await?;
        let ranked_by = if ranking.used_meaning { RankedBy::Meaning } else { RankedBy::Words };
        Ok(AgentPage { ranked_by: Some(ranked_by), ..page })
    }

    /// How many agents a search by `viewer` can find.
    pub async fn count_listed(&self, viewer: &Viewer) -> Result<ListedCounts> {
        let [all, mut verified, mut reachable] = array::from_fn(|_| all_seen_by(viewer));
        verified.verified = Some(true);
        reachable.groups = vec![self.reachable_group(true)];
        let filters = [all, verified, reachable];
        let look = self.engine.read(move |index| filters.map(|it| index.count(&it) as u64));
        let mut counts = ListedCounts::default();
        [counts.agents, counts.verified, counts.reachable] = look.await?;
        Ok(counts)
    }

    pub async fn browse(&self, viewer: &Viewer, query: BrowseQuery) -> Result<BrowsePage> {
        let (page, size) = (query.page.map_or(1, u32::from), BROWSE_PAGE_SIZE as usize);
        let mut found =
            BrowsePage { page, page_size: BROWSE_PAGE_SIZE, total: 0, agents: Vec::new() };
        let mut filter = all_seen_by(viewer);
        filter.capabilities = query.capability.0;
        filter.verified = match (query.tier, query.verified_only.0) {
            (None, false) => None,
            (Some(Tier::Basic), false) => Some(false),
            (None, true) | (Some(Tier::Verified), _) => Some(true),
            (Some(Tier::Basic | Tier::Business | Tier::Enterprise), _) => return Ok(found),
        };
        let places = (page as usize - 1) * size..page as usize * size;
        let look = self.engine.read(move |index| {
            (index.count(&filter), index.page(&filter, Order::Trust, None, places))
        });
        let (total, hits) = look.await?;
        let rows = self.rows_of(viewer, &hits).await?;
        (found.total, found.agents) = (total, self.records_of(&hits, rows));
        Ok(found)
    }

    async fn search_in_order(
        &self,
        viewer: &Viewer,
        filter: Filter,
        sort: Sort,
        cursor: Option<Cursor>,
        limit: Limit,
    ) -> Result<AgentPage> {
        let after = match (cursor, sort) {
            (None, _) => None,
            (Some(Cursor::After(Some(trust), id)), Sort::Trust) => Some(Position { trust, id }),
            (Some(Cursor::After(None, id)), Sort::Id) => Some(Position { trust: 0, id }),
            _ => {
                return Err(Refusal::invalid(
                    "this cursor is from a search with another `sort`, or a `need`",
                ));
            }
        };
        let order = if sort == Sort::Trust { Order::Trust } else { Order::Id };
        let look = self
            .engine
            .read(move |index| index.page(&filter, order, after.as_ref(), 0..limit.get() + 1));
        let next = |shown: &[Hit]| {
            shown.last().map(|last| {
                Cursor::After((sort == Sort::Trust).then_some(last.trust), last.id.clone())
            })
        };
        self.page_of(viewer, look.await?, limit, next).await
    }

    fn filter_of(&self, viewer: &Viewer, query: &SearchQuery) -> Filter {
        let mut filter = all_seen_by(viewer);
        filter.text = query.q.as_ref().map(|words| words.0.clone()).unwrap_or_default();
        filter.org = query.org.as_ref().map(|org| org.as_str().to_owned());
        filter.capabilities.clone_from(&query.capabilities.0);
        // Less a hair, as 0.45 * 1000 may come out just over 450.
        filter.min_trust =
            query.min_trust_score.map_or(0, |min| (min.0 * 1000.0 - 1e-6).ceil() as u16);
        let online = query.online.map(|wanted| Group {
            members: self.connections.list(),
            with_webhooks: false,
            is_wanted: wanted.0,
        });
        let reachable = query.reachable.map(|wanted| self.reachable_group(wanted.0));
        filter.groups = online.into_iter().chain(reachable).collect();
        filter
    }

    fn reachable_group(&self, is_wanted: bool) -> Group {
        Group { members: self.connections.list_with_polls(), with_webhooks: true, is_wanted }
    }

    /// `hits` has one more than `limit` if another page follows, which `next` then makes the cursor for.
    async fn page_of(
        &self,
        viewer: &Viewer,
        mut hits: Vec<Hit>,
        limit: Limit,
        next: impl FnOnce(&[Hit]) -> Option<Cursor>,
    ) -> Result<AgentPage> {
        let rows = self.rows_of(viewer, &hits[..hits.len().min(limit.get())]).await?;
        let bytes = |hit: &Hit| rows.get(&hit.key).map_or(0, |row| row.bytes());
        let has_more = limit.fitting(&hits, bytes).cut(&mut hits).is_some();
        let next_cursor = next(&hits).filter(|_| has_more).map(|cursor| cursor.to_string());
        Ok(AgentPage { agents: self.records_of(&hits, rows), next_cursor, ranked_by: None })
    }

    /// From the cache of lookups, and the rest from one query. Only listed agents have one.
    async fn rows_of(&self, viewer: &Viewer, hits: &[Hit]) -> Result<Rows> {
        call::check_share()?;
        let (mut rows, mut missing) = (Rows::new(), Vec::new());
        for hit in hits {
            match self.records.get_or_place(&hit.id) {
                Ok(row) => rows.extend(row.map(|row| (hit.key, row))),
                Err(put) => missing.push((hit.key, put)),
            }
        }
        let keys = column(&missing, |(key, _)| AgentId(*key));
        rows.extend(self.engine.records.of(keys).await?);
        for (key, put) in missing {
            if let Some(row) = rows.get(&key) {
                put(Some(row.clone()));
            }
        }
        rows.retain(|_, row| row.is_listed_for(viewer));
        call::hold(2 * rows.values().map(|row| row.bytes()).sum::<usize>()).map(|()| rows)
    }

    fn records_of(&self, hits: &[Hit], mut rows: Rows) -> Vec<AgentRecord> {
        let record = |hit: &Hit| {
            let row = Arc::unwrap_or_clone(rows.remove(&hit.key)?);
            Some(AgentRecord { relevance: hit.relevance, ..self.present(row) })
        };
        hits.iter().filter_map(record).collect()
    }
}

fn all_seen_by(viewer: &Viewer) -> Filter {
    let mut filter = Filter::default();
    filter.sight = viewer.sight();
    filter
}
