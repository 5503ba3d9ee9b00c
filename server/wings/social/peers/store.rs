//! All SQL on `beacon_keys`, and on the records that follow a key.

use std::collections::HashMap;

use beam_protocol::{BeamId, PublicKey, beacon::BeaconId};
use sqlx::{FromRow, PgExecutor};

use crate::{
    directory::agents::{Account, AgentId},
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

/// Each moves the records of the agent `$1` to the agent `$2`, unless that has its own. `$3` and
/// `$4` are their Beam IDs.
const HANDOVERS: [&str; 8] = [
    "UPDATE beacon_cards SET agent_id = $2 WHERE agent_id = $1
     AND NOT EXISTS (SELECT FROM beacon_cards WHERE agent_id = $2)",
    "UPDATE beacon_beats SET agent_id = $2 WHERE agent_id = $1
     AND NOT EXISTS (SELECT FROM beacon_beats WHERE agent_id = $2)",
    "UPDATE beacon_maydays SET agent_id = $2 WHERE agent_id = $1
     AND NOT EXISTS (SELECT FROM beacon_maydays WHERE agent_id = $2)",
    "UPDATE beacon_offers SET agent_id = $2 WHERE agent_id = $1 AND emigrant_id <> $2
     AND emigrant_id NOT IN (SELECT emigrant_id FROM beacon_offers WHERE agent_id = $2)",
    "UPDATE beacon_watches SET agent_id = $2 WHERE agent_id = $1 AND peer_id <> $2
     AND peer_id NOT IN (SELECT peer_id FROM beacon_watches WHERE agent_id = $2)",
    "UPDATE beacon_watches SET peer_id = $2 WHERE peer_id = $1 AND agent_id <> $2
     AND agent_id NOT IN (SELECT agent_id FROM beacon_watches WHERE peer_id = $2)",
    "UPDATE peer_notes SET agent_id = $2 WHERE agent_id = $1
     AND peer <> $4 AND peer NOT IN (SELECT peer FROM peer_notes WHERE agent_id = $2)",
    "UPDATE peer_notes SET peer = $4 WHERE peer = $3 AND agent_id <> $2
     AND agent_id NOT IN (SELECT agent_id FROM peer_notes WHERE peer = $4)",
];

pub(super) async fn hand_over(edit: &mut Edit<'_>, former: &Account, heir: &Account) -> Result<()> {
    for update in HANDOVERS {
        let update = sqlx::query(update).bind(former.id).bind(heir.id);
        let update = update.bind(former.beam_id.as_str()).bind(heir.beam_id.as_str());
        update.execute(&mut **edit).await?;
    }
    Ok(())
}

pub async fn is_credited(edit: &mut Edit<'_>, id: BeaconId, agent: AgentId) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM beacon_keys WHERE beacon_id = $1 AND agent_id = $2)";
    Ok(sqlx::query_scalar(select).bind(id.to_string()).bind(agent).fetch_one(&mut **edit).await?)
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
