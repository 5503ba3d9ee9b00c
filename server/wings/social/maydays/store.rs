//! All SQL on `beacon_maydays` and `beacon_offers`.

use beam_protocol::beacon::Mayday;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::value::RawValue;
use sqlx::{FromRow, Row, postgres::PgRow};
use utoipa::ToSchema;

use crate::{
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, sweep},
        error::Result,
        http::Page,
    },
    wings::social::inbox::Received,
};

/// A mayday's urgency and its ID as one number, so that a page's cursor holds both.
macro_rules! priority {
    () => {
        "id + 100000000000000000 *
         CASE urgency WHEN 'emergency' THEN 2 WHEN 'imminent' THEN 1 ELSE 0 END"
    };
}

macro_rules! call_columns {
    () => {
        concat!(
            priority!(),
            " AS priority, agent_id AS emigrant, beacon_id, name, urgency, reason, content_hash,
             received_at,
             (SELECT count(*) FROM beacon_offers WHERE emigrant_id = m.agent_id) AS offers"
        )
    };
}

#[derive(Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
#[schema(as = MaydayCall)]
pub struct MaydayRow {
    #[serde(skip)]
    pub priority: i64,
    #[serde(skip)]
    pub emigrant: AgentId,
    #[serde(rename = "agentId")]
    beacon_id: String,
    /// The name that the call gives, cut to 200 characters.
    pub name: String,
    /// `planned`, `imminent` or `emergency`.
    urgency: String,
    /// Cut to 1,000 characters.
    reason: String,
    content_hash: Option<String>,
    received_at: DateTime<Utc>,
    offers: i64,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = MaydayOffer)]
pub struct Offer {
    /// The Beacon ID of the would-be host.
    agent_id: String,
    received_at: DateTime<Utc>,
    #[schema(value_type = Object)]
    envelope: Box<RawValue>,
}

fn envelope(row: &PgRow) -> sqlx::Result<Box<RawValue>> {
    RawValue::from_string(row.try_get("envelope")?).map_err(sqlx::Error::decode)
}

/// False if the mayday that is kept was signed later.
pub async fn replace(
    edit: &mut Edit<'_>,
    received: &Received<'_>,
    mayday: &Mayday,
) -> Result<bool> {
    let upsert = sqlx::query(
        "INSERT INTO beacon_maydays AS old (agent_id, beacon_id, name, urgency, reason,
             content_hash, sent_at, received_at, envelope)
         VALUES ($1, $2, left($3, 200), $4, left($5, 1000), $6, $7, $8, $9)
         ON CONFLICT (agent_id) DO UPDATE SET id = DEFAULT, beacon_id = $2, name = excluded.name,
             urgency = $4, reason = excluded.reason, content_hash = $6, sent_at = $7,
             received_at = $8, envelope = $9
         WHERE old.sent_at <= $7",
    )
    .bind(received.sender.id)
    .bind(received.envelope.sender().to_string())
    .bind(&mayday.name)
    .bind(mayday.urgency.to_string())
    .bind(&mayday.reason)
    .bind(&mayday.content_hash)
    .bind(received.stamp.ts)
    .bind(edit.now)
    .bind(received.envelope.as_json());
    Ok(upsert.execute(&mut **edit).await?.rows_affected() > 0)
}

/// Holds the emigrant's mayday until the edit ends. False if there is none.
pub async fn lock(edit: &mut Edit<'_>, emigrant: AgentId) -> Result<bool> {
    let select = sqlx::query("SELECT FROM beacon_maydays WHERE agent_id = $1 FOR UPDATE");
    Ok(select.bind(emigrant).fetch_optional(&mut **edit).await?.is_some())
}

pub async fn count_other_offers(
    edit: &mut Edit<'_>,
    emigrant: AgentId,
    host: AgentId,
) -> Result<i64> {
    let select = "SELECT count(*) FROM beacon_offers WHERE emigrant_id = $1 AND agent_id <> $2";
    Ok(sqlx::query_scalar(select).bind(emigrant).bind(host).fetch_one(&mut **edit).await?)
}

pub async fn replace_offer(
    edit: &mut Edit<'_>,
    emigrant: AgentId,
    offer: &Received<'_>,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO beacon_offers VALUES ($1, $2, $3, $4, $5) ON CONFLICT (emigrant_id, agent_id)
         DO UPDATE SET beacon_id = $3, received_at = $4, envelope = $5",
    )
    .bind(emigrant)
    .bind(offer.sender.id)
    .bind(offer.envelope.sender().to_string())
    .bind(edit.now)
    .bind(offer.envelope.as_json())
    .execute(&mut **edit)
    .await?;
    Ok(())
}

/// The most urgent first, and then the latest.
pub async fn list(pool: &Pool, page: Page) -> Result<Vec<MaydayRow>> {
    let select = sqlx::query_as(concat!(
        "SELECT ",
        call_columns!(),
        " FROM beacon_maydays m WHERE ",
        priority!(),
        " < $1 ORDER BY priority DESC LIMIT $2"
    ));
    Ok(select.bind(page.before).bind(page.fetch_limit()).fetch_all(pool).await?)
}

pub async fn own(pool: &Pool, emigrant: AgentId) -> Result<Option<(MaydayRow, Box<RawValue>)>> {
    let select = sqlx::query(concat!(
        "SELECT envelope, ",
        call_columns!(),
        " FROM beacon_maydays m WHERE agent_id = $1"
    ));
    let split = |row: PgRow| Ok((MaydayRow::from_row(&row)?, envelope(&row)?));
    Ok(select.bind(emigrant).try_map(split).fetch_optional(pool).await?)
}

pub async fn offers(pool: &Pool, emigrant: AgentId) -> Result<Vec<Offer>> {
    let offer = |row: PgRow| {
        Ok(Offer {
            agent_id: row.try_get("beacon_id")?,
            received_at: row.try_get("received_at")?,
            envelope: envelope(&row)?,
        })
    };
    let select = "SELECT * FROM beacon_offers WHERE emigrant_id = $1 ORDER BY received_at";
    Ok(sqlx::query(select).bind(emigrant).try_map(offer).fetch_all(pool).await?)
}

pub async fn remove(edit: &mut Edit<'_>, emigrant: AgentId) -> Result<bool> {
    let delete = sqlx::query("DELETE FROM beacon_maydays WHERE agent_id = $1");
    Ok(delete.bind(emigrant).execute(&mut **edit).await?.rows_affected() > 0)
}

pub async fn forget_before(pool: &Pool, cutoff: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM beacon_maydays WHERE id IN
        (SELECT id FROM beacon_maydays WHERE received_at < $1 LIMIT $2)";
    sweep(pool, delete, cutoff).await
}
