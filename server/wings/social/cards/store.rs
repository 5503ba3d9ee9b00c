//! All SQL on `beacon_cards`.

use beam_protocol::beacon::{BeaconId, Card};
use sqlx::PgExecutor;

use crate::{
    directory::agents::AgentId,
    platform::{changes::Edit, error::Result},
};

pub async fn card(db: impl PgExecutor<'_>, agent: AgentId, id: BeaconId) -> Result<Option<String>> {
    let select =
        sqlx::query_scalar("SELECT card FROM beacon_cards WHERE agent_id = $1 AND beacon_id = $2");
    Ok(select.bind(agent).bind(id.to_string()).fetch_optional(db).await?)
}

/// The hashes of the agent's cards, the current one first.
pub async fn history(edit: &mut Edit<'_>, agent: AgentId) -> Result<Vec<[u8; 32]>> {
    let select = sqlx::query_scalar("SELECT history FROM beacon_cards WHERE agent_id = $1");
    Ok(select.bind(agent).fetch_optional(&mut **edit).await?.unwrap_or_default())
}

pub async fn replace(
    edit: &mut Edit<'_>,
    agent: AgentId,
    card: &Card,
    history: &[[u8; 32]],
) -> Result<()> {
    sqlx::query(
        "INSERT INTO beacon_cards VALUES ($1, $2, $3, $4)
         ON CONFLICT (agent_id) DO UPDATE SET beacon_id = $2, card = $3, history = $4",
    )
    .bind(agent)
    .bind(card.id().to_string())
    .bind(card.as_json())
    .bind(history)
    .execute(&mut **edit)
    .await?;
    Ok(())
}
