//! The SQL that reads single agents.

use std::collections::HashMap;

use beam_protocol::{BeamId, PublicKey};
use beam_search::Sight;
use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgExecutor};

use super::{
    Account, Activity, AgentId,
    record::{RecordRow, record_columns},
};
use crate::platform::{
    database::{Pool, column},
    error::Result,
    http::Page,
};

macro_rules! account_columns {
    () => {
        "id, beam_id, public_key, key_created_at, created_at, deleted, unconfirmed, suspended,
         sponsor_id, private, sponsor_id IS NOT NULL OR former_member AS under_org_rules, remote,
         CASE WHEN federates THEN inherited_domain END AS address_domain"
    };
}
pub(super) use account_columns;

#[derive(FromRow)]
struct AddressRow {
    id: AgentId,
    #[sqlx(try_from = "String")]
    beam_id: BeamId,
}

#[derive(FromRow)]
pub(super) struct NumberedRecord {
    pub id: AgentId,
    #[sqlx(flatten)]
    pub record: RecordRow,
}

pub(super) async fn account(pool: &Pool, id: &BeamId) -> Result<Option<Account>> {
    let select = concat!("SELECT ", account_columns!(), " FROM agents WHERE beam_id = $1");
    Ok(sqlx::query_as(select).bind(id.as_str()).fetch_optional(pool).await?)
}

pub(super) async fn named_records(pool: &Pool, ids: &[BeamId]) -> Result<Vec<RecordRow>> {
    let select = concat!(
        "SELECT ",
        record_columns!(),
        " FROM agents WHERE beam_id = ANY($1) AND NOT deleted"
    );
    Ok(sqlx::query_as(select).bind(column(ids, BeamId::as_str)).fetch_all(pool).await?)
}

pub(super) async fn records(pool: &Pool, ids: &[AgentId]) -> Result<Vec<NumberedRecord>> {
    let select = concat!("SELECT id, ", record_columns!(), " FROM agents WHERE id = ANY($1)");
    Ok(sqlx::query_as(select).bind(ids).fetch_all(pool).await?)
}

pub(super) async fn listed_records(pool: &Pool, ids: &[AgentId]) -> Result<Vec<NumberedRecord>> {
    let select = concat!(
        "SELECT id, ",
        record_columns!(),
        " FROM agents WHERE id = ANY($1) AND listed IS TRUE"
    );
    Ok(sqlx::query_as(select).bind(ids).fetch_all(pool).await?)
}

/// A walk, since an index on `last_seen` would make every heartbeat dearer.
pub(super) async fn silent(
    pool: &Pool,
    since: DateTime<Utc>,
    sight: &Sight,
    page: Page,
) -> Result<Vec<NumberedRecord>> {
    let select = sqlx::query_as(concat!(
        "SELECT id, ",
        record_columns!(),
        " FROM agents WHERE listed AND last_seen <= $1 AND status IS DISTINCT FROM 'shutting_down'
             AND (NOT private OR $4 OR org = $5) AND id < $2 ORDER BY id DESC LIMIT $3"
    ));
    let own_org = if let Sight::Org(org) = sight { Some(org) } else { None };
    let select = select.bind(since).bind(page.before).bind(page.fetch_limit());
    Ok(select.bind(*sight == Sight::All).bind(own_org).fetch_all(pool).await?)
}

pub(super) async fn is_key_of_suspended(pool: &Pool, key: &PublicKey) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM agents WHERE suspended AND public_key = $1)";
    Ok(sqlx::query_scalar(select).bind(key.as_bytes()).fetch_one(pool).await?)
}

pub(super) async fn addresses(pool: &Pool, ids: &[AgentId]) -> Result<HashMap<AgentId, BeamId>> {
    let select = sqlx::query_as("SELECT id, beam_id FROM agents WHERE id = ANY($1)");
    let rows: Vec<AddressRow> = select.bind(ids).fetch_all(pool).await?;
    Ok(rows.into_iter().map(|row| (row.id, row.beam_id)).collect())
}

pub(super) async fn own_domain(db: impl PgExecutor<'_>, agent: AgentId) -> Result<Option<String>> {
    let select = sqlx::query_scalar("SELECT own_domain FROM agents WHERE id = $1");
    Ok(select.bind(agent).fetch_one(db).await?)
}

pub(super) async fn has_proven_socket(pool: &Pool, agent: AgentId) -> Result<bool> {
    let select = sqlx::query_scalar("SELECT has_proven_socket FROM agents WHERE id = $1");
    Ok(select.bind(agent).fetch_one(pool).await?)
}

pub(super) async fn last_beat(pool: &Pool, agent: AgentId) -> Result<Activity> {
    let select = sqlx::query_as("SELECT last_seen, status, health FROM agents WHERE id = $1");
    let (last_seen, status, health) = select.bind(agent).fetch_one(pool).await?;
    Ok(Activity { last_seen, status, health, ..Activity::default() })
}
