//! The SQL that measures the log and removes its old entries.

use std::collections::HashMap;

use beam_protocol::REPLAY_WINDOW;
use chrono::{DateTime, Utc};

use crate::{
    directory::agents::AgentId,
    platform::{
        database::{Pool, SWEEP_BATCH},
        error::Result,
    },
};

/// What an entry takes with its outcome and its indexes, beside its name and its nonce.
const ENTRY_BYTES: i32 = 290;
/// What its `traceparent` adds, with that table's index.
const TRACEPARENT_BYTES: i32 = 120;
const SAMPLE_BYTES: i64 = 16 << 20;

/// One step of a walk through the log.
#[derive(sqlx::FromRow)]
pub struct Step {
    /// Where the next step begins. `None` once no entry was old enough.
    pub last_id: Option<i64>,
    pub removed: i64,
}

/// Looks at the next `$2` entries after the ID `$1` that meet `$whose`, and removes up to `$4` that
/// are older than `$3` and meet `$removable`. IDs rise with time, so the oldest entries are found
/// without an index that every insert would pay for.
macro_rules! step {
    ($whose:literal, $removable:literal $(, $also:literal)?) => {
        sqlx::query_as(concat!(
            "WITH old AS (
                 SELECT * FROM (SELECT id, accepted_at, deadline, queued FROM intents
                     WHERE id > $1 AND ",
            $whose,
            " ORDER BY id LIMIT $2) next WHERE accepted_at < $3
             ), chosen AS (SELECT id FROM old WHERE ",
            $removable,
            " ORDER BY id LIMIT $4
             ), ended AS (DELETE FROM outcomes WHERE intent_id = ANY(ARRAY(SELECT id FROM chosen))
             ), untraced AS (DELETE FROM traceparents WHERE intent_id = ANY(ARRAY(SELECT id FROM chosen))
             ), gone AS (DELETE FROM intents WHERE id = ANY(ARRAY(SELECT id FROM chosen)))",
            $($also,)?
            " SELECT max(id) AS last_id, (SELECT count(*) FROM chosen) AS removed FROM old"
        ))
    };
}

/// Mail that still waits keeps its entry.
pub async fn remove_expired(pool: &Pool, after: i64, cutoff: DateTime<Utc>) -> Result<Step> {
    let step = step!("true", "NOT queued OR (SELECT true FROM outcomes WHERE intent_id = old.id)");
    Ok(step.bind(after).bind(SWEEP_BATCH).bind(cutoff).bind(SWEEP_BATCH).fetch_one(pool).await?)
}

/// An intent that has not ended keeps its entry, and so does one whose result is still kept.
pub async fn remove_sent_by(
    pool: &Pool,
    sender: AgentId,
    after: i64,
    cutoff: DateTime<Utc>,
    most: i64,
) -> Result<Step> {
    let step = step!(
        "sender = $5",
        "(NOT queued AND deadline < $3 OR (SELECT true FROM outcomes WHERE intent_id = old.id))
         AND (SELECT true FROM results WHERE intent_id = old.id) IS NULL",
        ", noted AS (
             INSERT INTO forgotten SELECT $5, max(accepted_at) FROM old JOIN chosen USING (id) HAVING count(*) > 0
             ON CONFLICT (sender) DO UPDATE SET until = greatest(forgotten.until, excluded.until))"
    );
    let step = step.bind(after).bind(SWEEP_BATCH).bind(cutoff).bind(most).bind(sender);
    Ok(step.fetch_one(pool).await?)
}

pub async fn forgotten_until(
    pool: &Pool,
    senders: &[AgentId],
) -> Result<HashMap<AgentId, DateTime<Utc>>> {
    if senders.is_empty() {
        return Ok(HashMap::new());
    }
    let select = sqlx::query_as("SELECT sender, until FROM forgotten WHERE sender = ANY($1)");
    let rows: Vec<(AgentId, DateTime<Utc>)> = select.bind(senders).fetch_all(pool).await?;
    // A frame may be dated one window after it was accepted.
    Ok(rows.into_iter().map(|(sender, until)| (sender, until + REPLAY_WINDOW)).collect())
}

/// The size of the log's files, which includes room that deletions have freed for reuse.
pub async fn file_bytes(pool: &Pool) -> Result<i64> {
    let select = "SELECT pg_total_relation_size('intents') + pg_total_relation_size('outcomes')
        + pg_total_relation_size('traceparents')";
    Ok(sqlx::query_scalar(select).fetch_one(pool).await?)
}

#[derive(sqlx::FromRow)]
pub struct SenderLog {
    pub sender: AgentId,
    pub entries: f64,
    pub bytes: f64,
}

/// Exact for a small log, and estimated from a sample of its pages for a large one.
pub async fn size_by_sender(pool: &Pool) -> Result<Vec<SenderLog>> {
    let part = "SELECT least(1, $1::float8 / greatest(pg_relation_size('intents'), 1))";
    let part: f64 = sqlx::query_scalar(part).bind(SAMPLE_BYTES).fetch_one(pool).await?;
    let select = sqlx::query_as(
        "SELECT sender, count(*) / $1 AS entries,
             sum($2 + 2 * octet_length(nonce) + octet_length(name)
                 + coalesce((SELECT $3 FROM traceparents WHERE intent_id = id), 0)) / $1 AS bytes
         FROM intents TABLESAMPLE SYSTEM (100 * $1) GROUP BY sender",
    );
    Ok(select.bind(part).bind(ENTRY_BYTES).bind(TRACEPARENT_BYTES).fetch_all(pool).await?)
}
