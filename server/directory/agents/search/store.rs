//! The SQL of search. Only the conditions that are asked for are written, and each statement has
//! one sensible plan, so that plans can be cached.

use std::sync::Arc;

use beam_protocol::{BeamId, OrgName};
use sqlx::{Postgres, QueryBuilder};

use super::{
    frequencies::Frequencies,
    query::{Cursor, Sort},
    terms::Term,
};
use crate::{
    directory::agents::record::{RecordRow, record_columns},
    platform::{
        database::{Pool, column},
        error::Result,
    },
};

type Sql = QueryBuilder<Postgres>;

/// Conditions that must all hold.
#[derive(Default)]
pub struct Filter {
    pub terms: Vec<Term>,
    pub org: Option<OrgName>,
    pub capabilities: Vec<String>,
    pub min_trust: Option<i16>,
    /// Whether to keep or to drop these connected agents.
    pub online: Option<(bool, Arc<[BeamId]>)>,
    /// The same for these agents together with those whose webhook works.
    pub reachable: Option<(bool, Arc<[BeamId]>)>,
    pub verified: Vec<bool>,
}

/// Which part of the agents, in which order.
pub struct Window {
    pub sort: Sort,
    pub after: Option<Cursor>,
    pub skip: i64,
    pub limit: i64,
}

impl Filter {
    fn has_terms(&self) -> bool {
        !(self.terms.is_empty() && self.capabilities.is_empty())
    }

    /// The conditions that the inverted indexes can answer.
    fn push_terms(&self, sql: &mut Sql) {
        for term in &self.terms {
            sql.push(" AND (search_name LIKE ").push_bind(&term.like_pattern);
            if !term.words.is_empty() {
                sql.push(" OR search_words @> ").push_bind(&term.words);
            }
            sql.push(")");
        }
        if !self.capabilities.is_empty() {
            sql.push(" AND capabilities @> ").push_bind(&self.capabilities);
        }
    }

    fn push_others(&self, sql: &mut Sql) {
        sql.push(" FROM agents WHERE listed");
        if let Some(org) = &self.org {
            sql.push(" AND org = ").push_bind(org.as_str());
        }
        if let Some(min_trust) = self.min_trust {
            sql.push(" AND -trust <= ").push_bind(-min_trust);
        }
        match &self.online {
            Some((true, agents)) => push_among(sql, "beam_id IN", agents, ""),
            Some((false, agents)) => push_among(sql, "beam_id NOT IN", agents, ""),
            None => {}
        }
        match &self.reachable {
            // A union and not an `OR`, which would walk through all agents to find a few.
            Some((true, agents)) => {
                let by_webhook = " UNION ALL SELECT beam_id FROM agents WHERE webhook_works";
                push_among(sql, "beam_id IN", agents, by_webhook)
            }
            Some((false, agents)) => {
                push_among(sql, "NOT webhook_works AND beam_id NOT IN", agents, "")
            }
            None => {}
        }
        for verified in &self.verified {
            sql.push(" AND verified = ").push_bind(verified);
        }
    }
}

/// `test` is applied to a subquery of `agents`, which ends with `more`.
fn push_among(sql: &mut Sql, test: &str, agents: &[BeamId], more: &str) {
    sql.push(" AND ").push(test).push(" (SELECT unnest(");
    sql.push_bind(column(agents, BeamId::as_str)).push(")").push(more).push(")");
}

impl Window {
    fn push_start(&self, sql: &mut Sql) {
        match &self.after {
            Some(Cursor { trust: Some(trust), beam_id }) => {
                sql.push(" AND (-trust, beam_id) > (").push_bind(trust.saturating_neg());
                sql.push(", ").push_bind(beam_id.as_str()).push(")");
            }
            Some(Cursor { trust: None, beam_id }) => {
                sql.push(" AND beam_id > ").push_bind(beam_id.as_str());
            }
            None => {}
        }
    }

    /// Picks SQL for the order by trust or by ID.
    fn by<'a>(&self, trust: &'a str, id: &'a str) -> &'a str {
        match self.sort {
            Sort::Trust => trust,
            Sort::Id => id,
        }
    }

    async fn fetch(&self, pool: &Pool, mut sql: Sql, order: &str) -> Result<Vec<RecordRow>> {
        sql.push(" ORDER BY ")
            .push(order)
            .push(" OFFSET ")
            .push_bind(self.skip)
            .push(" LIMIT ")
            .push_bind(self.limit);
        Ok(sql.build_query_as().fetch_all(pool).await?)
    }
}

/// Walks `walk_length` agents in order, and uses the inverted indexes if that fills no page.
pub async fn find(
    pool: &Pool,
    filter: &Filter,
    window: &Window,
    walk_length: Option<i64>,
) -> Result<Vec<RecordRow>> {
    const SELECT: &str = concat!("SELECT ", record_columns!());
    let in_order = window.by("-trust, beam_id", "beam_id");
    if let Some(length) = walk_length.filter(|_| filter.has_terms()) {
        let mut sql = Sql::new(SELECT);
        sql.push(" FROM (SELECT *, -trust AS rank");
        filter.push_others(&mut sql);
        window.push_start(&mut sql);
        sql.push(" ORDER BY ")
            .push(in_order)
            .push(" LIMIT ")
            .push_bind(length)
            .push(") walked WHERE true");
        filter.push_terms(&mut sql);
        let rows = window.fetch(pool, sql, window.by("rank, beam_id", "beam_id")).await?;
        if rows.len() as i64 == window.limit {
            return Ok(rows);
        }
    }
    let mut sql = Sql::new(SELECT);
    filter.push_others(&mut sql);
    filter.push_terms(&mut sql);
    window.push_start(&mut sql);
    // The same order, spelled so that no index offers it.
    let sorted_afterwards = window.by("trust DESC, beam_id", "beam_id NULLS FIRST");
    window.fetch(pool, sql, if filter.has_terms() { sorted_afterwards } else { in_order }).await
}

pub async fn count(pool: &Pool, filter: &Filter) -> Result<i64> {
    let mut sql = Sql::new("SELECT count(*)");
    filter.push_others(&mut sql);
    filter.push_terms(&mut sql);
    Ok(sql.build_query_scalar().fetch_one(pool).await?)
}

pub async fn frequencies(pool: &Pool) -> Result<Frequencies> {
    let shares = async |column: &str| {
        let select = sqlx::query_as(
            "SELECT term, share::float8 FROM pg_stats,
                 unnest(most_common_elems::text::text[], most_common_elem_freqs) AS common (term, share)
             WHERE schemaname = current_schema AND tablename = 'agents' AND attname = $1 AND term IS NOT NULL",
        );
        select
            .bind(column)
            .fetch_all(pool)
            .await
            .map(|rows: Vec<(String, f64)>| rows.into_iter().collect())
    };
    let agents =
        sqlx::query_scalar("SELECT reltuples::float8 FROM pg_class WHERE oid = 'agents'::regclass");
    Ok(Frequencies {
        agents: agents.fetch_one(pool).await?,
        capabilities: shares("capabilities").await?,
        words: shares("search_words").await?,
    })
}
