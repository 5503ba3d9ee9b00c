//! All SQL on `beacon_beats` and `beacon_watches`.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgExecutor};

use crate::{
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, column},
        error::Result,
        http::Page,
    },
};

const REVIEWED_AT_ONCE: i64 = 500;

pub async fn count_beat(edit: &mut Edit<'_>, agent: AgentId) -> Result<()> {
    let upsert = "INSERT INTO beacon_beats AS old VALUES ($1, 1)
        ON CONFLICT (agent_id) DO UPDATE SET beats = old.beats + 1";
    sqlx::query(upsert).bind(agent).execute(&mut **edit).await?;
    Ok(())
}

/// How many Beacon heartbeats each has sent, for those that have sent any.
pub async fn signed_beats(
    db: impl PgExecutor<'_>,
    agents: &[AgentId],
) -> Result<HashMap<AgentId, i64>> {
    let select =
        sqlx::query_as("SELECT agent_id, beats FROM beacon_beats WHERE agent_id = ANY($1)");
    Ok(select.bind(agents).fetch_all(db).await?.into_iter().collect())
}

#[derive(FromRow)]
pub(super) struct Watch {
    pub id: i64,
    pub agent_id: AgentId,
    pub peer_id: AgentId,
    pub told_of: Option<DateTime<Utc>>,
}

pub(super) async fn count_other_watches(
    edit: &mut Edit<'_>,
    watcher: AgentId,
    peer: AgentId,
) -> Result<i64> {
    let select = "SELECT count(*) FROM beacon_watches WHERE agent_id = $1 AND peer_id <> $2";
    Ok(sqlx::query_scalar(select).bind(watcher).bind(peer).fetch_one(&mut **edit).await?)
}

pub(super) async fn add_watch(edit: &mut Edit<'_>, watcher: AgentId, peer: AgentId) -> Result<()> {
    let insert = "INSERT INTO beacon_watches (agent_id, peer_id, due_at) VALUES ($1, $2, $3)
        ON CONFLICT DO NOTHING";
    sqlx::query(insert).bind(watcher).bind(peer).bind(edit.now).execute(&mut **edit).await?;
    Ok(())
}

pub(super) async fn remove_watch(pool: &Pool, watcher: AgentId, peer: AgentId) -> Result<bool> {
    let delete = sqlx::query("DELETE FROM beacon_watches WHERE agent_id = $1 AND peer_id = $2");
    Ok(delete.bind(watcher).bind(peer).execute(pool).await?.rows_affected() > 0)
}

pub(super) async fn watches(pool: &Pool, watcher: AgentId, page: Page) -> Result<Vec<Watch>> {
    let select = sqlx::query_as(
        "SELECT * FROM beacon_watches WHERE agent_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
    );
    Ok(select.bind(watcher).bind(page.before).bind(page.fetch_limit()).fetch_all(pool).await?)
}

pub(super) async fn due_watches(pool: &Pool, now: DateTime<Utc>) -> Result<Vec<Watch>> {
    let select = "SELECT * FROM beacon_watches WHERE due_at <= $1 ORDER BY due_at LIMIT $2";
    Ok(sqlx::query_as(select).bind(now).bind(REVIEWED_AT_ONCE).fetch_all(pool).await?)
}

pub(super) async fn reschedule(pool: &Pool, looks: &[(i64, DateTime<Utc>)]) -> Result<()> {
    sqlx::query(
        "UPDATE beacon_watches SET due_at = look.at
         FROM unnest($1::int8[], $2::timestamptz[]) AS look (watch, at) WHERE id = look.watch",
    )
    .bind(column(looks, |look| look.0))
    .bind(column(looks, |look| look.1))
    .execute(pool)
    .await?;
    Ok(())
}

/// False if another node has told of this crossing, or the watch is gone.
pub(super) async fn mark_told(
    edit: &mut Edit<'_>,
    watch: i64,
    crossed_at: DateTime<Utc>,
) -> Result<bool> {
    let update = sqlx::query(
        "UPDATE beacon_watches SET told_of = $2 WHERE id = $1 AND told_of IS DISTINCT FROM $2",
    );
    Ok(update.bind(watch).bind(crossed_at).execute(&mut **edit).await?.rows_affected() > 0)
}
