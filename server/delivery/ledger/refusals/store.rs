//! All SQL on `refusals`.

use std::ops::Range;

use beam_protocol::{BeamId, Nonce, TraceParent};
use chrono::{DateTime, Utc};

use super::{NewRefusal, RefusedIntent};
use crate::{
    delivery::ledger::{Direction, Lanes, LogFilter, Reader},
    directory::agents::AgentId,
    platform::{
        database::{Pool, column, sweep},
        error::Result,
        text::Text,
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

/// The newest refusals that meet `$lane` and all that [`find`] binds, in the order `$by`.
macro_rules! matches_in {
    ($lane:literal, $by:literal) => {
        concat!(
            "(SELECT * FROM refusals WHERE ", $lane, " AND id >= $1 AND id < $2
                 AND ($4 OR EXISTS (
                     SELECT FROM unnest($5::int8[], $6::text[], $7::int8[], $8::int8[])
                         AS party (agent, address, after, before)
                     WHERE ($9 AND sender = agent OR $10 AND addressee = address) AND id > after AND id < before))
                 AND ($11::int8 IS NULL OR sender = $11) AND ($12::text IS NULL OR addressee = $12)
                 AND ($13::text IS NULL OR name = $13) AND ($14::text IS NULL OR error_code = upper($14))
                 AND ($15::timestamptz IS NULL OR refused_at >= $15)
                 AND ($16::timestamptz IS NULL OR refused_at < $16)
             ORDER BY ", $by, " id DESC LIMIT $3)"
        )
    };
}

/// The newest first. The table is small enough for a lane to be read to its end.
pub async fn find(
    pool: &Pool,
    reader: &Reader,
    filter: &LogFilter,
    sender: Option<AgentId>,
    ids: Range<i64>,
    count: i64,
) -> Result<Vec<RefusedIntent>> {
    let (parties, lanes) = (reader.parties(), reader.lanes_for(filter));
    let (as_sender, as_addressee) =
        (filter.takes(Direction::Sent), reader.gets_refusals_as_recipient(filter));
    let addressee = filter.to.as_ref().map(BeamId::as_str);
    let (agents, addresses) =
        (column(parties, |it| it.agent), column(parties, |it| it.address.as_str()));
    let senders = match lanes {
        Lanes::Parties if as_sender => agents.as_slice(),
        Lanes::Sender => sender.as_slice(),
        _ => &[],
    };
    let addressees = match lanes {
        Lanes::Parties if as_addressee => addresses.as_slice(),
        Lanes::Recipient => addressee.as_slice(),
        _ => &[],
    };
    let select = sqlx::query_as(concat!(
        "SELECT sent.* FROM unnest($17::int8[]) lane, LATERAL ",
        matches_in!("sender BETWEEN lane AND lane", "sender DESC,"),
        " sent UNION SELECT received.* FROM unnest($18::text[]) lane, LATERAL ",
        matches_in!("addressee BETWEEN lane AND lane", "addressee DESC,"),
        " received UNION ",
        matches_in!("nonce BETWEEN $19 AND $19", "nonce DESC,"),
        " UNION ",
        matches_in!("$20", ""),
        " ORDER BY id DESC LIMIT $3"
    ))
    .bind(ids.start)
    .bind(ids.end)
    .bind(count)
    .bind(matches!(reader, Reader::Operator))
    .bind(&agents)
    .bind(&addresses)
    .bind(column(parties, |party| party.after_id))
    .bind(column(parties, |party| party.before_id))
    .bind(as_sender)
    .bind(as_addressee)
    .bind(sender)
    .bind(addressee)
    .bind(filter.intent.as_ref().map(Text::trimmed))
    .bind(filter.error_code.as_ref().map(Text::trimmed))
    .bind(filter.since.map(|since| since.0))
    .bind(filter.until.map(|until| until.0))
    .bind(senders)
    .bind(addressees)
    .bind(filter.nonce.as_ref().map(Nonce::as_str))
    .bind(lanes == Lanes::All);
    Ok(select.fetch_all(pool).await?)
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
