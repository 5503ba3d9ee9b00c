//! All SQL on `presence`.

use chrono::{DateTime, Utc};
use sqlx::{PgExecutor, types::Json};

use super::Machine;
use crate::platform::{
    changes::Edit,
    database::{Pool, sweep},
    error::Result,
};

pub async fn machines(
    db: impl PgExecutor<'_>,
    org: &str,
    now: DateTime<Utc>,
) -> Result<Vec<Machine>> {
    let select = sqlx::query_as(
        "SELECT agent, machine, revision, work FROM presence WHERE org = $1 AND expires_at > $2
         ORDER BY agent, machine",
    );
    Ok(select.bind(org).bind(now).fetch_all(db).await?)
}

/// Keeps the org's other machines waiting, on every node, until the edit ends. That is what gives
/// a lease one holder.
pub async fn lock_machines(edit: &mut Edit<'_>, org: &str) -> Result<Vec<Machine>> {
    let lock = sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended('presence ' || $1, 0))");
    lock.bind(org).execute(&mut **edit).await?;
    let now = edit.now;
    machines(&mut **edit, org, now).await
}

pub async fn save(
    edit: &mut Edit<'_>,
    org: &str,
    machine: &Machine,
    expires_at: DateTime<Utc>,
) -> Result<()> {
    let upsert = sqlx::query(
        "INSERT INTO presence (agent, machine, org, revision, work, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (agent, machine) DO UPDATE SET revision = $4, work = $5, expires_at = $6",
    );
    let upsert = upsert.bind(machine.agent.as_str()).bind(machine.id).bind(org);
    let upsert = upsert.bind(i64::from(machine.revision)).bind(Json(&machine.work));
    upsert.bind(expires_at).execute(&mut **edit).await?;
    Ok(())
}

/// The outer test spares a row that was renewed while the statement waited for it.
pub async fn forget_expired(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM presence WHERE expires_at < $1 AND (agent, machine) IN
        (SELECT agent, machine FROM presence WHERE expires_at < $1 LIMIT $2)";
    sweep(pool, delete, now).await
}
