//! All SQL on `peer_notes`.

use beam_protocol::BeamId;
use sqlx::{FromRow, PgExecutor, types::Json};

use super::notes::Notes;
use crate::{
    directory::agents::AgentId,
    platform::{changes::Edit, error::Result},
};

#[derive(FromRow)]
pub struct Noted {
    #[sqlx(try_from = "String")]
    pub peer: BeamId,
    #[sqlx(json)]
    pub notes: Notes,
}

/// About every peer, or `only` one.
pub async fn notes(
    db: impl PgExecutor<'_>,
    agent: AgentId,
    only: Option<&BeamId>,
) -> Result<Vec<Noted>> {
    let select = sqlx::query_as(
        "SELECT peer, notes FROM peer_notes WHERE agent_id = $1 AND peer = coalesce($2, peer)",
    );
    Ok(select.bind(agent).bind(only.map(BeamId::as_str)).fetch_all(db).await?)
}

pub async fn count_peers(edit: &mut Edit<'_>, agent: AgentId) -> Result<i64> {
    let select = sqlx::query_scalar("SELECT count(*) FROM peer_notes WHERE agent_id = $1");
    Ok(select.bind(agent).fetch_one(&mut **edit).await?)
}

pub async fn save(edit: &mut Edit<'_>, agent: AgentId, peer: &BeamId, notes: &Notes) -> Result<()> {
    sqlx::query(
        "INSERT INTO peer_notes (agent_id, peer, notes, bytes) VALUES ($1, $2, $3, $4)
         ON CONFLICT (agent_id, peer) DO UPDATE SET notes = $3",
    )
    .bind(agent)
    .bind(peer.as_str())
    .bind(Json(notes))
    .bind(Notes::BYTES as i32)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

pub async fn forget(edit: &mut Edit<'_>, agent: AgentId, peer: &BeamId) -> Result<()> {
    let delete = sqlx::query("DELETE FROM peer_notes WHERE agent_id = $1 AND peer = $2");
    delete.bind(agent).bind(peer.as_str()).execute(&mut **edit).await?;
    Ok(())
}
