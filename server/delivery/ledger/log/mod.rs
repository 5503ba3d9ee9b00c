//! Reading the log of calls: accepted intents and refused ones, the newest first.
//!
//! The log has indexes only by nonce, sender and recipient, since every intent pays for each. Other
//! filters are met by a walk along the narrowest of those, which stops after a while and says where
//! to go on.

mod filter;
mod store;

use std::{
    cmp::Reverse,
    ops::Range,
    time::{Duration, Instant},
};

use beam_protocol::BeamId;
use chrono::TimeDelta;
pub use filter::{Direction, Lanes, LogFilter, Reader};

use self::store::Walk;
use super::{Entry, Ledger, RefusedIntent, refusals};
use crate::{
    directory::agents::{AgentId, Agents},
    platform::{error::Result, text::Flag},
};

const LONGEST_WALK: Duration = Duration::from_millis(500);

/// How many entries one statement looks at, and how many it compares with a party.
const MAX_STEP: usize = 10_000;
const MAX_COMPARISONS: usize = 200_000;

/// IDs rise with time, but for the wait for a commit and the clocks of several nodes.
const DISORDER: TimeDelta = TimeDelta::seconds(15);

#[derive(Debug, sqlx::FromRow)]
pub struct AcceptedIntent {
    #[sqlx(flatten)]
    pub entry: Entry,
    pub result_code: Option<String>,
    pub refused_by: Option<String>,
    pub traceparent: Option<String>,
}

#[derive(Debug)]
pub enum LogEntry {
    Accepted(AcceptedIntent),
    Refused(RefusedIntent),
}

impl LogEntry {
    pub fn id(&self) -> i64 {
        match self {
            Self::Accepted(accepted) => accepted.entry.ticket.id.0,
            Self::Refused(refused) => refused.id,
        }
    }
}

impl Ledger {
    /// Returns the next cursor too. A page may be short, or empty, although there is one.
    pub async fn read_log(
        &self,
        agents: &Agents,
        reader: &Reader,
        filter: &LogFilter,
    ) -> Result<(Vec<LogEntry>, Option<String>)> {
        let (pool, page) = (self.platform.db.search_pool(), filter.page());
        let (sender, recipient) =
            (row_of(agents, &filter.from).await?, row_of(agents, &filter.to).await?);
        if filter.from.is_some() && sender.is_none() {
            return Ok((Vec::new(), None));
        }

        let (mut entries, mut stopped_at) = (Vec::new(), None);
        // Only a refusal can name a recipient that was never registered.
        if filter.refused != Some(Flag(true)) && filter.to.is_some() == recipient.is_some() {
            let walk = Walk { reader, filter, sender, recipient, now: self.platform.clock.now() };
            let found;
            (found, stopped_at) = self.walk(&walk, self.ids_within(filter).await?).await?;
            entries
                .extend(store::accepted(pool, &found).await?.into_iter().map(LogEntry::Accepted));
        }
        if filter.refused != Some(Flag(false)) && filter.failed != Some(Flag(false)) {
            let ids = stopped_at.unwrap_or_default()..page.before;
            let refused = refusals::find(pool, reader, filter, sender, ids, page.fetch_limit());
            entries.extend(refused.await?.into_iter().map(LogEntry::Refused));
        }
        entries.sort_by_key(|entry| Reverse(entry.id()));
        let next_cursor = page.cut(&mut entries, LogEntry::id);
        Ok((entries, next_cursor.or(stopped_at.map(|id| id.to_string()))))
    }

    /// The IDs of a page of matches, and the last ID that was looked at if time ran out before that.
    async fn walk(&self, walk: &Walk<'_>, mut ids: Range<i64>) -> Result<(Vec<i64>, Option<i64>)> {
        let (started, mut found) = (Instant::now(), Vec::new());
        let wanted = walk.filter.page().fetch_limit() as usize;
        let longest_step =
            (MAX_COMPARISONS / walk.reader.parties().len().max(1)).clamp(wanted, MAX_STEP);
        // Without a filter, the first step fills the page.
        let mut length = wanted;
        loop {
            let step = walk
                .step(self.platform.db.search_pool(), &ids, length, wanted - found.len())
                .await?;
            found.extend(step.found);
            match step.goes_on_from.filter(|_| found.len() < wanted) {
                None => return Ok((found, None)),
                Some(id) if started.elapsed() > LONGEST_WALK => return Ok((found, Some(id))),
                Some(id) => (ids.end, length) = (id, longest_step.min(length * 8)),
            }
        }
    }

    /// The IDs among which are all intents that the filter's cursor and times allow.
    async fn ids_within(&self, filter: &LogFilter) -> Result<Range<i64>> {
        let (pool, mut ids) = (self.platform.db.search_pool(), 0..filter.page().before);
        if let Some(since) = filter.since {
            ids.start = store::first_id_from(pool, since.0 - DISORDER).await?;
        }
        if let Some(until) = filter.until {
            ids.end = ids.end.min(store::first_id_from(pool, until.0 + DISORDER).await?);
        }
        Ok(ids)
    }
}

/// A deleted agent's calls are listed too.
async fn row_of(agents: &Agents, address: &Option<BeamId>) -> Result<Option<AgentId>> {
    let Some(address) = address else { return Ok(None) };
    Ok(agents.account_or_tombstone(address).await?.map(|account| account.id))
}
