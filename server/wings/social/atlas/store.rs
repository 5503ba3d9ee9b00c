//! All SQL on `market_snapshots`.

use chrono::{DateTime, Utc};
use sqlx::types::Json;

use super::market::{Snapshot, Totals};
use crate::platform::{database::Pool, error::Result};

pub async fn has_snapshot_on(pool: &Pool, day: DateTime<Utc>) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM market_snapshots WHERE day = $1)";
    Ok(sqlx::query_scalar(select).bind(day.date_naive()).fetch_one(pool).await?)
}

/// Also forgets those that are `days_kept` days older, or more.
pub async fn add_snapshot(pool: &Pool, snapshot: &Snapshot, days_kept: i32) -> Result<()> {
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
pub async fn history(pool: &Pool) -> Result<Vec<Totals>> {
    let select = "SELECT taken_at, total_agents, total_cities FROM market_snapshots ORDER BY day";
    Ok(sqlx::query_as(select).fetch_all(pool).await?)
}

pub async fn oldest_snapshot(pool: &Pool) -> Result<Option<Snapshot>> {
    let select = "SELECT * FROM market_snapshots ORDER BY day LIMIT 1";
    Ok(sqlx::query_as(select).fetch_optional(pool).await?)
}
