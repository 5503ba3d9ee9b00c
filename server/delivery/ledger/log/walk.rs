//! One step of a walk through the log: the statement that picks candidates from an index, and keeps
//! those that the reader may see and the filter wants.

use std::ops::Range;

use chrono::{DateTime, Utc};
use sqlx::{Encode, Postgres, QueryBuilder, Type};

use super::filter::{Direction, LogFilter, Reader};
use crate::{
    directory::agents::AgentId,
    platform::{
        database::{Pool, column},
        error::Result,
        text::Flag,
    },
};

/// The call with the ID `walked.id`, in the same columns whether it was accepted or refused. An
/// intent past its deadline has failed, whether or not a node lived to write that down.
const CALL: &str = "LATERAL (
    SELECT sender, recipient, NULL AS addressee, name, accepted_at AS at, success, CASE
        WHEN finished_at IS NOT NULL THEN coalesce(error_code, result_code)
        WHEN deadline > (TABLE present) THEN NULL WHEN queued THEN 'EXPIRED' ELSE 'TIMEOUT' END AS code
    FROM intents LEFT JOIN LATERAL (SELECT * FROM outcomes WHERE intent_id = walked.id LIMIT 1) outcome ON true
    WHERE id = walked.id
    UNION ALL SELECT sender, NULL, addressee, name, refused_at, NULL, error_code FROM refusals WHERE id = walked.id
    LIMIT 1) call";

type Statement = QueryBuilder<Postgres>;

pub struct Walk<'a> {
    pub reader: &'a Reader,
    pub filter: &'a LogFilter,
    /// The rows of the filter's `from` and `to`. Only a refusal can be for an address that has none.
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

impl Walk<'_> {
    /// Looks at the newest `length` candidates among `ids`, and finds up to `wanted` matches.
    pub async fn step(
        &self,
        pool: &Pool,
        ids: &Range<i64>,
        length: usize,
        wanted: usize,
    ) -> Result<Step> {
        let mut sql = Statement::new("WITH present AS (SELECT ");
        sql.push_bind(self.now);
        sql.push("), walked AS (SELECT DISTINCT id FROM (SELECT 0::int8 AS id WHERE false");
        self.push_candidates(&mut Candidates { sql: &mut sql, before: ids.end, length });
        sql.push(") candidates WHERE id >= ")
            .push_bind(ids.start)
            .push(" AND id < ")
            .push_bind(ids.end);
        sql.push(" ORDER BY id DESC LIMIT ").push_bind(length as i64);
        sql.push(") SELECT CASE count(*) WHEN ")
            .push_bind(length as i64)
            .push(" THEN min(id) END AS goes_on_from,");
        // Sorted first, so that no call is fetched once enough are found.
        sql.push(" ARRAY(SELECT id FROM (SELECT id FROM walked ORDER BY id DESC) walked, ");
        sql.push(CALL).push(" WHERE true");
        self.push_parties(&mut sql);
        self.push_filters(&mut sql);
        sql.push(" ORDER BY id DESC LIMIT ")
            .push_bind(wanted as i64)
            .push(") AS found FROM walked");
        Ok(sql.build_query_as().fetch_one(pool).await?)
    }

    /// From the narrowest indexes that hold every match.
    fn push_candidates(&self, candidates: &mut Candidates<'_>) {
        let (filter, parties) = (self.filter, self.reader.parties());
        let tables = [
            ("intents", filter.refused != Some(Flag(true))),
            ("refusals", filter.takes_refusals()),
        ];
        for (table, _) in tables.into_iter().filter(|&(_, is_wanted)| is_wanted) {
            let of_refusals = table == "refusals";
            // Anyone can be an agent, and must not set Postgres to walk a busy stranger's calls.
            let is_trusted = !matches!(self.reader, Reader::Agent(_));
            match (
                &filter.nonce,
                self.sender.filter(|_| is_trusted),
                filter.to.as_ref().filter(|_| is_trusted),
            ) {
                (Some(nonce), ..) => candidates.with_nonce(table, nonce.as_str()),
                (None, Some(sender), _) => candidates.of(table, "sender", vec![sender]),
                (None, None, Some(to)) if of_refusals => {
                    candidates.of(table, "addressee", vec![to.as_str()])
                }
                (None, None, Some(_)) => {
                    candidates.of(table, "recipient", Vec::from_iter(self.recipient))
                }
                _ if matches!(self.reader, Reader::Operator) => candidates.all(table),
                _ => {
                    let agents = || column(parties, |party| party.agent);
                    if filter.takes(Direction::Sent) {
                        candidates.of(table, "sender", agents());
                    }
                    if of_refusals && self.reader.gets_refusals_as_recipient(filter) {
                        candidates.of(
                            table,
                            "addressee",
                            column(parties, |party| party.address.as_str()),
                        );
                    } else if !of_refusals && filter.takes(Direction::Received) {
                        candidates.of(table, "recipient", agents());
                    }
                }
            }
        }
    }

    /// Keeps the calls in which one of the reader's parties took part, within its period.
    fn push_parties(&self, sql: &mut Statement) {
        if matches!(self.reader, Reader::Operator) {
            return;
        }
        let (filter, parties) = (self.filter, self.reader.parties());
        sql.push(" AND EXISTS (SELECT FROM unnest(")
            .separated(", ")
            .push_bind(column(parties, |party| party.agent))
            .push_bind(column(parties, |party| party.address.as_str()))
            .push_bind(column(parties, |party| party.after_id))
            .push_bind(column(parties, |party| party.before_id));
        sql.push(") AS party (agent, address, after, before) WHERE id > after AND id < before AND (false");
        for (role, counts) in [
            (" OR sender = agent", filter.takes(Direction::Sent)),
            (" OR recipient = agent", filter.takes(Direction::Received)),
            (" OR addressee = address", self.reader.gets_refusals_as_recipient(filter)),
        ] {
            sql.push(if counts { role } else { "" });
        }
        sql.push("))");
    }

    fn push_filters(&self, sql: &mut Statement) {
        let filter = self.filter;
        push_if_given(sql, "sender =", self.sender);
        push_if_given(sql, "name =", filter.intent.as_ref().map(|name| name.trimmed()));
        push_if_given(
            sql,
            "(code IS NOT NULL OR success IS FALSE) =",
            filter.failed.map(|it| it.0),
        );
        push_if_given(sql, "at >=", filter.since.map(|since| since.0));
        push_if_given(sql, "at <", filter.until.map(|until| until.0));
        if let Some(code) = &filter.error_code {
            sql.push(" AND upper(code) = upper(").push_bind(code.trimmed()).push(")");
        }
        if let Some(to) = &filter.to {
            sql.push(" AND (recipient = ").push_bind(self.recipient);
            sql.push(" OR addressee = ").push_bind(to.as_str()).push(")");
        }
    }
}

fn push_if_given<'v>(
    sql: &mut Statement,
    test: &str,
    value: Option<impl Encode<'v, Postgres> + Type<Postgres>>,
) {
    if let Some(value) = value {
        sql.push(format_args!(" AND {test} ")).push_bind(value);
    }
}

/// Adds IDs to a union: the newest `length` before an ID, from each part of an index.
struct Candidates<'a> {
    sql: &'a mut Statement,
    before: i64,
    length: usize,
}

impl Candidates<'_> {
    fn with_nonce(&mut self, table: &str, nonce: &str) {
        self.sql
            .push(format_args!(" UNION ALL SELECT id FROM {table} WHERE nonce = "))
            .push_bind(nonce);
    }

    fn all(&mut self, table: &str) {
        self.sql
            .push(format_args!(" UNION ALL (SELECT id FROM {table} WHERE id < "))
            .push_bind(self.before);
        self.sql.push(" ORDER BY id DESC LIMIT ").push_bind(self.length as i64).push(")");
    }

    /// Written with `>=` and a pair, so that only the index on `field` gives the order. With `=`, the
    /// planner may walk the whole log for an agent that it takes to be busy.
    fn of<'v>(
        &mut self,
        table: &str,
        field: &str,
        keys: impl Encode<'v, Postgres> + Type<Postgres>,
    ) {
        self.sql.push(" UNION ALL SELECT id FROM unnest(").push_bind(keys).push(format_args!(
            ") AS key, LATERAL (SELECT id FROM {table} WHERE {field} >= key AND ({field}, id) < (key, "
        ));
        self.sql
            .push_bind(self.before)
            .push(format_args!(") ORDER BY {field} DESC, id DESC LIMIT "));
        self.sql.push_bind(self.length as i64).push(") newest");
    }
}
