//! The SQL that looks through the accepted intents.

use std::ops::Range;

use beam_protocol::Nonce;
use chrono::{DateTime, Utc};

use super::{AcceptedIntent, Direction, Lanes, LogFilter, Reader};
use crate::{
    directory::agents::AgentId,
    platform::{
        database::{Pool, column},
        error::Result,
        text::Text,
    },
};

pub struct Walk<'a> {
    pub reader: &'a Reader,
    pub filter: &'a LogFilter,
    /// The rows of the filter's `from` and `to`.
    pub sender: Option<AgentId>,
    pub recipient: Option<AgentId>,
    pub now: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct Step {
    /// The newest first.
    pub found: Vec<i64>,
    /// The last ID that it has looked at. `None` if there are no more.
    pub goes_on_from: Option<i64>,
}

/// The part of an index that holds one agent's intents, up to an ID.
type Lane = (AgentId, i64);

impl Walk<'_> {
    /// Looks at the newest `length` candidates among `ids`, and finds up to `wanted` matches.
    ///
    /// Lanes are written with `>=` and a pair, so that only their own index gives their order. With
    /// `=`, the planner may walk the whole log for an agent that it takes to be busy.
    pub async fn step(
        &self,
        pool: &Pool,
        ids: &Range<i64>,
        length: usize,
        wanted: usize,
    ) -> Result<Step> {
        let (filter, parties) = (self.filter, self.reader.parties());
        let (sent, received) = (self.lanes(Direction::Sent), self.lanes(Direction::Received));
        let select = sqlx::query_as(
            "WITH walked AS (
                 SELECT DISTINCT id FROM (
                     SELECT id FROM unnest($5::int8[], $6::int8[]) AS lane (agent, before), LATERAL (
                         SELECT id FROM intents WHERE sender >= agent AND (sender, id) < (agent, least(before, $2))
                         ORDER BY sender DESC, id DESC LIMIT $3) sent
                     UNION ALL
                     SELECT id FROM unnest($7::int8[], $8::int8[]) AS lane (agent, before), LATERAL (
                         SELECT id FROM intents WHERE recipient >= agent AND (recipient, id) < (agent, least(before, $2))
                         ORDER BY recipient DESC, id DESC LIMIT $3) received
                     UNION ALL (SELECT id FROM intents WHERE $9 AND id < $2 ORDER BY id DESC LIMIT $3)
                     UNION ALL SELECT id FROM intents WHERE nonce = $10
                 ) candidates WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT $3)
             SELECT CASE WHEN count(*) = $3 THEN min(id) END AS goes_on_from, ARRAY(
                 SELECT walked.id FROM walked,
                     LATERAL (SELECT * FROM intents WHERE id = walked.id LIMIT 1) i
                     LEFT JOIN LATERAL (SELECT * FROM outcomes WHERE intent_id = i.id LIMIT 1) o ON true,
                     LATERAL (SELECT CASE WHEN finished_at IS NOT NULL THEN coalesce(error_code, result_code)
                         WHEN deadline > $11 THEN NULL WHEN queued THEN 'EXPIRED' ELSE 'TIMEOUT' END AS code) c
                 WHERE ($12 OR EXISTS (
                         SELECT FROM unnest($13::int8[], $14::int8[], $15::int8[]) AS party (agent, after, before)
                         WHERE ($16 AND sender = agent OR $17 AND recipient = agent) AND i.id > after AND i.id < before))
                     AND ($18::int8 IS NULL OR sender = $18) AND ($19::int8 IS NULL OR recipient = $19)
                     AND ($20::text IS NULL OR name = $20) AND ($21::text IS NULL OR upper(code) = upper($21))
                     AND ($22::bool IS NULL OR (code IS NOT NULL OR success IS FALSE) = $22)
                     AND ($23::timestamptz IS NULL OR accepted_at >= $23)
                     AND ($24::timestamptz IS NULL OR accepted_at < $24)
                 ORDER BY walked.id DESC LIMIT $4) AS found
             FROM walked",
        )
        .bind(ids.start)
        .bind(ids.end)
        .bind(length as i64)
        .bind(wanted as i64)
        .bind(column(&sent, |lane| lane.0))
        .bind(column(&sent, |lane| lane.1))
        .bind(column(&received, |lane| lane.0))
        .bind(column(&received, |lane| lane.1))
        .bind(self.reader.lanes_for(filter) == Lanes::All)
        .bind(filter.nonce.as_ref().map(Nonce::as_str))
        .bind(self.now)
        .bind(matches!(self.reader, Reader::Operator))
        .bind(column(parties, |party| party.agent))
        .bind(column(parties, |party| party.after_id))
        .bind(column(parties, |party| party.before_id))
        .bind(filter.takes(Direction::Sent))
        .bind(filter.takes(Direction::Received))
        .bind(self.sender)
        .bind(self.recipient)
        .bind(filter.intent.as_ref().map(Text::trimmed))
        .bind(filter.error_code.as_ref().map(Text::trimmed))
        .bind(filter.failed.map(|failed| failed.0))
        .bind(filter.since.map(|since| since.0))
        .bind(filter.until.map(|until| until.0));
        Ok(select.fetch_one(pool).await?)
    }

    fn lanes(&self, direction: Direction) -> Vec<Lane> {
        let whole = |agent: Option<AgentId>| Vec::from_iter(agent.map(|agent| (agent, i64::MAX)));
        match (self.reader.lanes_for(self.filter), direction) {
            (Lanes::Sender, Direction::Sent) => whole(self.sender),
            (Lanes::Recipient, Direction::Received) => whole(self.recipient),
            (Lanes::Parties, _) if self.filter.takes(direction) => {
                column(self.reader.parties(), |party| (party.agent, party.before_id))
            }
            _ => Vec::new(),
        }
    }
}

/// Without their results.
pub async fn accepted(pool: &Pool, ids: &[i64]) -> Result<Vec<AcceptedIntent>> {
    let select = sqlx::query_as(
        "SELECT i.*, finished_at, delivered_at, error_code, error, success, result_code, refused_by,
             NULL::text AS result, (SELECT traceparent FROM traceparents WHERE intent_id = i.id)
         FROM intents i LEFT JOIN LATERAL (SELECT * FROM outcomes WHERE intent_id = i.id LIMIT 1) o ON true
         WHERE id = ANY($1)",
    );
    Ok(select.bind(ids).fetch_all(pool).await?)
}

/// Where the intents from `moment` on begin, by halving, since no index has their times.
pub async fn first_id_from(pool: &Pool, moment: DateTime<Utc>) -> Result<i64> {
    let select = sqlx::query_scalar(
        "WITH RECURSIVE halves (low, high) AS (
             SELECT min(id), max(id) + 1 FROM intents
             UNION ALL
             SELECT CASE WHEN is_early THEN middle + 1 ELSE low END, CASE WHEN is_early THEN high ELSE middle END
             FROM halves, LATERAL (SELECT (low + high) / 2 AS middle) half, LATERAL (
                 SELECT accepted_at < $1 AS is_early FROM intents WHERE id >= middle ORDER BY id LIMIT 1) probe
             WHERE low < high)
         SELECT coalesce(max(low), 0) FROM halves",
    );
    Ok(select.bind(moment).fetch_one(pool).await?)
}
