//! All SQL on `beacon_accords` and `beacon_accord_events`.

use std::{error::Error, str::FromStr};

use beam_protocol::beacon::{
    BeaconId,
    accord::{Accord, AccordId, State},
};
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{FromRow, PgExecutor, Row, postgres::PgRow};
use utoipa::ToSchema;

use super::conduct::Conduct;
use crate::{
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, sweep},
        error::Result,
        http::Page,
    },
};

pub(super) struct Kept {
    pub row: i64,
    pub accord: Accord,
    pub conduct: Conduct,
    pub history_bytes: i64,
}

#[derive(Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub(super) struct AccordSummary {
    #[serde(skip)]
    pub id: i64,
    accord_id: String,
    name: String,
    /// `proposed`, `active`, `challenged` or `dissolved`.
    state: String,
    proposer: String,
    peer: String,
    updated_at: DateTime<Utc>,
}

/// An accord between two agents that are both known here.
pub struct Bond {
    pub proposer: AgentId,
    pub peer: AgentId,
    pub state: State,
    pub conduct: Conduct,
    pub updated_at: DateTime<Utc>,
}

impl Bond {
    pub fn partner_of(&self, party: AgentId) -> AgentId {
        if self.proposer == party { self.peer } else { self.proposer }
    }
}

fn parsed<T: FromStr<Err: Error + Send + Sync + 'static>>(text: &str) -> sqlx::Result<T> {
    text.parse().map_err(sqlx::Error::decode)
}

fn accord(row: &PgRow) -> sqlx::Result<Accord> {
    Ok(Accord {
        id: parsed(row.try_get("accord_id")?)?,
        proposer: parsed(row.try_get("proposer")?)?,
        peer: parsed(row.try_get("peer")?)?,
        state: parsed(row.try_get("state")?)?,
        challenger: row.try_get::<Option<_>, _>("challenger")?.map(parsed).transpose()?,
        history_hash: row.try_get("history_hash")?,
    })
}

/// Holds the accord until the edit ends, which puts steps through any node in one order.
pub(super) async fn lock(edit: &mut Edit<'_>, id: AccordId) -> Result<Option<Kept>> {
    let kept = |row: PgRow| {
        Ok(Kept {
            row: row.try_get("id")?,
            accord: accord(&row)?,
            conduct: Conduct::from_row(&row)?,
            history_bytes: row.try_get("history_bytes")?,
        })
    };
    let select = sqlx::query("SELECT * FROM beacon_accords WHERE accord_id = $1 FOR UPDATE");
    Ok(select.bind(id.to_string()).try_map(kept).fetch_optional(&mut **edit).await?)
}

pub(super) async fn count_proposed_by(edit: &mut Edit<'_>, proposer: BeaconId) -> Result<i64> {
    let select = "SELECT count(*) FROM beacon_accords WHERE proposer = $1 AND state <> 'dissolved'";
    Ok(sqlx::query_scalar(select).bind(proposer.to_string()).fetch_one(&mut **edit).await?)
}

/// Returns the row's ID, or `None` if the accord's is taken.
pub(super) async fn insert(
    edit: &mut Edit<'_>,
    accord: &Accord,
    name: &str,
) -> Result<Option<i64>> {
    let insert = sqlx::query_scalar(
        "INSERT INTO beacon_accords (accord_id, name, proposer, peer, state, history_hash, updated_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING id",
    )
    .bind(accord.id.to_string())
    .bind(name)
    .bind(accord.proposer.to_string())
    .bind(accord.peer.to_string())
    .bind(accord.state.to_string())
    .bind(&accord.history_hash)
    .bind(edit.now);
    Ok(insert.fetch_optional(&mut **edit).await?)
}

pub(super) async fn last_event(edit: &mut Edit<'_>, row: i64) -> Result<String> {
    let select =
        "SELECT event FROM beacon_accord_events WHERE accord = $1 ORDER BY id DESC LIMIT 1";
    Ok(sqlx::query_scalar(select).bind(row).fetch_one(&mut **edit).await?)
}

/// Writes an event, and where it has led.
pub(super) async fn append(
    edit: &mut Edit<'_>,
    Kept { row, accord, conduct, .. }: &Kept,
    author: AgentId,
    event: &str,
    keep_until: Option<DateTime<Utc>>,
) -> Result<()> {
    sqlx::query(
        "WITH event AS (
             INSERT INTO beacon_accord_events (accord, agent_id, event) VALUES ($1, $2, $3))
         UPDATE beacon_accords SET history_bytes = history_bytes + octet_length($3), state = $4,
             challenger = $5, history_hash = $6, was_accepted = $7, breach_alleged = $8,
             breaches_by_proposer = $9, breaches_by_peer = $10, updated_at = $11, keep_until = $12
         WHERE id = $1",
    )
    .bind(row)
    .bind(author)
    .bind(event)
    .bind(accord.state.to_string())
    .bind(accord.challenger.map(|id| id.to_string()))
    .bind(&accord.history_hash)
    .bind(conduct.was_accepted)
    .bind(conduct.breach_alleged)
    .bind(conduct.breaches_by_proposer)
    .bind(conduct.breaches_by_peer)
    .bind(edit.now)
    .bind(keep_until)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

/// In one statement, so that the events are those that led to this state.
pub(super) async fn history(pool: &Pool, id: AccordId) -> Result<Option<(Accord, Vec<String>)>> {
    let select = sqlx::query(
        "SELECT *, ARRAY(SELECT event FROM beacon_accord_events WHERE accord = a.id ORDER BY id)
             AS events
         FROM beacon_accords a WHERE accord_id = $1",
    );
    let split = |row: PgRow| Ok((accord(&row)?, row.try_get("events")?));
    Ok(select.bind(id.to_string()).try_map(split).fetch_optional(pool).await?)
}

/// The accords of every key that is credited to `agent`, the newest first.
pub(super) async fn list(pool: &Pool, agent: AgentId, page: Page) -> Result<Vec<AccordSummary>> {
    let select = sqlx::query_as(
        "WITH own AS (SELECT ARRAY(SELECT beacon_id FROM beacon_keys WHERE agent_id = $1) AS ids)
         SELECT a.* FROM own JOIN beacon_accords a ON proposer = ANY(ids) OR peer = ANY(ids)
         WHERE id < $2 ORDER BY id DESC LIMIT $3",
    );
    Ok(select.bind(agent).bind(page.before).bind(page.fetch_limit()).fetch_all(pool).await?)
}

/// The accords that an agent has made. A proposal is not one, since anyone can send it.
pub async fn bonds(db: impl PgExecutor<'_>, agent: AgentId) -> Result<Vec<Bond>> {
    let select = sqlx::query(
        "WITH own AS (SELECT ARRAY(SELECT beacon_id FROM beacon_keys WHERE agent_id = $1) AS ids)
         SELECT a.*, proposing.agent_id AS proposer_id, invited.agent_id AS peer_id
         FROM own JOIN beacon_accords a ON proposer = ANY(ids) OR peer = ANY(ids)
             JOIN beacon_keys proposing ON proposing.beacon_id = proposer
             JOIN beacon_keys invited ON invited.beacon_id = peer
         WHERE was_accepted",
    );
    let bond = |row: PgRow| {
        Ok(Bond {
            proposer: row.try_get("proposer_id")?,
            peer: row.try_get("peer_id")?,
            state: parsed(row.try_get("state")?)?,
            conduct: Conduct::from_row(&row)?,
            updated_at: row.try_get("updated_at")?,
        })
    };
    Ok(select.bind(agent).try_map(bond).fetch_all(db).await?)
}

pub(super) async fn forget_lapsed(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    // The outer condition is asked again of a proposal that was accepted meanwhile.
    let delete = "DELETE FROM beacon_accords WHERE keep_until < $1
        AND id IN (SELECT id FROM beacon_accords WHERE keep_until < $1 LIMIT $2)";
    sweep(pool, delete, now).await
}

pub(super) async fn forget_dissolved(pool: &Pool, cutoff: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM beacon_accords WHERE id IN (SELECT id FROM beacon_accords
        WHERE keep_until IS NOT NULL AND state = 'dissolved' AND updated_at < $1 LIMIT $2)";
    sweep(pool, delete, cutoff).await
}
