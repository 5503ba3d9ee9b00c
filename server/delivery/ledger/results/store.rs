//! The SQL that removes results. Each statement refunds their writers.

use chrono::{DateTime, Utc};

use crate::{
    delivery::ledger::IntentId,
    directory::agents::AgentId,
    platform::{
        database::{Pool, SWEEP_BATCH, sweep},
        error::Result,
    },
};

#[derive(sqlx::FromRow)]
pub struct Removed {
    pub count: i64,
    pub bytes: i64,
}

/// Deletes the results whose IDs the given query selects.
macro_rules! remove {
    ($($ids:expr),+) => {
        sqlx::query_as(concat!(
            "WITH gone AS (DELETE FROM results WHERE intent_id = ANY(ARRAY(",
            $($ids),+,
            ")) RETURNING writer, keep_until, bytes
             ), refunded AS (
                 INSERT INTO stored_bytes (agent_id, until, bytes, result_bytes)
                 SELECT writer, keep_until, -sum(bytes), -sum(bytes) FROM gone
                 GROUP BY 1, 2 ORDER BY 1, 2
                 ON CONFLICT (agent_id, until) DO UPDATE
                 SET bytes = stored_bytes.bytes + excluded.bytes,
                     result_bytes = stored_bytes.result_bytes + excluded.result_bytes
             )
             SELECT count(*), coalesce(sum(bytes), 0)::int8 AS bytes FROM gone"
        ))
    };
}

/// Deletes from the head of `$candidates` by their `place`, until `$2` bytes have gone.
macro_rules! remove_first {
    ($candidates:literal) => {
        remove!(
            "SELECT intent_id FROM (
                 SELECT intent_id, sum(bytes) OVER (ORDER BY place, intent_id) - bytes AS before
                 FROM (",
            $candidates,
            " LIMIT $3) candidates) counted WHERE before < $2"
        )
    };
}

/// The oldest first.
pub async fn remove_fetched(pool: &Pool, writer: AgentId, bytes: i64) -> Result<Removed> {
    let remove = remove_first!(
        "SELECT intent_id, bytes, intent_id AS place FROM results WHERE writer = $1 AND fetched
         ORDER BY intent_id"
    );
    Ok(remove.bind(writer).bind(bytes).bind(SWEEP_BATCH).fetch_one(pool).await?)
}

/// Always the oldest for whichever sender then has most. That order is the one by how much a
/// sender has in a result and all its newer ones.
pub async fn remove_unfetched(pool: &Pool, writer: AgentId, bytes: i64) -> Result<Removed> {
    let remove = remove_first!(
        "SELECT intent_id, bytes,
             -sum(bytes) OVER (PARTITION BY sender ORDER BY intent_id DESC) AS place
         FROM results WHERE writer = $1 AND NOT fetched ORDER BY place, intent_id"
    );
    Ok(remove.bind(writer).bind(bytes).bind(SWEEP_BATCH).fetch_one(pool).await?)
}

pub async fn remove_older(pool: &Pool, queued: bool, cutoff: DateTime<Utc>) -> Result<Removed> {
    let remove = remove!(
        "SELECT intent_id FROM results WHERE queued = $1 AND written_at < $2
         ORDER BY written_at LIMIT $3"
    );
    Ok(remove.bind(queued).bind(cutoff).bind(SWEEP_BATCH).fetch_one(pool).await?)
}

/// For those that a node of schema 9 wrote. Their charges lapse with them.
pub async fn remove_undated(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM results WHERE intent_id = ANY(ARRAY(
        SELECT intent_id FROM results WHERE written_at IS NULL AND keep_until < $1 LIMIT $2))";
    sweep(pool, delete, now).await
}

pub async fn mark_fetched(pool: &Pool, intent: IntentId) -> Result<()> {
    let update = "UPDATE results SET fetched = true WHERE intent_id = $1 AND NOT fetched";
    sqlx::query(update).bind(intent).execute(pool).await?;
    Ok(())
}
