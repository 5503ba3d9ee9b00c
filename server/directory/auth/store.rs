//! All SQL on `api_keys`, `session_tokens` and `spent_signatures`.

use std::collections::HashSet;

use beam_protocol::Fingerprint;
use chrono::{DateTime, Utc};
use sqlx::PgExecutor;
use uuid::Uuid;

use super::{ApiKey, NewApiKey, Powers, session::SessionToken};
use crate::{
    directory::agents::{Account, AgentId},
    platform::{
        batch::Batch,
        changes::Edit,
        database::{Pool, column, sweep},
        error::Result,
    },
};

pub(super) async fn keys_of(db: impl PgExecutor<'_>, agent: AgentId) -> Result<Vec<ApiKey>> {
    let select = sqlx::query_as(
        "SELECT id, hash, scope, delivery_only, shared, created_at FROM api_keys WHERE agent_id = $1
         ORDER BY created_at",
    );
    Ok(select.bind(agent).fetch_all(db).await?)
}

pub async fn issue_key(
    edit: &mut Edit<'_>,
    account: &Account,
    powers: Powers,
    shared: bool,
) -> Result<NewApiKey> {
    let new = NewApiKey::generate(&account.beam_id, powers, shared, edit.now);
    sqlx::query(
        "INSERT INTO api_keys (id, agent_id, hash, scope, delivery_only, shared, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    )
    .bind(new.key.id)
    .bind(account.id)
    .bind(new.key.hash)
    .bind(powers.scope)
    .bind(powers.delivery_only)
    .bind(shared)
    .bind(new.key.created_at)
    .execute(&mut **edit)
    .await?;
    edit.touch(&account.beam_id);
    Ok(new)
}

pub(super) async fn delete_key(edit: &mut Edit<'_>, account: &Account, id: Uuid) -> Result<bool> {
    let delete = sqlx::query("DELETE FROM api_keys WHERE agent_id = $1 AND id = $2");
    edit.touch(&account.beam_id);
    Ok(delete.bind(account.id).bind(id).execute(&mut **edit).await?.rows_affected() > 0)
}

/// Ends the agent's API keys and its session tokens.
pub async fn delete_all_keys(edit: &mut Edit<'_>, account: &Account) -> Result<()> {
    for delete in [
        "DELETE FROM api_keys WHERE agent_id = $1",
        "DELETE FROM session_tokens WHERE agent_id = $1",
    ] {
        sqlx::query(delete).bind(account.id).execute(&mut **edit).await?;
    }
    edit.touch(&account.beam_id);
    Ok(())
}

pub(super) async fn session(
    db: impl PgExecutor<'_>,
    agent: AgentId,
    id: Uuid,
) -> Result<Option<SessionToken>> {
    let select = "SELECT id, hash, scope, delivery_only, expires_at FROM session_tokens
        WHERE id = $1 AND agent_id = $2";
    Ok(sqlx::query_as(select).bind(id).bind(agent).fetch_optional(db).await?)
}

pub(super) async fn insert_session(
    edit: &mut Edit<'_>,
    account: &Account,
    session: &SessionToken,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO session_tokens (id, agent_id, hash, scope, delivery_only, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(session.id)
    .bind(account.id)
    .bind(session.hash)
    .bind(session.powers.scope)
    .bind(session.powers.delivery_only)
    .bind(session.expires_at)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

/// Leaves the agent at most `count` tokens that have not expired.
pub(super) async fn keep_newest_sessions(
    edit: &mut Edit<'_>,
    account: &Account,
    count: i64,
) -> Result<()> {
    let delete = sqlx::query(
        "DELETE FROM session_tokens WHERE id IN (SELECT id FROM session_tokens
             WHERE agent_id = $1 AND expires_at > $2 ORDER BY expires_at DESC OFFSET $3)",
    );
    let deleted = delete.bind(account.id).bind(edit.now).bind(count).execute(&mut **edit).await?;
    if deleted.rows_affected() > 0 {
        edit.touch(&account.beam_id);
    }
    Ok(())
}

pub(super) async fn forget_expired_sessions(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM session_tokens WHERE id IN
        (SELECT id FROM session_tokens WHERE expires_at <= $1 LIMIT $2)";
    sweep(pool, delete, now).await
}

pub(super) struct Spent {
    pub fingerprint: Fingerprint,
    pub keep_until: DateTime<Utc>,
}

/// Replies `true` to the first use of a signed text.
pub(super) struct SpendSignatures(pub Pool);

impl Batch for SpendSignatures {
    type Request = Spent;
    type Reply = bool;

    const NAME: &'static str = "signed_bodies";

    async fn serve(&mut self, requests: &[Spent]) -> Result<Vec<bool>> {
        let fresh: Vec<[u8; 16]> = sqlx::query_scalar(
            "INSERT INTO spent_signatures SELECT * FROM unnest($1::bytea[], $2::timestamptz[])
             ORDER BY 1 ON CONFLICT DO NOTHING RETURNING fingerprint",
        )
        .bind(column(requests, |spent| spent.fingerprint.0))
        .bind(column(requests, |spent| spent.keep_until))
        .fetch_all(&self.0)
        .await?;
        let mut fresh: HashSet<_> = fresh.into_iter().collect();
        Ok(column(requests, |spent| fresh.remove(&spent.fingerprint.0)))
    }
}

pub(super) async fn forget_spent(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM spent_signatures WHERE fingerprint IN
        (SELECT fingerprint FROM spent_signatures WHERE keep_until < $1 LIMIT $2)";
    sweep(pool, delete, now).await
}
