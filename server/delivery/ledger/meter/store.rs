//! The SQL on `flushes` and `stored_bytes`, but for the refunds that go with the deletion of results.

use std::collections::HashMap;

use chrono::{DateTime, Utc};

use super::{Flush, usage::Stored};
use crate::{
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, column},
        error::Result,
    },
};

#[derive(sqlx::FromRow)]
pub struct Holding {
    pub agent_id: AgentId,
    #[sqlx(flatten)]
    pub stored: Stored,
}

pub(super) async fn add(pool: &Pool, flush: &Flush, now: DateTime<Utc>) -> Result<()> {
    let rows: Vec<_> = flush.charges.iter().collect();
    sqlx::query(
        "WITH first_try AS (INSERT INTO flushes VALUES ($5, $6) ON CONFLICT DO NOTHING RETURNING id)
         INSERT INTO stored_bytes (agent_id, until, bytes, result_bytes)
         SELECT * FROM unnest($1::int8[], $2::timestamptz[], $3::int8[], $4::int8[])
         WHERE EXISTS (SELECT FROM first_try) ORDER BY 1, 2
         ON CONFLICT (agent_id, until) DO UPDATE SET bytes = stored_bytes.bytes + excluded.bytes,
             result_bytes = stored_bytes.result_bytes + excluded.result_bytes",
    )
    .bind(column(&rows, |((agent, _), _)| *agent))
    .bind(column(&rows, |((_, until), _)| until.0))
    .bind(column(&rows, |(_, stored)| stored.bytes))
    .bind(column(&rows, |(_, stored)| stored.result_bytes))
    .bind(flush.id)
    .bind(now)
    .execute(pool)
    .await?;
    Ok(())
}

/// Forgets the charges that have lapsed, and sums the others.
pub(super) async fn total(pool: &Pool, now: DateTime<Utc>) -> Result<i64> {
    let select = sqlx::query_scalar(
        "WITH lapsed AS (DELETE FROM stored_bytes WHERE until <= $1),
             old AS (DELETE FROM flushes WHERE written_at < $1 - interval '1 day')
         SELECT coalesce(sum(bytes), 0)::int8 FROM stored_bytes WHERE until > $1",
    );
    Ok(select.bind(now).fetch_one(pool).await?)
}

/// Of the agents that hold more than `least`, those at these `places`, the largest first.
pub(super) async fn holdings(
    pool: &Pool,
    least: i64,
    places: std::ops::Range<i64>,
    now: DateTime<Utc>,
) -> Result<Vec<Holding>> {
    let select = sqlx::query_as(
        "SELECT agent_id, sum(bytes)::int8 AS bytes, sum(result_bytes)::int8 AS result_bytes
         FROM stored_bytes WHERE until > $1 GROUP BY agent_id HAVING sum(bytes) > $2
         ORDER BY 2 DESC, 1 OFFSET $3 LIMIT $4 - $3",
    );
    Ok(select.bind(now).bind(least).bind(places.start).bind(places.end).fetch_all(pool).await?)
}

pub(super) async fn held_by(pool: &Pool, agent: AgentId, now: DateTime<Utc>) -> Result<Stored> {
    let select = sqlx::query_as(
        "SELECT coalesce(sum(bytes), 0)::int8 AS bytes,
             coalesce(sum(result_bytes), 0)::int8 AS result_bytes
         FROM stored_bytes WHERE agent_id = $1 AND until > $2",
    );
    Ok(select.bind(agent).bind(now).fetch_one(pool).await?)
}

pub(super) async fn held_by_each(
    pool: &Pool,
    agents: &[AgentId],
    now: DateTime<Utc>,
) -> Result<HashMap<AgentId, i64>> {
    let select = sqlx::query_as(
        "SELECT agent_id, sum(bytes)::int8 FROM stored_bytes WHERE agent_id = ANY($1) AND until > $2
         GROUP BY agent_id",
    );
    Ok(select.bind(agents).bind(now).fetch_all(pool).await?.into_iter().collect())
}

pub(super) async fn record_bytes(edit: &mut Edit<'_>, agent: AgentId) -> Result<i64> {
    let select = "SELECT bytes FROM stored_bytes WHERE agent_id = $1 AND until = 'infinity'";
    let bytes = sqlx::query_scalar(select).bind(agent).fetch_optional(&mut **edit).await?;
    Ok(bytes.unwrap_or_default())
}
