//! All SQL on `crossings` and `early_cancels`: what peers have yet to hear about mail, and what we
//! have heard too early.
//!
//! A crossing has no message of its own. It commits with the mail, the report or the ending that is
//! news, and the message is made from those when it is sent.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use beam_federation::{MAX_MESSAGES, Task};
use beam_protocol::{Address, AddressDomain, BeamId, Nonce};
use chrono::{DateTime, Utc};

use super::{Crossing, Site, store::domains};
use crate::{
    delivery::ledger::{Claim, IntentId},
    platform::{
        changes::Edit,
        database::{Pool, column, sweep},
        error::Result,
        http::MAX_PAGE_BYTES,
    },
};

/// What a row of either table takes with its indexes.
pub const ROW_BYTES: usize = 512;
/// Longer than a request can take. After it, another node sends what one that died had taken.
const HIDE_FOR: Duration = Duration::from_secs(30);
/// A page of events with one of the largest size, and a result of that size.
const MAX_NEWS_BYTES: i64 = 576 * 1024;

pub struct NewCrossing<'a> {
    pub id: IntentId,
    pub claim: &'a Claim,
    pub crossing: &'a Crossing,
    pub own_id: &'a BeamId,
    pub frame_bytes: usize,
}

/// Mail that goes out is news at once.
pub async fn insert(edit: &mut Edit<'_>, batch: &[NewCrossing<'_>]) -> Result<()> {
    if batch.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO crossings (intent_id, nonce, peer, remote, own, own_id, inbound, expires_at, bytes,
             due_at, waiting_since)
         SELECT *, CASE WHEN NOT inbound THEN 'epoch'::timestamptz END, CASE WHEN NOT inbound THEN $10 END
         FROM unnest($1::int8[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bool[],
             $8::timestamptz[], $9::int8[]) AS c (id, nonce, peer, remote, own, own_id, inbound, until, bytes)",
    )
    .bind(column(batch, |it| it.id))
    .bind(column(batch, |it| it.claim.nonce.as_str()))
    .bind(column(batch, |it| it.crossing.remote.domain().as_str()))
    .bind(column(batch, |it| it.crossing.remote.to_string()))
    .bind(column(batch, |it| it.crossing.own.to_string()))
    .bind(column(batch, |it| it.own_id.as_str()))
    .bind(column(batch, |it| it.crossing.inbound))
    .bind(column(batch, |it| it.crossing.awaited_until.max(Some(it.claim.deadline))))
    .bind(column(batch, |it| if it.crossing.inbound { 0 } else { it.frame_bytes as i64 }))
    .bind(edit.now)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

pub struct News {
    pub id: IntentId,
    pub bytes: usize,
    /// The mail has ended without a result. Of mail that went out, its peer knows all else.
    pub is_failure: bool,
}

/// Returns the peers that have something to hear. Mail that does not cross is ignored.
pub async fn add_news(edit: &mut Edit<'_>, news: &[News]) -> Result<Vec<AddressDomain>> {
    if news.is_empty() {
        return Ok(Vec::new());
    }
    let update = sqlx::query_scalar(
        "WITH told AS (
             UPDATE crossings SET news = news + 1, due_at = 'epoch', waiting_since = coalesce(waiting_since, $4),
                 bytes = bytes + ($2::int8[])[array_position($1::int8[], intent_id)]
             WHERE intent_id = ANY(ARRAY(
                 SELECT intent_id FROM crossings WHERE intent_id = ANY($1) AND (inbound OR intent_id = ANY($3))
                 ORDER BY intent_id FOR UPDATE))
             RETURNING peer)
         SELECT DISTINCT peer FROM told",
    )
    .bind(column(news, |it| it.id))
    .bind(column(news, |it| it.bytes as i64))
    .bind(column(news.iter().filter(|it| it.is_failure), |it| it.id))
    .bind(edit.now);
    Ok(domains(update.fetch_all(&mut **edit).await?))
}

/// For mail that has been answered: if it went out, its peer needs to hear no more of it.
pub async fn remove_outbound(edit: &mut Edit<'_>, answered: &[IntentId]) -> Result<()> {
    if !answered.is_empty() {
        let delete = "DELETE FROM crossings WHERE intent_id = ANY(ARRAY(
                          SELECT intent_id FROM crossings WHERE intent_id = ANY($1) AND NOT inbound
                          ORDER BY intent_id FOR UPDATE))";
        sqlx::query(delete).bind(answered).execute(&mut **edit).await?;
    }
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct DueCrossing {
    pub intent_id: IntentId,
    #[sqlx(try_from = "String")]
    pub nonce: Nonce,
    #[sqlx(try_from = "String")]
    remote: Address,
    #[sqlx(try_from = "String")]
    own: Address,
    #[sqlx(try_from = "String")]
    pub own_id: BeamId,
    pub inbound: bool,
    pub told_events: i64,
    #[sqlx(try_from = "i64")]
    pub bytes: usize,
    news: i64,
}

impl DueCrossing {
    pub fn crossing(&self) -> Crossing {
        let (own, remote) = (self.own.clone(), self.remote.clone());
        Crossing { own, remote, inbound: self.inbound, awaited_until: None }
    }
}

/// The oldest first, up to about a page of bytes.
pub async fn take(
    pool: &Pool,
    peer: &AddressDomain,
    now: DateTime<Utc>,
) -> Result<Vec<DueCrossing>> {
    let update = sqlx::query_as(
        "WITH taken AS (
             UPDATE crossings SET due_at = $3 WHERE intent_id = ANY(ARRAY(
                 SELECT intent_id FROM (
                     SELECT intent_id, sum(bytes) OVER (ORDER BY due_at, intent_id) - bytes AS before FROM (
                         SELECT intent_id, due_at, least(bytes, $6) AS bytes FROM crossings
                         WHERE peer = $1 AND due_at <= $2 AND (expires_at > $2) IS TRUE
                         ORDER BY due_at, intent_id LIMIT $4 FOR UPDATE SKIP LOCKED) due
                 ) counted WHERE before < $5))
             RETURNING intent_id, nonce, remote, own, own_id, inbound, told_events, news, least(bytes, $6) AS bytes)
         SELECT * FROM taken ORDER BY intent_id",
    );
    let update =
        update.bind(peer.as_str()).bind(now).bind(now + HIDE_FOR).bind(MAX_MESSAGES as i64);
    Ok(update.bind(MAX_PAGE_BYTES as i64).bind(MAX_NEWS_BYTES).fetch_all(pool).await?)
}

/// What has become of a crossing that was taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    /// The peer needs to hear no more of it.
    Done,
    /// The peer has all the news, up to this event.
    Told(i64),
    /// The peer has the events up to this one, and more is due at once.
    Again(i64),
    /// The peer has no room for this one now, which must not hold up the others.
    Later,
}

pub async fn record(pool: &Pool, steps: &[(&DueCrossing, Step)], now: DateTime<Utc>) -> Result<()> {
    let told_events = |(row, step): &(&DueCrossing, Step)| match *step {
        Step::Told(events) | Step::Again(events) => events,
        Step::Done | Step::Later => row.told_events,
    };
    sqlx::query(
        "WITH steps AS (
             SELECT id, step, told, step = 'told' AND seen = news AS is_told
             FROM unnest($1::int8[], $2::text[], $3::int8[], $4::int8[]) AS s (id, step, told, seen)
             JOIN (SELECT intent_id, news FROM crossings WHERE intent_id = ANY($1)
                   ORDER BY intent_id FOR UPDATE) locked ON intent_id = id
         ), done AS (
             DELETE FROM crossings WHERE intent_id = ANY(ARRAY(SELECT id FROM steps WHERE step = 'done'))
         )
         UPDATE crossings SET told_events = greatest(told_events, told),
             bytes = CASE WHEN is_told THEN 0 ELSE bytes END,
             waiting_since = CASE WHEN is_told THEN NULL WHEN step = 'told' THEN $5 ELSE waiting_since END,
             refusals = CASE WHEN step = 'later' THEN least(refusals + 1, 30) ELSE 0 END,
             due_at = CASE WHEN is_told THEN NULL
                           WHEN step = 'later' THEN $5 + make_interval(secs => least(2 ^ refusals, 600))
                           ELSE 'epoch' END
         FROM steps WHERE intent_id = ANY($1) AND intent_id = id AND step <> 'done'",
    )
    .bind(column(steps, |(row, _)| row.intent_id))
    .bind(column(steps, |(_, step)| <&str>::from(step)))
    .bind(column(steps, told_events))
    .bind(column(steps, |(row, _)| row.news))
    .bind(now)
    .execute(pool)
    .await?;
    Ok(())
}

pub async fn next_due(
    pool: &Pool,
    peer: &AddressDomain,
    now: DateTime<Utc>,
) -> Result<Option<DateTime<Utc>>> {
    let select = "SELECT min(due_at) FROM crossings
                  WHERE peer = $1 AND due_at IS NOT NULL AND (expires_at > $2) IS TRUE";
    Ok(sqlx::query_scalar(select).bind(peer.as_str()).bind(now).fetch_one(pool).await?)
}

/// Those of `tasks` whose senders' directories have yet to hear their end.
pub async fn untold(pool: &Pool, tasks: &[IntentId]) -> Result<Vec<IntentId>> {
    let select = "SELECT intent_id FROM crossings WHERE intent_id = ANY($1) AND inbound";
    Ok(sqlx::query_scalar(select).bind(tasks).fetch_all(pool).await?)
}

/// For a node that starts, and may be the one that had taken them, or whose clock was set back.
pub async fn make_all_due(pool: &Pool) -> Result<()> {
    let update = "UPDATE crossings SET due_at = 'epoch' WHERE intent_id = ANY(ARRAY(
                      SELECT intent_id FROM crossings WHERE due_at > 'epoch' FOR UPDATE SKIP LOCKED))";
    sqlx::query(update).execute(pool).await?;
    Ok(())
}

#[derive(Default)]
pub struct Queue {
    pub length: i64,
    pub since: Option<DateTime<Utc>>,
}

/// Those of `peers`, or of all, that are not empty.
pub async fn queues(
    pool: &Pool,
    peers: Option<&[&str]>,
    now: DateTime<Utc>,
) -> Result<HashMap<AddressDomain, Queue>> {
    let select = sqlx::query_as(
        "SELECT peer, count(*), min(waiting_since) FROM crossings
         WHERE due_at IS NOT NULL AND (expires_at > $2) IS TRUE AND ($1::text[] IS NULL OR peer = ANY($1))
         GROUP BY peer",
    );
    let rows: Vec<(String, _, _)> = select.bind(peers).bind(now).fetch_all(pool).await?;
    Ok(rows
        .into_iter()
        .filter_map(|(peer, length, since)| Some((peer.parse().ok()?, Queue { length, since })))
        .collect())
}

/// Past the sender's deadline, each directory has ended mail by itself.
pub async fn forget_expired(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    let crossings = "DELETE FROM crossings WHERE intent_id IN
                         (SELECT intent_id FROM crossings WHERE expires_at < $1 LIMIT $2)";
    sweep(pool, crossings, now).await?;
    let cancels = "DELETE FROM early_cancels WHERE (nonce, sender) IN
                       (SELECT nonce, sender FROM early_cancels WHERE keep_until < $1 LIMIT $2)";
    sweep(pool, cancels, now).await
}

pub async fn remember_cancels(
    pool: &Pool,
    tasks: &[&Task],
    site: &Site,
    until: DateTime<Utc>,
) -> Result<()> {
    let insert = sqlx::query(
        "INSERT INTO early_cancels SELECT *, $3, $4 FROM unnest($1::text[], $2::text[]) ORDER BY 1, 2
         ON CONFLICT DO NOTHING",
    );
    let insert = insert
        .bind(column(tasks, |it| it.nonce.as_str()))
        .bind(column(tasks, |it| it.from.to_string()));
    insert.bind(site).bind(until).execute(pool).await?;
    Ok(())
}

/// The nonces of those of `tasks` whose senders have cancelled them.
pub async fn canceled(pool: &Pool, tasks: &[&Task]) -> Result<HashSet<String>> {
    if tasks.is_empty() {
        return Ok(HashSet::new());
    }
    let select = sqlx::query_scalar(
        "SELECT nonce FROM early_cancels WHERE nonce = ANY($1)
             AND (nonce, sender) IN (SELECT * FROM unnest($1::text[], $2::text[]))",
    );
    let select = select
        .bind(column(tasks, |it| it.nonce.as_str()))
        .bind(column(tasks, |it| it.from.to_string()));
    Ok(select.fetch_all(pool).await?.into_iter().collect())
}

/// The rows that are kept for peers. A crossing outlasts its mail if the peer takes no news.
pub(super) async fn count_rows(pool: &Pool) -> Result<Vec<(Site, i64)>> {
    let cancels = "SELECT site, count(*) FROM early_cancels GROUP BY site";
    let mut counts: Vec<(Site, i64)> = sqlx::query_as(cancels).fetch_all(pool).await?;
    let crossings = "SELECT peer, count(*) FROM crossings WHERE inbound GROUP BY peer";
    let crossings: Vec<(String, i64)> = sqlx::query_as(crossings).fetch_all(pool).await?;
    let by_site = |(peer, count): (String, i64)| Some((Site::of(&peer.parse().ok()?), count));
    counts.extend(crossings.into_iter().filter_map(by_site));
    Ok(counts)
}
