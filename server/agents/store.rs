//! All SQL on `agents`, except search. Each write announces what it changed.

use std::collections::HashMap;

use beam_protocol::{BeamId, PublicKey};
use chrono::{DateTime, Utc};
use sqlx::{FromRow, PgExecutor, PgPool, Row, postgres::PgRow};

use super::{
    Account, AgentId, AgentStatus, Profile, Visibility, not_registered,
    record::{RecordRow, record_columns},
    search::terms,
};
use crate::platform::{
    changes::{Change, Edit},
    database::column,
    error::Result,
    http::Page,
};

macro_rules! account_columns {
    () => {
        "id, beam_id, public_key, key_created_at, created_at, deleted, unconfirmed, suspended,
         sponsor_id"
    };
}

#[derive(FromRow)]
struct Address {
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

pub(super) async fn account(pool: &PgPool, id: &BeamId) -> Result<Option<Account>> {
    let select = concat!("SELECT ", account_columns!(), " FROM agents WHERE beam_id = $1");
    Ok(sqlx::query_as(select).bind(id.as_str()).fetch_optional(pool).await?)
}

pub(super) async fn record(pool: &PgPool, id: &BeamId) -> Result<Option<RecordRow>> {
    let select =
        concat!("SELECT ", record_columns!(), " FROM agents WHERE beam_id = $1 AND NOT deleted");
    Ok(sqlx::query_as(select).bind(id.as_str()).fetch_optional(pool).await?)
}

pub(super) async fn records(pool: &PgPool, ids: &[AgentId]) -> Result<Vec<NumberedRecord>> {
    let select = concat!("SELECT id, ", record_columns!(), " FROM agents WHERE id = ANY($1)");
    Ok(sqlx::query_as(select).bind(ids).fetch_all(pool).await?)
}

/// A walk, since an index on `last_seen` would make every heartbeat dearer.
pub(super) async fn silent(
    pool: &PgPool,
    since: DateTime<Utc>,
    page: Page,
) -> Result<Vec<NumberedRecord>> {
    let select = sqlx::query_as(concat!(
        "SELECT id, ",
        record_columns!(),
        " FROM agents WHERE listed AND last_seen <= $1 AND status IS DISTINCT FROM 'shutting_down'
             AND id < $2 ORDER BY id DESC LIMIT $3"
    ));
    Ok(select.bind(since).bind(page.before).bind(page.fetch_limit()).fetch_all(pool).await?)
}

pub(super) async fn is_key_of_suspended(pool: &PgPool, key: &PublicKey) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM agents WHERE suspended AND public_key = $1)";
    Ok(sqlx::query_scalar(select).bind(key.as_bytes()).fetch_one(pool).await?)
}

pub(super) async fn addresses(pool: &PgPool, ids: &[AgentId]) -> Result<HashMap<AgentId, BeamId>> {
    let select = sqlx::query_as("SELECT id, beam_id FROM agents WHERE id = ANY($1)");
    let rows: Vec<Address> = select.bind(ids).fetch_all(pool).await?;
    Ok(rows.into_iter().map(|row| (row.id, row.beam_id)).collect())
}

/// Holds the agent's row until the edit ends, which serialises all changes to one account.
pub async fn lock(edit: &mut Edit<'_>, id: &BeamId) -> Result<Option<(Account, Profile)>> {
    let select = sqlx::query(concat!(
        "SELECT ",
        account_columns!(),
        ", display_name, capabilities, description, logo_url, website, unlisted
         FROM agents WHERE beam_id = $1 FOR NO KEY UPDATE"
    ));
    let split = |row: PgRow| Ok((Account::from_row(&row)?, Profile::from_row(&row)?));
    Ok(select.bind(id.as_str()).try_map(split).fetch_optional(&mut **edit).await?)
}

/// Like [`lock`], with a 404 for an agent that is absent or deleted.
pub async fn lock_live(edit: &mut Edit<'_>, id: &BeamId) -> Result<(Account, Profile)> {
    let found = lock(edit, id).await?;
    found.filter(|(account, _)| !account.deleted).ok_or_else(|| not_registered(id))
}

/// Locks in the order of the IDs, so that two nodes cannot deadlock. Returns each creation time.
pub async fn lock_all(
    edit: &mut Edit<'_>,
    ids: &[AgentId],
) -> Result<Vec<(AgentId, DateTime<Utc>)>> {
    let select =
        "SELECT id, created_at FROM agents WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE";
    Ok(sqlx::query_as(select).bind(ids).fetch_all(&mut **edit).await?)
}

/// `None` if the ID is taken.
pub async fn insert(
    edit: &mut Edit<'_>,
    id: &BeamId,
    key: &PublicKey,
    profile: &Profile,
) -> Result<Option<Account>> {
    let insert = sqlx::query(concat!(
        "INSERT INTO agents (display_name, capabilities, description, logo_url, website, unlisted,
             search_name, search_words, beam_id, org, public_key, key_created_at, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12)
         ON CONFLICT (beam_id) DO NOTHING RETURNING ",
        account_columns!()
    ));
    let insert = bind_profile(insert, id, profile).bind(id.as_str()).bind(id.org());
    let row = insert.bind(key.as_bytes()).bind(edit.now).fetch_optional(&mut **edit).await?;
    edit.touch(id);
    Ok(row.as_ref().map(Account::from_row).transpose()?)
}

/// Also brings a deleted agent back as unconfirmed, and confirms one that is back.
pub async fn set_profile(edit: &mut Edit<'_>, account: &Account, profile: &Profile) -> Result<()> {
    let update = sqlx::query(
        "UPDATE agents SET display_name = $1, capabilities = $2, description = $3, logo_url = $4,
             website = $5, unlisted = $6, search_name = $7, search_words = $8,
             unconfirmed = deleted, deleted = false
         WHERE id = $9",
    );
    bind_profile(update, &account.beam_id, profile).bind(account.id).execute(&mut **edit).await?;
    edit.touch(&account.beam_id);
    Ok(())
}

type Query<'q> = sqlx::query::Query<'q, sqlx::Postgres, sqlx::postgres::PgArguments>;

fn bind_profile<'q>(query: Query<'q>, id: &BeamId, profile: &Profile) -> Query<'q> {
    query
        .bind(&profile.display_name)
        .bind(&profile.capabilities)
        .bind(&profile.description)
        .bind(&profile.logo_url)
        .bind(&profile.website)
        .bind(profile.visibility == Visibility::Unlisted)
        .bind(terms::searchable_name(id, profile))
        .bind(terms::searchable_words(id, profile))
}

/// Runs an update that ends in `RETURNING beam_id`, and announces `change` for each row.
async fn update(edit: &mut Edit<'_>, query: Query<'_>, change: fn(BeamId) -> Change) -> Result<()> {
    let id = |row: PgRow| row.try_get::<&str, _>(0)?.parse().map_err(sqlx::Error::decode);
    for id in query.try_map(id).fetch_all(&mut **edit).await? {
        edit.announce(change(id));
    }
    Ok(())
}

/// Leaves only the ID, its key and any suspension.
pub async fn delete(edit: &mut Edit<'_>, agent: AgentId) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents SET deleted = true, display_name = '', capabilities = '{}', description = NULL,
             logo_url = NULL, website = NULL, search_name = '', search_words = '{}', health = NULL,
             sponsor_id = NULL, inherited_domain = NULL, earned_trust = 0
         WHERE id = $1 RETURNING beam_id",
    );
    update(edit, query.bind(agent), Change::Account).await
}

pub async fn set_key(edit: &mut Edit<'_>, agent: AgentId, key: &PublicKey) -> Result<()> {
    let query =
        "UPDATE agents SET public_key = $2, key_created_at = $3 WHERE id = $1 RETURNING beam_id";
    let query = sqlx::query(query).bind(agent).bind(key.as_bytes()).bind(edit.now);
    update(edit, query, Change::Account).await
}

pub async fn set_suspended(edit: &mut Edit<'_>, agent: AgentId, suspended: bool) -> Result<()> {
    let query = sqlx::query("UPDATE agents SET suspended = $2 WHERE id = $1 RETURNING beam_id");
    update(edit, query.bind(agent).bind(suspended), Change::Account).await
}

/// Sets the agent's verified domain, and that of everyone it sponsors.
pub async fn set_domain(edit: &mut Edit<'_>, agent: AgentId, domain: Option<&str>) -> Result<()> {
    for query in [
        "UPDATE agents SET own_domain = $2 WHERE id = $1 RETURNING beam_id",
        "UPDATE agents SET inherited_domain = $2 WHERE sponsor_id = $1 RETURNING beam_id",
    ] {
        update(edit, sqlx::query(query).bind(agent).bind(domain), Change::Record).await?;
    }
    Ok(())
}

pub async fn own_domain(db: impl PgExecutor<'_>, agent: AgentId) -> Result<Option<String>> {
    let select = sqlx::query_scalar("SELECT own_domain FROM agents WHERE id = $1");
    Ok(select.bind(agent).fetch_one(db).await?)
}

/// Makes the agent a member under `sponsor`, or no member. The caller holds the sponsor's lock.
pub async fn set_sponsor(
    edit: &mut Edit<'_>,
    agent: AgentId,
    sponsor: Option<AgentId>,
) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents SET sponsor_id = $2,
             inherited_domain = (SELECT own_domain FROM agents WHERE id = $2)
         WHERE id = $1 RETURNING beam_id",
    );
    update(edit, query.bind(agent).bind(sponsor), Change::Account).await
}

/// Does [`set_sponsor`] for every member of `org`.
pub async fn move_members(edit: &mut Edit<'_>, org: &str, sponsor: Option<AgentId>) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents SET sponsor_id = $2,
             inherited_domain = (SELECT own_domain FROM agents WHERE id = $2)
         WHERE org = $1 AND sponsor_id IS NOT NULL RETURNING beam_id",
    );
    update(edit, query.bind(org).bind(sponsor), Change::Account).await
}

pub async fn oldest_in_org(db: impl PgExecutor<'_>, org: &str) -> Result<Option<AgentId>> {
    let select = sqlx::query_scalar("SELECT min(id) FROM agents WHERE org = $1 AND NOT deleted");
    Ok(select.bind(org).fetch_one(db).await?)
}

/// How many agents an org has, and how many of them are members.
pub async fn count_org(pool: &PgPool, org: &str) -> Result<(i64, i64)> {
    let select = "SELECT count(*), count(sponsor_id) FROM agents WHERE org = $1 AND NOT deleted";
    Ok(sqlx::query_as(select).bind(org).fetch_one(pool).await?)
}

/// How many agents there are, not counting the echo agent, and how many of them are verified.
pub async fn count_all(pool: &PgPool) -> Result<(i64, i64)> {
    let select = sqlx::query_as(
        "SELECT count(*), count(*) FILTER (WHERE verified) FROM agents
         WHERE NOT deleted AND beam_id <> $1",
    );
    Ok(select.bind(BeamId::echo().as_str()).fetch_one(pool).await?)
}

pub async fn has_proven_socket(pool: &PgPool, agent: AgentId) -> Result<bool> {
    let select = sqlx::query_scalar("SELECT has_proven_socket FROM agents WHERE id = $1");
    Ok(select.bind(agent).fetch_one(pool).await?)
}

/// What an agent has done since its row was last written. `None` leaves a column as it is.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    pub last_seen: Option<DateTime<Utc>>,
    pub status: Option<AgentStatus>,
    /// A JSON object.
    pub health: Option<String>,
    pub proved_socket: bool,
    pub intents_handled: i64,
}

/// Writes each agent's activity and the thousandths of trust that it has earned.
pub async fn set_activity(edit: &mut Edit<'_>, rows: &[(AgentId, i16, &Activity)]) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents a SET earned_trust = n.earned, last_seen = greatest(a.last_seen, n.seen),
             status = coalesce(n.status, a.status), health = coalesce(n.health, a.health),
             has_proven_socket = a.has_proven_socket OR n.proved,
             intents_handled = a.intents_handled + n.handled
         FROM unnest($1::int8[], $2::int2[], $3::timestamptz[], $4::text[], $5::text[], $6::bool[],
             $7::int8[]) AS n (id, earned, seen, status, health, proved, handled)
         WHERE a.id = n.id AND (a.earned_trust <> n.earned OR n.seen IS NOT NULL OR n.handled > 0)
         RETURNING a.beam_id",
    )
    .bind(column(rows, |row| row.0))
    .bind(column(rows, |row| row.1))
    .bind(column(rows, |row| row.2.last_seen))
    .bind(column(rows, |row| row.2.status))
    .bind(column(rows, |row| row.2.health.as_deref()))
    .bind(column(rows, |row| row.2.proved_socket))
    .bind(column(rows, |row| row.2.intents_handled));
    update(edit, query, Change::Record).await
}

/// The last heartbeat that was written.
pub async fn last_beat(pool: &PgPool, agent: AgentId) -> Result<Activity> {
    let select = sqlx::query_as("SELECT last_seen, status, health FROM agents WHERE id = $1");
    let (last_seen, status, health) = select.bind(agent).fetch_one(pool).await?;
    Ok(Activity { last_seen, status, health, ..Activity::default() })
}
