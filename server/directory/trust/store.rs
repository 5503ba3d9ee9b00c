//! All SQL on `trust_days`, `trust_standings` and `counters`.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};

use super::{
    score::{EarnedTrust, SLOTS_PER_DAY, UptimeSlot},
    tally::{DayTally, Tally},
};
use crate::{
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, column, sweep},
        error::Result,
    },
};

/// How long a score may go without being computed again, which is what makes it decay.
const RESCORE_INTERVAL: TimeDelta = TimeDelta::hours(1);

pub async fn add(edit: &mut Edit<'_>, tally: &Tally) -> Result<()> {
    let days: Vec<_> = tally.days.iter().collect();
    sqlx::query(
        "WITH counted AS (
             INSERT INTO counters SELECT 'intents', $6 WHERE $6 > 0
             ON CONFLICT (name) DO UPDATE SET value = counters.value + $6
         )
         INSERT INTO trust_days AS t
         SELECT agent, day, slots::bit(288), succeeded, failed
         FROM unnest($1::int8[], $2::int4[], $3::text[], $4::int8[], $5::int8[])
             AS n (agent, day, slots, succeeded, failed)
         ON CONFLICT (agent_id, day) DO UPDATE SET slots = t.slots | excluded.slots,
             succeeded = t.succeeded + excluded.succeeded, failed = t.failed + excluded.failed",
    )
    .bind(column(&days, |((agent, _), _)| *agent))
    .bind(column(&days, |((_, day), _)| *day))
    .bind(column(&days, |(_, tally)| bits(tally)))
    .bind(column(&days, |(_, tally)| tally.succeeded))
    .bind(column(&days, |(_, tally)| tally.failed))
    .bind(tally.intents)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

fn bits(day: &DayTally) -> String {
    (0..SLOTS_PER_DAY).map(|slot| if day.slots.contains(&slot) { '1' } else { '0' }).collect()
}

/// Each agent's slots with a beat, good signatures and bad ones, within the window.
pub async fn evidence(
    edit: &mut Edit<'_>,
    agents: &[AgentId],
) -> Result<HashMap<AgentId, (i64, i64, i64)>> {
    // The window begins partway through a day. That day's slots are cut to it; its signatures,
    // which are counted by the day, have left.
    let start = UptimeSlot::at(edit.now).window_start();
    let rows: Vec<(AgentId, i64, i64, i64)> = sqlx::query_as(
        "SELECT agent_id,
             sum(bit_count(CASE WHEN day = $2 THEN substring(slots FROM $3) ELSE slots END))::int8,
             sum(CASE WHEN day > $2 THEN succeeded ELSE 0 END)::int8,
             sum(CASE WHEN day > $2 THEN failed ELSE 0 END)::int8
         FROM trust_days WHERE agent_id = ANY($1) AND day >= $2 GROUP BY agent_id",
    )
    .bind(agents)
    .bind(start.day())
    .bind(start.within_day() + 1)
    .fetch_all(&mut **edit)
    .await?;
    Ok(rows.into_iter().map(|(agent, slots, good, bad)| (agent, (slots, good, bad))).collect())
}

pub async fn save_scores(edit: &mut Edit<'_>, rows: &[(AgentId, EarnedTrust)]) -> Result<()> {
    let next = edit.now + RESCORE_INTERVAL;
    sqlx::query(
        "INSERT INTO trust_standings
         SELECT * FROM unnest($1::int8[], $2::float8[], $3::int8[], $4::int8[], $5::timestamptz[])
         ON CONFLICT (agent_id) DO UPDATE SET uptime = excluded.uptime,
             succeeded = excluded.succeeded, failed = excluded.failed,
             rescore_at = excluded.rescore_at",
    )
    .bind(column(rows, |(agent, _)| *agent))
    .bind(column(rows, |(_, earned)| earned.uptime))
    .bind(column(rows, |(_, earned)| earned.succeeded))
    .bind(column(rows, |(_, earned)| earned.failed))
    .bind(column(rows, |(_, earned)| earned.can_decay().then_some(next)))
    .execute(&mut **edit)
    .await?;
    Ok(())
}

pub async fn earned(pool: &Pool, agent: AgentId) -> Result<EarnedTrust> {
    let select = sqlx::query_as("SELECT * FROM trust_standings WHERE agent_id = $1");
    Ok(select.bind(agent).fetch_optional(pool).await?.unwrap_or_default())
}

pub async fn due(pool: &Pool, now: DateTime<Utc>) -> Result<Vec<AgentId>> {
    let select = "SELECT agent_id FROM trust_standings WHERE rescore_at <= $1 LIMIT 500";
    Ok(sqlx::query_scalar(select).bind(now).fetch_all(pool).await?)
}

/// The number of slots with a beat on each day that had any.
pub async fn slots_by_day(pool: &Pool, agent: AgentId) -> Result<HashMap<i32, i64>> {
    let select = sqlx::query_as("SELECT day, bit_count(slots) FROM trust_days WHERE agent_id = $1");
    Ok(select.bind(agent).fetch_all(pool).await?.into_iter().collect())
}

pub async fn intents_processed(pool: &Pool) -> Result<i64> {
    let select = sqlx::query_scalar("SELECT value FROM counters WHERE name = 'intents'");
    Ok(select.fetch_optional(pool).await?.unwrap_or_default())
}

/// Drops the evidence of a locked agent, so that whoever next holds its ID starts from nothing.
pub async fn forget(edit: &mut Edit<'_>, agent: AgentId) -> Result<()> {
    let delete = "WITH days AS (DELETE FROM trust_days WHERE agent_id = $1)
        DELETE FROM trust_standings WHERE agent_id = $1";
    sqlx::query(delete).bind(agent).execute(&mut **edit).await?;
    Ok(())
}

pub async fn forget_days_before(pool: &Pool, day: i32) -> Result<()> {
    let delete = "DELETE FROM trust_days WHERE (agent_id, day) IN
        (SELECT agent_id, day FROM trust_days WHERE day < $1 LIMIT $2)";
    sweep(pool, delete, day).await
}

#[derive(sqlx::FromRow)]
pub struct TrackRecord {
    pub beats: i64,
    pub signatures: i64,
}

pub async fn track_record(pool: &Pool, agent: AgentId) -> Result<TrackRecord> {
    let select = sqlx::query_as(
        "SELECT coalesce(sum(bit_count(slots)), 0)::int8 AS beats,
             coalesce(sum(succeeded), 0)::int8 AS signatures
         FROM trust_days WHERE agent_id = $1",
    );
    Ok(select.bind(agent).fetch_one(pool).await?)
}
