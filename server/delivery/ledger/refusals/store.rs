//! The SQL that writes, fetches and removes `refusals`.

use beam_protocol::TraceParent;
use chrono::{DateTime, Utc};

use super::{NewRefusal, RefusedIntent};
use crate::{
    directory::agents::AgentId,
    platform::{
        database::{Pool, column, sweep},
        error::Result,
    },
};

pub(super) async fn insert(pool: &Pool, batch: &[NewRefusal]) -> Result<()> {
    sqlx::query(
        "INSERT INTO refusals (id, sender, addressee, refused_at, queued, nonce, fingerprint, name,
             error_code, error, refused_by, traceparent)
         SELECT nextval('intents_id_seq'), * FROM unnest($1::int8[], $2::text[], $3::timestamptz[],
             $4::bool[], $5::text[], $6::bytea[], $7::text[], $8::text[], $9::text[], $10::text[], $11::text[])
         ON CONFLICT DO NOTHING",
    )
    .bind(column(batch, |new| new.attempt.sender))
    .bind(column(batch, |new| new.addressee.as_str()))
    .bind(column(batch, |new| new.refused_at))
    .bind(column(batch, |new| new.attempt.queued))
    .bind(column(batch, |new| new.nonce.as_str()))
    .bind(column(batch, |new| new.fingerprint.0))
    .bind(column(batch, |new| new.name.as_str()))
    .bind(column(batch, |new| new.why.code.as_str()))
    .bind(column(batch, |new| &*new.why.message))
    .bind(column(batch, |new| new.why.refused_by.as_deref()))
    .bind(column(batch, |new| new.attempt.traceparent.as_ref().map(TraceParent::as_str)))
    .execute(pool)
    .await?;
    Ok(())
}

pub async fn find(pool: &Pool, ids: &[i64]) -> Result<Vec<RefusedIntent>> {
    Ok(sqlx::query_as("SELECT * FROM refusals WHERE id = ANY($1)")
        .bind(ids)
        .fetch_all(pool)
        .await?)
}

pub(super) async fn remove_before(pool: &Pool, cutoff: DateTime<Utc>) -> Result<()> {
    let delete =
        "DELETE FROM refusals WHERE id IN (SELECT id FROM refusals WHERE refused_at < $1 LIMIT $2)";
    sweep(pool, delete, cutoff).await
}

pub(super) async fn count_by_sender(pool: &Pool) -> Result<Vec<(AgentId, i64)>> {
    Ok(sqlx::query_as("SELECT sender, count(*) FROM refusals GROUP BY 1").fetch_all(pool).await?)
}

pub(super) async fn keep_newest(pool: &Pool, senders: &[AgentId], count: i64) -> Result<()> {
    let delete = sqlx::query(
        "DELETE FROM refusals WHERE id IN (SELECT id FROM unnest($1::int8[]) agent, LATERAL (
             SELECT id FROM refusals WHERE sender = agent ORDER BY id DESC OFFSET $2) surplus)",
    );
    delete.bind(senders).bind(count).execute(pool).await?;
    Ok(())
}
