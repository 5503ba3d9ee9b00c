//! The SQL that writes and reads `intents`, `outcomes`, `results` and `traceparents`.

use std::collections::{HashMap, HashSet};

use beam_protocol::{Nonce, TraceParent};
use chrono::{DateTime, Utc};
use sqlx::PgExecutor;

use super::{Claim, Entry, IntentId, Outcome};
use crate::{
    directory::agents::AgentId,
    platform::{
        database::{Pool, column},
        error::Result,
    },
};

/// The records that were new. Each can be taken once, so that of two in a batch the first wins.
#[derive(Default)]
pub struct Written {
    claims: HashMap<String, IntentId>,
    outcomes: HashSet<IntentId>,
}

impl Written {
    pub fn take_claim(&mut self, claim: &Claim) -> Option<IntentId> {
        self.claims.remove(claim.nonce.as_str())
    }

    pub fn take_outcome(&mut self, outcome: &Outcome) -> Option<IntentId> {
        self.outcomes.take(&outcome.intent)
    }
}

/// One statement, and so one commit. A record that comes second is skipped and fails no other.
pub async fn write(
    db: impl PgExecutor<'_>,
    mut claims: Vec<&Claim>,
    mut outcomes: Vec<&Outcome>,
) -> Result<Written> {
    let (mut nonces, mut intents) = (HashSet::new(), HashSet::new());
    claims.retain(|claim| nonces.insert(&claim.nonce));
    outcomes.retain(|outcome| intents.insert(outcome.intent));
    let results = column(&outcomes, |outcome| outcome.result.as_ref().ok());
    let failures = column(&outcomes, |outcome| outcome.result.as_ref().err());
    let traced: Vec<(_, &TraceParent)> = claims
        .iter()
        .filter_map(|claim| Some((&claim.nonce, claim.traceparent.as_ref()?)))
        .collect();
    let rows: Vec<(Option<String>, IntentId)> = sqlx::query_as(
        "WITH claimed AS (
             INSERT INTO intents (sender, recipient, accepted_at, deadline, queued, nonce, fingerprint, name)
             SELECT * FROM unnest($1::int8[], $2::int8[], $3::timestamptz[], $4::timestamptz[],
                 $5::bool[], $6::text[], $7::bytea[], $8::text[])
             ON CONFLICT (nonce) DO NOTHING RETURNING nonce, id
         ), traced AS (
             INSERT INTO traceparents SELECT id, traceparent
             FROM unnest($23::text[], $24::text[]) AS t (nonce, traceparent) JOIN claimed USING (nonce)
         ), finished AS (
             INSERT INTO outcomes (intent_id, finished_at, delivered_at, error_code, error, success,
                 result_code, refused_by)
             SELECT * FROM unnest($9::int8[], $10::timestamptz[], $11::timestamptz[], $12::text[],
                 $13::text[], $20::bool[], $21::text[], $22::text[])
             ON CONFLICT DO NOTHING RETURNING intent_id
         ), kept AS (
             INSERT INTO results (intent_id, written_at, keep_until, frame, writer, bytes, sender, queued, fetched)
             SELECT *, NOT queued FROM unnest($9, $10, $14::timestamptz[], $15::text[], $16::int8[],
                 $17::int8[], $18::int8[], $19::bool[]) AS r (id, at, until, frame, writer, bytes, sender, queued)
             WHERE frame IS NOT NULL AND id IN (SELECT intent_id FROM finished)
             ON CONFLICT DO NOTHING
         )
         SELECT nonce, id FROM claimed UNION ALL SELECT NULL, intent_id FROM finished",
    )
    .bind(column(&claims, |claim| claim.sender))
    .bind(column(&claims, |claim| claim.recipient))
    .bind(column(&claims, |claim| claim.accepted_at))
    .bind(column(&claims, |claim| claim.deadline))
    .bind(column(&claims, |claim| claim.queued))
    .bind(column(&claims, |claim| claim.nonce.as_str()))
    .bind(column(&claims, |claim| claim.fingerprint.0))
    .bind(column(&claims, |claim| claim.name.as_str()))
    .bind(column(&outcomes, |outcome| outcome.intent))
    .bind(column(&outcomes, |outcome| outcome.finished_at))
    .bind(column(&outcomes, |outcome| outcome.delivered_at))
    .bind(column(&failures, |why| why.map(|why| why.code.as_str())))
    .bind(column(&failures, |why| why.map(|why| &*why.message)))
    .bind(column(&results, |result| result.map(|result| result.keep_until.0)))
    .bind(column(&results, |result| result.map(|result| &*result.frame)))
    .bind(column(&results, |result| result.map(|result| result.writer)))
    .bind(column(&results, |result| result.map(|result| result.cost)))
    .bind(column(&outcomes, |outcome| outcome.sender))
    .bind(column(&outcomes, |outcome| outcome.queued))
    .bind(column(&results, |result| result.map(|result| result.success)))
    .bind(column(&results, |result| result.and_then(|result| result.error_code.as_deref())))
    .bind(column(&failures, |why| why.and_then(|why| why.refused_by.as_deref())))
    .bind(column(&traced, |(nonce, _)| nonce.as_str()))
    .bind(column(&traced, |(_, traceparent)| traceparent.as_str()))
    .fetch_all(db)
    .await?;

    let mut written = Written::default();
    for (nonce, id) in rows {
        match nonce {
            Some(nonce) => drop(written.claims.insert(nonce, id)),
            None => drop(written.outcomes.insert(id)),
        }
    }
    Ok(written)
}

pub(super) async fn release(pool: &Pool, intent: IntentId) -> Result<bool> {
    let delete = sqlx::query_scalar(
        "WITH gone AS (
             DELETE FROM intents WHERE id = $1 AND NOT EXISTS (SELECT FROM outcomes WHERE intent_id = $1)
             RETURNING id
         ), untraced AS (DELETE FROM traceparents WHERE intent_id = (SELECT id FROM gone))
         SELECT EXISTS (SELECT FROM gone)",
    );
    Ok(delete.bind(intent).fetch_one(pool).await?)
}

pub(super) async fn find(pool: &Pool, nonces: &[Nonce]) -> Result<HashMap<Nonce, Entry>> {
    let select = sqlx::query_as(
        "SELECT i.*, finished_at, delivered_at, error_code, error, success,
             (SELECT frame FROM results WHERE intent_id = i.id) AS result
         FROM intents i LEFT JOIN LATERAL (SELECT * FROM outcomes WHERE intent_id = i.id LIMIT 1) o ON true
         WHERE nonce = ANY($1)",
    );
    Ok(by_nonce(select.bind(column(nonces, Nonce::as_str)).fetch_all(pool).await?))
}

pub async fn find_without_results(
    db: impl PgExecutor<'_>,
    nonces: &[&str],
) -> Result<HashMap<Nonce, Entry>> {
    let select = sqlx::query_as(
        "SELECT i.*, finished_at, delivered_at, error_code, error, success, NULL::text AS result
         FROM intents i LEFT JOIN LATERAL (SELECT * FROM outcomes WHERE intent_id = i.id LIMIT 1) o ON true
         WHERE nonce = ANY($1)",
    );
    Ok(by_nonce(select.bind(nonces).fetch_all(db).await?))
}

fn by_nonce(entries: Vec<Entry>) -> HashMap<Nonce, Entry> {
    entries.into_iter().map(|entry| (entry.nonce.clone(), entry)).collect()
}

pub(super) async fn accepted_at(pool: &Pool, intent: IntentId) -> Result<Option<DateTime<Utc>>> {
    let select = sqlx::query_scalar("SELECT accepted_at FROM intents WHERE id = $1");
    Ok(select.bind(intent).fetch_optional(pool).await?)
}

pub(super) async fn unfinished_at(
    pool: &Pool,
    intents: &[IntentId],
    moment: DateTime<Utc>,
) -> Result<HashSet<IntentId>> {
    let select = sqlx::query_scalar(
        "SELECT id FROM intents WHERE id = ANY($1)
             AND least(deadline, (SELECT finished_at FROM outcomes WHERE intent_id = id)) > $2",
    );
    Ok(select.bind(intents).bind(moment).fetch_all(pool).await?.into_iter().collect())
}

pub(super) async fn between(
    pool: &Pool,
    sender: AgentId,
    recipient: AgentId,
    prefix: &str,
) -> Result<Vec<Entry>> {
    const MAX_ROWS: i64 = 1000;
    const MAX_RESULT_BYTES: i64 = 16 << 20;
    let select = sqlx::query_as(
        "SELECT * FROM (
             SELECT i.*, finished_at, delivered_at, error_code, error, success, frame AS result,
                 sum(coalesce(octet_length(frame), 0)) OVER (ORDER BY id DESC) AS bytes_so_far
             FROM (SELECT * FROM intents WHERE sender = $1 AND recipient = $2 AND starts_with(nonce, $3)
                   ORDER BY id DESC LIMIT $4) i
             LEFT JOIN outcomes o ON o.intent_id = i.id LEFT JOIN results r ON r.intent_id = i.id
         ) latest WHERE bytes_so_far <= $5 ORDER BY id DESC",
    );
    let select = select.bind(sender).bind(recipient).bind(prefix);
    Ok(select.bind(MAX_ROWS).bind(MAX_RESULT_BYTES).fetch_all(pool).await?)
}
