//! All SQL on `push_configs`.

use std::time::Duration;

use beam_protocol::Nonce;
use chrono::{DateTime, Utc};

use super::{MAX_ATTEMPTS, PushConfig};
use crate::{
    directory::agents::AgentId,
    doors::a2a::task::TaskId,
    platform::{changes::Edit, database::Pool, error::Result},
};

pub const PURGE: &str = "DELETE FROM push_configs WHERE agent_id = $1";

#[derive(Clone, Copy, sqlx::Type)]
#[sqlx(transparent)]
pub struct RowId(i64);

/// A config whose turn it is.
#[derive(sqlx::FromRow)]
pub struct Due {
    pub id: RowId,
    pub agent_id: AgentId,
    #[sqlx(try_from = "String")]
    pub task: Nonce,
    pub created_at: DateTime<Utc>,
    pub attempts: i32,
    #[sqlx(flatten)]
    pub config: PushConfig,
}

/// How many configs an agent has.
#[derive(sqlx::FromRow)]
pub struct Counts {
    /// Those that may still be posted to.
    pub open: i64,
    pub for_task: i64,
}

/// A config of the same name is replaced by a new row, which a post under way cannot mark as sent.
pub async fn save(
    edit: &mut Edit<'_>,
    owner: AgentId,
    task: &TaskId,
    config: &PushConfig,
) -> Result<Counts> {
    let (task, now) = (task.nonce().as_str(), edit.now);
    let delete = sqlx::query("DELETE FROM push_configs WHERE task = $1 AND name = $2");
    delete.bind(task).bind(&config.name).execute(&mut **edit).await?;
    sqlx::query(
        "INSERT INTO push_configs
             (agent_id, task, name, url, token, scheme, credentials, bytes, created_at, due_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9)",
    )
    .bind(owner)
    .bind(task)
    .bind(&config.name)
    .bind(&config.url)
    .bind(&config.token)
    .bind(&config.scheme)
    .bind(&config.credentials)
    .bind(config.bytes() as i64)
    .bind(now)
    .execute(&mut **edit)
    .await?;
    let count = sqlx::query_as(
        "SELECT (SELECT count(*) FROM push_configs WHERE agent_id = $1 AND attempts < $3) AS open,
             (SELECT count(*) FROM push_configs WHERE task = $2) AS for_task",
    );
    Ok(count.bind(owner).bind(task).bind(MAX_ATTEMPTS).fetch_one(&mut **edit).await?)
}

/// The oldest first.
pub async fn of_task(pool: &Pool, task: &TaskId) -> Result<Vec<PushConfig>> {
    let select = sqlx::query_as(
        "SELECT name, url, token, scheme, credentials FROM push_configs WHERE task = $1 ORDER BY id",
    );
    Ok(select.bind(task.nonce().as_str()).fetch_all(pool).await?)
}

pub async fn remove_named(pool: &Pool, task: &TaskId, name: &str) -> Result<()> {
    let delete = sqlx::query("DELETE FROM push_configs WHERE task = $1 AND name = $2");
    delete.bind(task.nonce().as_str()).bind(name).execute(pool).await?;
    Ok(())
}

pub async fn remove(pool: &Pool, id: RowId) -> Result<()> {
    sqlx::query("DELETE FROM push_configs WHERE id = $1").bind(id).execute(pool).await?;
    Ok(())
}

/// Takes up to `most` rows, and hides each for as long as it is old, within the bounds of `pause`.
pub async fn take_due(
    pool: &Pool,
    now: DateTime<Utc>,
    pause: [Duration; 2],
    most: usize,
) -> Result<Vec<Due>> {
    let update = sqlx::query_as(
        "UPDATE push_configs SET due_at = $1 + least(greatest($1 - created_at, $2), $3)
         WHERE id = ANY(ARRAY(
             SELECT id FROM push_configs WHERE due_at <= $1 ORDER BY due_at LIMIT $4
             FOR UPDATE SKIP LOCKED))
         RETURNING id, agent_id, task, created_at, attempts, name, url, token, scheme, credentials",
    );
    Ok(update.bind(now).bind(pause[0]).bind(pause[1]).bind(most as i64).fetch_all(pool).await?)
}

/// Sets a row's attempts and its next turn. False if the row has gone, or if another node has
/// changed its attempts since `row` was read.
pub async fn reschedule(
    pool: &Pool,
    row: &mut Due,
    attempts: i32,
    due_at: DateTime<Utc>,
) -> Result<bool> {
    let update = sqlx::query(
        "UPDATE push_configs SET attempts = $3, due_at = $4 WHERE id = $1 AND attempts = $2",
    );
    let updated = update.bind(row.id).bind(row.attempts).bind(attempts).bind(due_at);
    let updated = updated.execute(pool).await?.rows_affected() > 0;
    row.attempts = attempts;
    Ok(updated)
}
