//! All SQL on `former_keys`.

use beam_protocol::{BeamId, PublicKey, api::Successor};
use sqlx::{PgExecutor, types::Json};

use super::entry::FormerKey;
use crate::{
    directory::agents::Account,
    platform::{changes::Edit, database::Pool, error::Result, http::Page},
};

/// The newest first.
pub async fn former_keys(db: impl PgExecutor<'_>, agent: &BeamId) -> Result<Vec<FormerKey>> {
    let select = sqlx::query_as("SELECT * FROM former_keys WHERE agent = $1 ORDER BY id DESC");
    Ok(select.bind(agent.as_str()).fetch_all(db).await?)
}

pub async fn revoked_keys(pool: &Pool, page: Page) -> Result<Vec<FormerKey>> {
    let select = "SELECT * FROM former_keys WHERE revoked AND id < $1 ORDER BY id DESC LIMIT $2";
    Ok(sqlx::query_as(select).bind(page.before).bind(page.fetch_limit()).fetch_all(pool).await?)
}

pub async fn is_revoked(pool: &Pool, key: &PublicKey) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM former_keys WHERE revoked AND public_key = $1)";
    Ok(sqlx::query_scalar(select).bind(key.as_bytes()).fetch_one(pool).await?)
}

pub async fn retire(edit: &mut Edit<'_>, account: &Account, word: Option<Successor>) -> Result<()> {
    sqlx::query(
        "INSERT INTO former_keys (agent, public_key, created_at, retired_at, revoked, successor)
         VALUES ($1, $2, $3, $4, false, $5)",
    )
    .bind(account.beam_id.as_str())
    .bind(account.public_key.as_bytes())
    .bind(account.key_created_at)
    .bind(edit.now)
    .bind(word.map(Json))
    .execute(&mut **edit)
    .await?;
    Ok(())
}

/// Marks each time that the agent had this key, and returns the latest.
pub async fn revoke(
    edit: &mut Edit<'_>,
    agent: &BeamId,
    key: &PublicKey,
) -> Result<Option<FormerKey>> {
    let update = sqlx::query_as(
        "UPDATE former_keys SET revoked = true WHERE agent = $1 AND public_key = $2 RETURNING *",
    );
    let revoked: Vec<FormerKey> =
        update.bind(agent.as_str()).bind(key.as_bytes()).fetch_all(&mut **edit).await?;
    Ok(revoked.into_iter().max_by_key(|key| key.id))
}
