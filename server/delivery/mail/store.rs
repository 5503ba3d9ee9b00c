//! All SQL on `mail`.
//!
//! A queue's statistics are always stale. `IS TRUE` keeps the planner off the index by expiry,
//! through which it would read everyone's mail to find one agent's.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
    time::Duration,
};

use beam_protocol::{BeamId, Nonce, PublicKey, TraceParent};
use chrono::{DateTime, Utc};
use sqlx::PgExecutor;

use super::intake::NewMail;
use crate::{
    delivery::ledger::IntentId,
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Connection, Pool, column},
        error::Result,
        http::{MAX_PAGE_BYTES, Page},
    },
};

/// How much waits for one recipient from one sender.
#[derive(sqlx::FromRow)]
pub struct Count {
    pub recipient: AgentId,
    pub sender: AgentId,
    /// The sender's ID, if the mail crosses between directories.
    pub crossing_from: Option<String>,
    pub count: i64,
    pub has_untried: bool,
}

pub async fn count(db: &mut Connection, recipients: &[AgentId]) -> Result<Vec<Count>> {
    let select = sqlx::query_as(
        "SELECT recipient, sender, min(sender_id) FILTER (WHERE crosses) AS crossing_from, count(*),
             bool_or(attempts = 0) AS has_untried
         FROM mail WHERE recipient = ANY($1) GROUP BY 1, 2",
    );
    Ok(select.bind(recipients).fetch_all(db).await?)
}

pub struct NewRow<'a> {
    pub id: IntentId,
    pub mail: &'a NewMail,
    /// Set to store it as [`take`] would leave it.
    pub hidden_until: Option<DateTime<Utc>>,
}

pub async fn insert(edit: &mut Edit<'_>, rows: &[NewRow<'_>]) -> Result<()> {
    sqlx::query(
        "INSERT INTO mail (intent_id, nonce, sender, recipient, expires_at, frame_size, sender_id,
             sender_key, frame, name, on_behalf_of, traceparent, crosses, due_at, attempts,
             delivered_at)
         SELECT * FROM unnest($1::int8[], $2::text[], $3::int8[], $4::int8[],
             $5::timestamptz[], $6::int4[], $7::text[], $8::bytea[], $9::text[], $10::text[], $11::text[],
             $12::text[], $13::bool[], $14::timestamptz[], $15::int4[], $16::timestamptz[])",
    )
    .bind(column(rows, |row| row.id))
    .bind(column(rows, |row| row.mail.claim.nonce.as_str()))
    .bind(column(rows, |row| row.mail.claim.sender))
    .bind(column(rows, |row| row.mail.claim.recipient))
    .bind(column(rows, |row| row.mail.claim.deadline))
    .bind(column(rows, |row| row.mail.intent.frame_size() as i32))
    .bind(column(rows, |row| row.mail.intent.header().from.as_str()))
    .bind(column(rows, |row| *row.mail.intent.sender_key().as_bytes()))
    .bind(column(rows, |row| row.mail.frame.as_str()))
    .bind(column(rows, |row| row.mail.claim.name.as_str()))
    .bind(column(rows, |row| row.mail.intent.on_behalf_of().map(BeamId::as_str)))
    .bind(column(rows, |row| row.mail.claim.traceparent.as_ref().map(TraceParent::as_str)))
    .bind(column(rows, |row| row.mail.crossing.is_some()))
    .bind(column(rows, |row| row.hidden_until.unwrap_or(DateTime::UNIX_EPOCH)))
    .bind(column(rows, |row| i32::from(row.hidden_until.is_some())))
    .bind(column(rows, |row| row.hidden_until.and(Some(edit.now))))
    .execute(&mut **edit)
    .await?;
    Ok(())
}

/// Which mail to take, and for how long to hide it.
pub struct Selection<'a> {
    pub recipient: AgentId,
    pub count: usize,
    pub frame_sizes: RangeInclusive<usize>,
    pub except: Vec<&'a str>,
    /// The time doubles with each attempt, from the first of these to the second.
    pub hide_for: (Duration, Duration),
    /// Sets `delivered_at`. False for a webhook, whose post may fail.
    pub marks_delivered: bool,
}

#[derive(sqlx::FromRow)]
pub struct StoredMail {
    #[sqlx(try_from = "String")]
    pub nonce: Nonce,
    pub sender: AgentId,
    pub expires_at: DateTime<Utc>,
    pub delivered_at: Option<DateTime<Utc>>,
    #[sqlx(try_from = "Vec<u8>")]
    pub sender_key: PublicKey,
    pub frame: String,
    pub traceparent: Option<String>,
}

/// When a row is due: at the end of its lease if it is held, though not before `$grace_end`.
macro_rules! due {
    ($grace_end:literal) => {
        concat!(
            "CASE WHEN held_until IS NULL THEN due_at ELSE greatest(held_until, ",
            $grace_end,
            ") END"
        )
    };
}

/// The least tried first, and among those the oldest, up to about a page of bytes.
pub async fn take(
    pool: &Pool,
    selection: &Selection<'_>,
    now: DateTime<Utc>,
    grace_end: DateTime<Utc>,
) -> Result<Vec<StoredMail>> {
    let update = sqlx::query_as(concat!(
        "WITH taken AS (
             UPDATE mail SET attempts = attempts + 1, delivered_at = coalesce(delivered_at, $9),
                 due_at = $2 + make_interval(secs => least($7 * 2 ^ least(attempts, 30), $8)),
                 held_until = NULL
             WHERE nonce = ANY(ARRAY(
                 SELECT nonce FROM (
                     SELECT nonce, sum(bytes) OVER (ORDER BY attempts, intent_id) - bytes AS before
                     FROM (
                         SELECT nonce, attempts, intent_id, greatest(frame_size, octet_length(frame)) AS bytes
                         FROM mail
                         WHERE recipient = $1 AND (expires_at > $2) IS TRUE AND frame_size BETWEEN $3 AND $4
                             AND nonce NOT IN (SELECT unnest($5::text[])) AND ",
        due!("$11"),
        " <= $2
                         ORDER BY attempts, intent_id LIMIT $6 FOR UPDATE SKIP LOCKED) due
                 ) counted WHERE before < $10))
             RETURNING nonce, sender, attempts, expires_at, delivered_at, sender_key, frame, intent_id,
                 traceparent)
         SELECT * FROM taken ORDER BY attempts, intent_id",
    ))
    .bind(selection.recipient)
    .bind(now)
    .bind(*selection.frame_sizes.start() as i64)
    .bind(*selection.frame_sizes.end() as i64)
    .bind(&selection.except)
    .bind(selection.count as i64)
    .bind(selection.hide_for.0.as_secs_f64())
    .bind(selection.hide_for.1.as_secs_f64())
    .bind(selection.marks_delivered.then_some(now))
    .bind(MAX_PAGE_BYTES as i64)
    .bind(grace_end);
    Ok(update.fetch_all(pool).await?)
}

/// Those of `nonces` that still wait.
pub async fn find(pool: &Pool, nonces: &[&str]) -> Result<Vec<StoredMail>> {
    if nonces.is_empty() {
        return Ok(Vec::new());
    }
    let select =
        "SELECT nonce, sender, expires_at, delivered_at, sender_key, frame, traceparent FROM mail
                  WHERE nonce = ANY($1)";
    Ok(sqlx::query_as(select).bind(nonces).fetch_all(pool).await?)
}

pub async fn mark_delivered(pool: &Pool, nonce: &Nonce, now: DateTime<Utc>) -> Result<()> {
    let update = "UPDATE mail SET delivered_at = $2 WHERE nonce = $1 AND delivered_at IS NULL";
    sqlx::query(update).bind(nonce.as_str()).bind(now).execute(pool).await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct ListedMail {
    pub intent_id: IntentId,
    #[sqlx(flatten)]
    pub mail: StoredMail,
}

/// The newest first, whether or not it is hidden. It ends with the first that is past a page of bytes.
pub async fn waiting(
    pool: &Pool,
    recipient: AgentId,
    page: Page,
    now: DateTime<Utc>,
) -> Result<Vec<ListedMail>> {
    let select = sqlx::query_as(
        "SELECT intent_id, expires_at, nonce, sender, delivered_at, sender_key, frame, traceparent FROM (
             SELECT *, sum(octet_length(frame)) OVER (ORDER BY intent_id DESC) AS bytes_so_far
             FROM (SELECT * FROM mail
                 WHERE recipient = $1 AND (expires_at > $2) IS TRUE AND intent_id < $3
                 ORDER BY intent_id DESC LIMIT $4) newest
         ) counted WHERE bytes_so_far - octet_length(frame) <= $5 ORDER BY intent_id DESC",
    );
    let select = select.bind(recipient).bind(now).bind(page.before).bind(page.fetch_limit());
    Ok(select.bind(MAX_PAGE_BYTES as i64).fetch_all(pool).await?)
}

/// When the next of the mail that `selection` could take is due.
pub async fn next_due(
    pool: &Pool,
    selection: &Selection<'_>,
    now: DateTime<Utc>,
    grace_end: DateTime<Utc>,
) -> Result<Option<DateTime<Utc>>> {
    let select = sqlx::query_scalar(concat!(
        "SELECT min(",
        due!("$6"),
        ") FROM mail
         WHERE recipient = $1 AND (expires_at > $2) IS TRUE AND frame_size BETWEEN $3 AND $4
             AND nonce NOT IN (SELECT unnest($5::text[]))",
    ))
    .bind(selection.recipient)
    .bind(now)
    .bind(*selection.frame_sizes.start() as i64)
    .bind(*selection.frame_sizes.end() as i64)
    .bind(&selection.except)
    .bind(grace_end);
    Ok(select.fetch_one(pool).await?)
}

/// Puts mail back in its old place in the order.
pub async fn release(db: &mut Connection, nonces: &[Nonce]) -> Result<()> {
    let update = "UPDATE mail SET due_at = 'epoch', attempts = greatest(attempts - 1, 0)
        WHERE nonce = ANY(ARRAY(SELECT nonce FROM mail WHERE nonce = ANY($1) FOR UPDATE SKIP LOCKED))";
    sqlx::query(update).bind(column(nonces, Nonce::as_str)).execute(db).await?;
    Ok(())
}

/// For mail that was stored as taken, and then was not handed over.
pub async fn make_untried(pool: &Pool, nonces: &[&str]) -> Result<()> {
    let update = "UPDATE mail SET due_at = 'epoch', attempts = 0, delivered_at = NULL
        WHERE nonce = ANY($1) AND attempts = 1";
    sqlx::query(update).bind(nonces).execute(pool).await?;
    Ok(())
}

/// Also cuts every lease to one that ends by `latest_lease`.
pub async fn unhide_all(
    pool: &Pool,
    now: DateTime<Utc>,
    latest_lease: DateTime<Utc>,
) -> Result<()> {
    let update = sqlx::query(
        "UPDATE mail SET due_at = 'epoch', held_until = CASE WHEN held_until > $2 THEN $2 ELSE held_until END
         WHERE nonce = ANY(ARRAY(
             SELECT nonce FROM mail WHERE due_at > $1 OR held_until > $2 FOR UPDATE SKIP LOCKED))",
    );
    update.bind(now).bind(latest_lease).execute(pool).await?;
    Ok(())
}

/// Keeps each of these from being delivered until its time. Whoever holds mail has had it.
pub async fn hold(edit: &mut Edit<'_>, holds: &[(&Nonce, DateTime<Utc>)]) -> Result<()> {
    // By the primary key, which locks rows in the order that `remove` does.
    let update = sqlx::query(
        "UPDATE mail SET held_until = ($2::timestamptz[])[array_position($1::text[], nonce)],
             delivered_at = coalesce(delivered_at, $3)
         WHERE nonce = ANY($1)",
    );
    let update = update.bind(column(holds, |hold| hold.0.as_str())).bind(column(holds, |it| it.1));
    update.bind(edit.now).execute(&mut **edit).await?;
    Ok(())
}

/// Which of `agents` have mail. The hidden mail of those in `unhide` becomes due.
pub async fn having_mail(
    pool: &Pool,
    agents: &[AgentId],
    unhide: &[AgentId],
    now: DateTime<Utc>,
) -> Result<HashSet<AgentId>> {
    let select = sqlx::query_scalar(
        "WITH unhidden AS (
             UPDATE mail SET due_at = 'epoch' WHERE nonce = ANY(ARRAY(
                 SELECT nonce FROM mail WHERE recipient = ANY($2) AND due_at > $3 FOR UPDATE SKIP LOCKED)))
         SELECT agent FROM unnest($1::int8[]) agent
         WHERE (SELECT true FROM mail WHERE recipient = agent LIMIT 1)",
    );
    Ok(select.bind(agents).bind(unhide).bind(now).fetch_all(pool).await?.into_iter().collect())
}

#[derive(sqlx::FromRow)]
pub struct Removed {
    pub intent_id: IntentId,
    pub sender: AgentId,
    #[sqlx(try_from = "String")]
    pub sender_id: BeamId,
    pub expires_at: DateTime<Utc>,
    pub delivered_at: Option<DateTime<Utc>>,
    pub bytes: i32,
    pub crosses: bool,
    nonce: String,
}

/// By nonce. Whoever removes a row decides how that mail ended.
pub async fn remove(db: &mut Connection, nonces: &[&str]) -> Result<HashMap<String, Removed>> {
    let delete = sqlx::query_as(
        "DELETE FROM mail WHERE nonce = ANY($1)
         RETURNING nonce, intent_id, sender, sender_id, expires_at, delivered_at, crosses, octet_length(frame) AS bytes",
    );
    let rows: Vec<Removed> = delete.bind(nonces).fetch_all(db).await?;
    Ok(rows.into_iter().map(|row| (row.nonce.clone(), row)).collect())
}

pub async fn expired(pool: &Pool, now: DateTime<Utc>) -> Result<Vec<Nonce>> {
    let select = "SELECT nonce FROM mail WHERE expires_at <= $1 ORDER BY expires_at LIMIT 256";
    Ok(nonces(sqlx::query_scalar(select).bind(now).fetch_all(pool).await?))
}

pub async fn addressed_to(pool: &Pool, recipient: AgentId) -> Result<Vec<Nonce>> {
    let select = sqlx::query_scalar("SELECT nonce FROM mail WHERE recipient = $1");
    Ok(nonces(select.bind(recipient).fetch_all(pool).await?))
}

/// The next few after the nonce `after`. With no index by sender, this is a walk through all mail.
pub async fn sent_by(pool: &Pool, sender: AgentId, after: Option<&Nonce>) -> Result<Vec<Nonce>> {
    let select =
        "SELECT nonce FROM mail WHERE nonce > $2 AND sender = $1 ORDER BY nonce LIMIT 1024";
    let select = sqlx::query_scalar(select).bind(sender).bind(after.map_or("", Nonce::as_str));
    Ok(nonces(select.fetch_all(pool).await?))
}

/// Mail in one mailbox that the recipient's rules cannot tell apart.
#[derive(sqlx::FromRow)]
pub struct MailOfOneKind {
    #[sqlx(try_from = "String")]
    pub sender_id: BeamId,
    pub name: Option<String>,
    pub on_behalf_of: Option<String>,
    nonces: Vec<String>,
}

impl MailOfOneKind {
    pub fn into_nonces(self) -> Vec<Nonce> {
        nonces(self.nonces)
    }
}

pub async fn by_kind(pool: &Pool, recipient: AgentId) -> Result<Vec<MailOfOneKind>> {
    let select = sqlx::query_as(
        "SELECT sender_id, name, on_behalf_of, array_agg(nonce) AS nonces FROM mail
         WHERE recipient = $1 GROUP BY 1, 2, 3",
    );
    Ok(select.bind(recipient).fetch_all(pool).await?)
}

fn nonces(stored: Vec<String>) -> Vec<Nonce> {
    stored.into_iter().filter_map(|nonce| nonce.try_into().ok()).collect()
}

/// How far mail that still waits has come.
#[derive(sqlx::FromRow)]
pub struct MailState {
    nonce: String,
    /// When it was first handed over.
    pub delivered_at: Option<DateTime<Utc>>,
    /// The end of its lease, until it is delivered again.
    pub held_until: Option<DateTime<Utc>>,
    #[sqlx(try_from = "i32")]
    pub frame_size: usize,
}

/// By nonce.
pub async fn states(
    db: impl PgExecutor<'_>,
    nonces: &[&str],
) -> Result<HashMap<String, MailState>> {
    if nonces.is_empty() {
        return Ok(HashMap::new());
    }
    let select =
        "SELECT nonce, delivered_at, held_until, frame_size FROM mail WHERE nonce = ANY($1)";
    let rows: Vec<MailState> = sqlx::query_as(select).bind(nonces).fetch_all(db).await?;
    Ok(rows.into_iter().map(|row| (row.nonce.clone(), row)).collect())
}

/// How much mail waits in all, and which is the oldest.
pub async fn depth(pool: &Pool) -> Result<(i64, Option<IntentId>)> {
    Ok(sqlx::query_as("SELECT count(*), min(intent_id) FROM mail").fetch_one(pool).await?)
}
