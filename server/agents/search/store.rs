//! The SQL of search. Only the conditions that are asked for are written, so that the planner
//! can walk the trust index for a common term and use an inverted index for a rare one.

use beam_protocol::{BeamId, OrgName};
use sqlx::{PgPool, Postgres, QueryBuilder};

use super::{
    query::{Cursor, Sort},
    terms::Term,
};
use crate::{
    agents::record::{RecordRow, record_columns},
    platform::{database::column, error::Result},
};

/// Conditions that must all hold.
#[derive(Default)]
pub struct Filter {
    pub terms: Vec<Term>,
    pub org: Option<OrgName>,
    pub capabilities: Vec<String>,
    pub min_trust: Option<i16>,
    /// Whether to keep or to drop these connected agents.
    pub online: Option<(bool, Vec<BeamId>)>,
    pub verified: Vec<bool>,
}

impl Filter {
    fn select(&self, columns: &'static str) -> QueryBuilder<Postgres> {
        let mut sql = QueryBuilder::new(format!("SELECT {columns} FROM agents WHERE listed"));
        for term in &self.terms {
            sql.push(" AND (search_name LIKE ").push_bind(&term.like_pattern);
            if !term.words.is_empty() {
                sql.push(" OR search_words @> ").push_bind(&term.words);
            }
            sql.push(")");
        }
        if let Some(org) = &self.org {
            sql.push(" AND org = ").push_bind(org.as_str());
        }
        if !self.capabilities.is_empty() {
            sql.push(" AND capabilities @> ").push_bind(&self.capabilities);
        }
        if let Some(min_trust) = self.min_trust {
            sql.push(" AND -trust <= ").push_bind(-min_trust);
        }
        if let Some((online, connected)) = &self.online {
            sql.push(if *online { " AND EXISTS" } else { " AND NOT EXISTS" });
            sql.push(" (SELECT FROM unnest(").push_bind(column(connected, BeamId::as_str));
            sql.push(") AS c (id) WHERE c.id = beam_id)");
        }
        for verified in &self.verified {
            sql.push(" AND verified = ").push_bind(verified);
        }
        sql
    }
}

pub async fn after(
    pool: &PgPool,
    filter: &Filter,
    sort: Sort,
    cursor: Option<Cursor>,
    limit: i64,
) -> Result<Vec<RecordRow>> {
    let mut sql = filter.select(record_columns!());
    match cursor {
        Some(Cursor { trust: Some(trust), beam_id }) => {
            sql.push(" AND (-trust, beam_id) > (").push_bind(trust.saturating_neg());
            sql.push(", ").push_bind(beam_id.as_str()).push(")");
        }
        Some(Cursor { trust: None, beam_id }) => {
            sql.push(" AND beam_id > ").push_bind(beam_id.as_str());
        }
        None => {}
    }
    sql.push(match sort {
        Sort::Trust => " ORDER BY -trust, beam_id",
        Sort::Id => " ORDER BY beam_id",
    });
    Ok(sql.push(" LIMIT ").push_bind(limit).build_query_as().fetch_all(pool).await?)
}

pub async fn at_offset(
    pool: &PgPool,
    filter: &Filter,
    offset: i64,
    limit: i64,
) -> Result<Vec<RecordRow>> {
    let mut sql = filter.select(record_columns!());
    sql.push(" ORDER BY -trust, beam_id OFFSET ")
        .push_bind(offset)
        .push(" LIMIT ")
        .push_bind(limit);
    Ok(sql.build_query_as().fetch_all(pool).await?)
}

pub async fn count(pool: &PgPool, filter: &Filter) -> Result<i64> {
    Ok(filter.select("count(*)").build_query_scalar().fetch_one(pool).await?)
}
