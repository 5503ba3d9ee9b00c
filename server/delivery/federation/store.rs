//! All SQL on `peers` and `stand_ins`.

use beam_protocol::{AddressDomain, api::Effect};
use chrono::{DateTime, TimeDelta, Utc};
use sqlx::{PgExecutor, types::Json};

use super::{Crossing, Pair, Site, pin::Pin};
use crate::{
    directory::agents::AgentId,
    platform::{
        changes::{Change, Edit},
        database::{Pool, SWEEP_BATCH, sweep},
        error::Result,
        http::Limit,
    },
};

#[derive(Debug, sqlx::FromRow)]
pub struct PeerRow {
    #[sqlx(try_from = "String")]
    pub domain: AddressDomain,
    pub effect: Option<Effect>,
    pin: Option<Json<Pin>>,
    /// In a row.
    pub failures: i32,
    pub last_error: Option<String>,
    pub last_error_at: Option<DateTime<Utc>>,
    pub retry_at: Option<DateTime<Utc>>,
}

impl PeerRow {
    pub fn pin(&self) -> Option<&Pin> {
        self.pin.as_deref()
    }
}

pub async fn peer(db: impl PgExecutor<'_>, domain: &AddressDomain) -> Result<Option<PeerRow>> {
    let select = sqlx::query_as("SELECT * FROM peers WHERE domain = $1");
    Ok(select.bind(domain.as_str()).fetch_optional(db).await?)
}

pub async fn peers_after(pool: &Pool, after: &str, limit: Limit) -> Result<Vec<PeerRow>> {
    let select = sqlx::query_as("SELECT * FROM peers WHERE domain > $1 ORDER BY domain LIMIT $2");
    Ok(select.bind(after).bind(limit.with_lookahead()).fetch_all(pool).await?)
}

/// Makes the row first if there is none.
pub async fn lock_peer(edit: &mut Edit<'_>, domain: &AddressDomain) -> Result<PeerRow> {
    let upsert = sqlx::query_as(
        "INSERT INTO peers (domain, site, checked_at, created_at) VALUES ($1, $2, $3, $3)
         ON CONFLICT (domain) DO UPDATE SET site = $2 RETURNING *",
    );
    Ok(upsert
        .bind(domain.as_str())
        .bind(Site::of(domain))
        .bind(edit.now)
        .fetch_one(&mut **edit)
        .await?)
}

/// Those of `site`, and all.
pub async fn count_peers(edit: &mut Edit<'_>, site: &Site) -> Result<(i64, i64)> {
    let select =
        "SELECT count(*) FILTER (WHERE site = $1), count(*) FROM peers WHERE effect IS NULL";
    Ok(sqlx::query_as(select).bind(site).fetch_one(&mut **edit).await?)
}

/// Those whose last request has failed, and those for which DNS proposes another pin.
pub async fn count_troubled(pool: &Pool) -> Result<(i64, i64)> {
    let select = "SELECT count(last_error), count(pin ->> 'proposed') FROM peers
                  WHERE effect IS DISTINCT FROM 'deny'";
    Ok(sqlx::query_as(select).fetch_one(pool).await?)
}

pub async fn set_pin(edit: &mut Edit<'_>, domain: &AddressDomain, pin: &Pin) -> Result<()> {
    let update = sqlx::query("UPDATE peers SET pin = $2, retry_at = NULL WHERE domain = $1");
    update.bind(domain.as_str()).bind(Json(pin)).execute(&mut **edit).await?;
    Ok(())
}

pub async fn set_effect(edit: &mut Edit<'_>, domain: &AddressDomain, effect: Effect) -> Result<()> {
    let update = sqlx::query("UPDATE peers SET effect = $2 WHERE domain = $1");
    update.bind(domain.as_str()).bind(effect).execute(&mut **edit).await?;
    Ok(())
}

pub async fn delete_peer(edit: &mut Edit<'_>, domain: &AddressDomain) -> Result<bool> {
    let delete = sqlx::query("DELETE FROM peers WHERE domain = $1").bind(domain.as_str());
    Ok(delete.execute(&mut **edit).await?.rows_affected() > 0)
}

pub async fn add_failure(
    edit: &mut Edit<'_>,
    domain: &AddressDomain,
    error: &str,
    retry_at: Option<DateTime<Utc>>,
) -> Result<()> {
    let update = sqlx::query(
        "UPDATE peers SET last_error = $2, last_error_at = $3, retry_at = $4,
             failures = CASE WHEN $4 IS NULL THEN 0 ELSE least(failures + 1, 1000) END
         WHERE domain = $1",
    );
    update
        .bind(domain.as_str())
        .bind(error)
        .bind(edit.now)
        .bind(retry_at)
        .execute(&mut **edit)
        .await?;
    Ok(())
}

pub async fn clear_failures(edit: &mut Edit<'_>, domain: &AddressDomain) -> Result<()> {
    let update =
        "UPDATE peers SET failures = 0, last_error = NULL, last_error_at = NULL, retry_at = NULL
                  WHERE domain = $1";
    sqlx::query(update).bind(domain.as_str()).execute(&mut **edit).await?;
    Ok(())
}

/// That of one peer, or of all.
pub async fn end_back_offs(edit: &mut Edit<'_>, only: Option<&AddressDomain>) -> Result<()> {
    let update = sqlx::query_scalar(
        "UPDATE peers SET failures = 0, retry_at = NULL
         WHERE retry_at IS NOT NULL AND ($1::text IS NULL OR domain = $1) RETURNING domain",
    );
    let ended = update.bind(only.map(AddressDomain::as_str)).fetch_all(&mut **edit).await?;
    domains(ended).into_iter().for_each(|domain| edit.announce(Change::Domain(domain)));
    Ok(())
}

/// The pinned peers that have gone longest without a check, which now count as checked.
pub async fn claim_rechecks(
    pool: &Pool,
    before: DateTime<Utc>,
    now: DateTime<Utc>,
) -> Result<Vec<AddressDomain>> {
    let update = sqlx::query_scalar(
        "UPDATE peers SET checked_at = $2 WHERE domain IN (
             SELECT domain FROM peers
             WHERE checked_at < $1 AND pin IS NOT NULL AND effect IS DISTINCT FROM 'deny'
             ORDER BY checked_at LIMIT 512)
         RETURNING domain",
    );
    Ok(domains(update.bind(before).bind(now).fetch_all(pool).await?))
}

/// Those that were only looked up or have only knocked, so that neither fills the table.
pub async fn forget_unused(pool: &Pool, before: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM peers WHERE domain IN (
                      SELECT domain FROM peers WHERE effect IS NULL AND greatest(created_at, last_error_at) < $1
                      AND (pin IS NULL OR NOT EXISTS (SELECT FROM stand_ins WHERE domain = peers.domain))
                      LIMIT $2)";
    sweep(pool, delete, before).await
}

/// Those that `maker` has made within `period`, and all of that time.
pub async fn count_stand_ins(
    edit: &mut Edit<'_>,
    maker: &Site,
    period: TimeDelta,
) -> Result<(i64, i64)> {
    let select = "SELECT count(*) FILTER (WHERE made_by = $1), count(*) FROM stand_ins WHERE created_at > $2";
    Ok(sqlx::query_as(select).bind(maker).bind(edit.now - period).fetch_one(&mut **edit).await?)
}

pub async fn insert_stand_in(
    edit: &mut Edit<'_>,
    agent: AgentId,
    crossing: &Crossing,
    maker: &Site,
) -> Result<()> {
    let Pair { home, peer } = crossing.pair();
    let insert = sqlx::query("INSERT INTO stand_ins VALUES ($1, $2, $3, $4, $5, $6)");
    let insert = insert.bind(agent).bind(peer.as_str()).bind(Site::of(&peer)).bind(home.as_str());
    insert.bind(maker).bind(edit.now).execute(&mut **edit).await?;
    Ok(())
}

/// The next few, with their sites and the sizes of their copies of keys.
pub async fn stand_ins_after(
    pool: &Pool,
    after: Option<AgentId>,
) -> Result<Vec<(AgentId, Site, i64)>> {
    let select = "SELECT agent_id, site, coalesce(octet_length(keys), 0)::int8 FROM stand_ins
                  WHERE agent_id > coalesce($1, 0) ORDER BY 1 LIMIT $2";
    Ok(sqlx::query_as(select).bind(after).bind(SWEEP_BATCH).fetch_all(pool).await?)
}

pub async fn keys_of(pool: &Pool, stand_in: AgentId) -> Result<Option<String>> {
    let select = sqlx::query_scalar("SELECT keys FROM stand_ins WHERE agent_id = $1");
    Ok(select.bind(stand_in).fetch_optional(pool).await?.flatten())
}

pub async fn save_keys(edit: &mut Edit<'_>, stand_in: AgentId, keys: &str) -> Result<()> {
    let update = sqlx::query("UPDATE stand_ins SET keys = $2 WHERE agent_id = $1");
    update.bind(stand_in).bind(keys).execute(&mut **edit).await?;
    Ok(())
}

/// The domain of ours that has last met a new agent of `peer`.
pub async fn home_for(pool: &Pool, peer: &AddressDomain) -> Result<Option<AddressDomain>> {
    let select = sqlx::query_scalar(
        "SELECT home FROM stand_ins WHERE domain = $1 ORDER BY agent_id DESC LIMIT 1",
    );
    Ok(domains(select.bind(peer.as_str()).fetch_all(pool).await?).pop())
}

/// Pairs of domains whose agents have dealt with each other, the latest to meet first.
pub async fn latest_pairs(pool: &Pool) -> Result<Vec<Pair>> {
    let select =
        "SELECT home, domain FROM stand_ins JOIN peers USING (domain) WHERE pin IS NOT NULL
                  GROUP BY 1, 2 ORDER BY max(agent_id) DESC LIMIT 1000";
    let rows: Vec<(String, String)> = sqlx::query_as(select).fetch_all(pool).await?;
    let pair = |(home, peer): (String, String)| {
        Some(Pair { home: home.parse().ok()?, peer: peer.parse().ok()? })
    };
    Ok(rows.into_iter().filter_map(pair).collect())
}

pub fn domains(stored: Vec<String>) -> Vec<AddressDomain> {
    stored.into_iter().filter_map(|domain| domain.try_into().ok()).collect()
}
