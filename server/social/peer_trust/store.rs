//! All SQL on `peer_notes`.

use beam_protocol::{BeamId, PublicKey, beacon::BeaconId};
use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgExecutor, PgPool, types::Json};

use super::notes::Notes;
use crate::{
    agents::{AgentId, AgentStatus},
    platform::{changes::Edit, database::column, error::Result},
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

/// What the public record says of a peer's key and heartbeats.
#[derive(FromRow)]
pub struct Pulse {
    #[sqlx(try_from = "String")]
    pub beam_id: BeamId,
    #[sqlx(try_from = "Vec<u8>")]
    pub public_key: PublicKey,
    pub last_seen: Option<DateTime<Utc>>,
    pub status: Option<AgentStatus>,
}

impl Pulse {
    /// The address that its key has, or had, as a Beacon agent.
    pub fn key_address(&self) -> BeamId {
        BeaconId::of(&self.public_key).beam_id()
    }
}

pub async fn pulses(pool: &PgPool, peers: &[BeamId]) -> Result<Vec<Pulse>> {
    let select = sqlx::query_as(
        "SELECT beam_id, public_key, last_seen, status FROM agents
         WHERE beam_id = ANY($1) AND NOT deleted",
    );
    Ok(select.bind(column(peers, BeamId::as_str)).fetch_all(pool).await?)
}
