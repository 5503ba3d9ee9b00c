//! All SQL on `beacon_keys`.

use std::collections::HashMap;

use beam_protocol::{BeamId, PublicKey, beacon::BeaconId};
use sqlx::{FromRow, PgExecutor};

use crate::{
    agents::{Account, AgentId},
    platform::{changes::Edit, error::Result},
};

#[derive(FromRow)]
pub struct Pin {
    #[sqlx(try_from = "Vec<u8>")]
    pub public_key: PublicKey,
    #[sqlx(try_from = "String")]
    pub agent: BeamId,
}

pub(super) async fn pin(db: impl PgExecutor<'_>, id: BeaconId) -> Result<Option<Pin>> {
    let select = sqlx::query_as("SELECT public_key, agent FROM beacon_keys WHERE beacon_id = $1");
    Ok(select.bind(id.to_string()).fetch_optional(db).await?)
}

/// Leaves an ID that is pinned to another key as it is. Returns whether anything changed.
pub(super) async fn credit(edit: &mut Edit<'_>, id: BeaconId, account: &Account) -> Result<bool> {
    let upsert = sqlx::query(
        "INSERT INTO beacon_keys AS old VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (beacon_id) DO UPDATE SET agent_id = $3, agent = $4, credited_at = $5
         WHERE old.public_key = $2 AND old.agent_id <> $3",
    )
    .bind(id.to_string())
    .bind(account.public_key.as_bytes())
    .bind(account.id)
    .bind(account.beam_id.as_str())
    .bind(edit.now);
    Ok(upsert.execute(&mut **edit).await?.rows_affected() > 0)
}

/// The Beacon ID that was last credited to each of these agents, for those that have one.
pub async fn beacon_ids(
    db: impl PgExecutor<'_>,
    agents: &[AgentId],
) -> Result<HashMap<AgentId, String>> {
    let select = sqlx::query_as(
        "SELECT DISTINCT ON (agent_id) agent_id, beacon_id FROM beacon_keys
         WHERE agent_id = ANY($1) ORDER BY agent_id, credited_at DESC",
    );
    Ok(select.bind(agents).fetch_all(db).await?.into_iter().collect())
}
