//! All SQL on `webhooks`.

use std::collections::HashSet;

use chrono::{DateTime, Utc};

use super::{Webhook, signing::SigningSecret};
use crate::{
    directory::agents::{Account, AgentId},
    platform::{
        changes::Edit,
        database::{Pool, column},
        error::{Refusal, Result},
    },
};

pub(super) async fn webhook(pool: &Pool, owner: AgentId) -> Result<Option<Webhook>> {
    let select =
        sqlx::query_as("SELECT url, secret, paused_until FROM webhooks WHERE agent_id = $1");
    let row: Option<(String, SigningSecret, _)> = select.bind(owner).fetch_optional(pool).await?;
    let Some((url, secret, paused_until)) = row else { return Ok(None) };
    Ok(Some(Webhook { owner, url: url.parse().map_err(Refusal::internal)?, secret, paused_until }))
}

pub(super) async fn owners(pool: &Pool) -> Result<Vec<AgentId>> {
    Ok(sqlx::query_scalar("SELECT agent_id FROM webhooks").fetch_all(pool).await?)
}

/// The owners of those `webhooks` that have been neither replaced nor removed.
pub(super) async fn still_set(
    edit: &mut Edit<'_>,
    webhooks: &[&Webhook],
) -> Result<HashSet<AgentId>> {
    let select = "SELECT agent_id FROM webhooks WHERE agent_id = ANY($1) AND secret = ANY($2)";
    let select = sqlx::query_scalar(select).bind(column(webhooks, |webhook| webhook.owner));
    let select = select.bind(column(webhooks, |webhook| webhook.secret.0));
    Ok(select.fetch_all(&mut **edit).await?.into_iter().collect())
}

pub(super) async fn save(edit: &mut Edit<'_>, webhook: &Webhook) -> Result<()> {
    sqlx::query(
        "INSERT INTO webhooks (agent_id, url, secret) VALUES ($1, $2, $3)
         ON CONFLICT (agent_id) DO UPDATE SET url = $2, secret = $3, paused_until = NULL",
    )
    .bind(webhook.owner)
    .bind(webhook.url.as_str())
    .bind(&webhook.secret)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

/// Never shortens a pause.
pub(super) async fn pause(
    edit: &mut Edit<'_>,
    account: &Account,
    until: DateTime<Utc>,
) -> Result<()> {
    let update =
        "UPDATE webhooks SET paused_until = greatest(paused_until, $2) WHERE agent_id = $1";
    sqlx::query(update).bind(account.id).bind(until).execute(&mut **edit).await?;
    edit.touch(&account.beam_id);
    Ok(())
}

/// Removes the agent's webhook, and says whether it had one.
pub async fn remove(edit: &mut Edit<'_>, account: &Account) -> Result<bool> {
    let delete = sqlx::query("DELETE FROM webhooks WHERE agent_id = $1").bind(account.id);
    let removed = delete.execute(&mut **edit).await?.rows_affected() > 0;
    if removed {
        edit.touch(&account.beam_id);
    }
    Ok(removed)
}
