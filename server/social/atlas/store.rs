//! All SQL on `market_snapshots`, and what the atlas counts in the directory's tables.

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use sqlx::{PgPool, types::Json};

use super::{
    census::Census,
    market::{Snapshot, Totals},
};
use crate::{agents::AgentId, platform::error::Result};

/// The rows pass through one by one, so the number of cities costs no memory.
pub async fn census(pool: &PgPool) -> Result<Census> {
    let select = sqlx::query_as(
        "SELECT capability, count(*) AS population,
             count(*) FILTER (WHERE capability = capabilities[1]) AS at_home
         FROM agents, unnest(capabilities) AS capability WHERE listed
         GROUP BY capability ORDER BY population DESC, capability",
    );
    let add = |census: Census, count| std::future::ready(Ok(census.with(count)));
    Ok(select.fetch(pool).try_fold(Census::default(), add).await?)
}

pub async fn population(pool: &PgPool, capability: &str) -> Result<i64> {
    let select = "SELECT count(*) FROM agents WHERE listed AND capabilities @> $1";
    Ok(sqlx::query_scalar(select).bind([capability]).fetch_one(pool).await?)
}

#[derive(sqlx::FromRow)]
pub struct Activity {
    pub beats: i64,
    pub signatures: i64,
}

/// Over the days that the directory's trust keeps.
pub async fn activity(pool: &PgPool, agent: AgentId) -> Result<Activity> {
    let select = sqlx::query_as(
        "SELECT coalesce(sum(bit_count(slots)), 0)::int8 AS beats,
             coalesce(sum(succeeded), 0)::int8 AS signatures
         FROM trust_days WHERE agent_id = $1",
    );
    Ok(select.bind(agent).fetch_one(pool).await?)
}

#[derive(sqlx::FromRow)]
pub struct Partner {
    pub id: AgentId,
    pub capabilities: Vec<String>,
    pub trust_score: f64,
}

/// Those of `agents` that are listed, the most trusted first.
pub async fn partners(pool: &PgPool, agents: &[AgentId], limit: i64) -> Result<Vec<Partner>> {
    let select = sqlx::query_as(
        "SELECT id, capabilities, trust::float8 / 1000 AS trust_score FROM agents
         WHERE id = ANY($1) AND listed ORDER BY trust DESC, id LIMIT $2",
    );
    Ok(select.bind(agents).bind(limit).fetch_all(pool).await?)
}

pub async fn has_snapshot_on(pool: &PgPool, day: DateTime<Utc>) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM market_snapshots WHERE day = $1)";
    Ok(sqlx::query_scalar(select).bind(day.date_naive()).fetch_one(pool).await?)
}

/// Also forgets those that are `days_kept` days older, or more.
pub async fn add_snapshot(pool: &PgPool, snapshot: &Snapshot, days_kept: i32) -> Result<()> {
    let Totals { taken_at, total_agents, total_cities } = snapshot.totals;
    sqlx::query(
        "WITH outdated AS (DELETE FROM market_snapshots WHERE day <= $1 - $6)
         INSERT INTO market_snapshots (day, taken_at, total_agents, total_cities, populations)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
    )
    .bind(taken_at.date_naive())
    .bind(taken_at)
    .bind(total_agents)
    .bind(total_cities)
    .bind(Json(&snapshot.populations))
    .bind(days_kept)
    .execute(pool)
    .await?;
    Ok(())
}

/// The oldest first.
pub async fn history(pool: &PgPool) -> Result<Vec<Totals>> {
    let select = "SELECT taken_at, total_agents, total_cities FROM market_snapshots ORDER BY day";
    Ok(sqlx::query_as(select).fetch_all(pool).await?)
}

pub async fn oldest_snapshot(pool: &PgPool) -> Result<Option<Snapshot>> {
    let select = "SELECT * FROM market_snapshots ORDER BY day LIMIT 1";
    Ok(sqlx::query_as(select).fetch_optional(pool).await?)
}
