//! All SQL on `webhooks`.

use super::{Webhook, signing::SigningSecret};
use crate::{
    directory::agents::{Account, AgentId},
    platform::{
        changes::Edit,
        database::Pool,
        error::{Refusal, Result},
    },
};

pub(super) async fn webhook(pool: &Pool, owner: AgentId) -> Result<Option<Webhook>> {
    let select = sqlx::query_as("SELECT url, secret FROM webhooks WHERE agent_id = $1");
    let row: Option<(String, SigningSecret)> = select.bind(owner).fetch_optional(pool).await?;
    let Some((url, secret)) = row else { return Ok(None) };
    Ok(Some(Webhook { owner, url: url.parse().map_err(Refusal::internal)?, secret }))
}

pub(super) async fn owners(pool: &Pool) -> Result<Vec<AgentId>> {
    Ok(sqlx::query_scalar("SELECT agent_id FROM webhooks").fetch_all(pool).await?)
}

pub(super) async fn save(edit: &mut Edit<'_>, webhook: &Webhook) -> Result<()> {
    sqlx::query(
        "INSERT INTO webhooks (agent_id, url, secret) VALUES ($1, $2, $3)
         ON CONFLICT (agent_id) DO UPDATE SET url = $2, secret = $3",
    )
    .bind(webhook.owner)
    .bind(webhook.url.as_str())
    .bind(&webhook.secret)
    .execute(&mut **edit)
    .await?;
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
