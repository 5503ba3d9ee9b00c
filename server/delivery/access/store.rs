//! All SQL on `access_rules`, `org_rules` and `delegations`.

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use sqlx::PgExecutor;
use uuid::Uuid;

use super::{
    delegation::Delegation,
    rule::{Holder, Rule},
};
use crate::platform::{
    changes::Edit,
    database::{Pool, sweep},
    error::Result,
    limits::MAX_PER_AGENT,
};

/// The oldest first.
pub(super) async fn rules_of(db: impl PgExecutor<'_>, holder: &Holder) -> Result<Vec<Rule>> {
    let select = match holder {
        Holder::Agent(_) => {
            "SELECT *, recipient AS holder FROM access_rules WHERE recipient = $1 ORDER BY created_at"
        }
        Holder::Org(_) => {
            "SELECT *, org AS holder FROM org_rules WHERE org = $1 ORDER BY created_at"
        }
    };
    Ok(sqlx::query_as(select).bind(holder.as_str()).fetch_all(db).await?)
}

pub(super) async fn insert_rule(edit: &mut Edit<'_>, rule: &Rule) -> Result<()> {
    let insert = match rule.holder {
        Holder::Agent(_) => {
            "INSERT INTO access_rules (id, recipient, intents, senders, effect, min_trust, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)"
        }
        Holder::Org(_) => {
            "INSERT INTO org_rules (id, org, intents, senders, effect, min_trust, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)"
        }
    };
    sqlx::query(insert)
        .bind(rule.id)
        .bind(rule.holder.as_str())
        .bind(&rule.terms.intents)
        .bind(rule.terms.senders.to_string())
        .bind(rule.terms.effect)
        .bind(rule.terms.min_trust)
        .bind(rule.created_at)
        .execute(&mut **edit)
        .await?;
    Ok(())
}

/// Deletes a rule of any agent, or of any org if `like` is one. The caller checks whose it was.
pub(super) async fn delete_rule(
    edit: &mut Edit<'_>,
    like: &Holder,
    id: Uuid,
) -> Result<Option<Rule>> {
    let delete = match like {
        Holder::Agent(_) => {
            "DELETE FROM access_rules WHERE id = $1 RETURNING *, recipient AS holder"
        }
        Holder::Org(_) => "DELETE FROM org_rules WHERE id = $1 RETURNING *, org AS holder",
    };
    Ok(sqlx::query_as(delete).bind(id).fetch_optional(&mut **edit).await?)
}

/// The newest first.
pub(super) async fn given_by(
    db: impl PgExecutor<'_>,
    source: &BeamId,
    now: DateTime<Utc>,
) -> Result<Vec<Delegation>> {
    let select = sqlx::query_as(
        "SELECT * FROM delegations WHERE source = $1 AND expires_at > $2 ORDER BY created_at DESC",
    );
    Ok(select.bind(source.as_str()).bind(now).fetch_all(db).await?)
}

/// Only the newest, since an agent has no say in how many it is given.
pub(super) async fn given_to(
    pool: &Pool,
    target: &BeamId,
    now: DateTime<Utc>,
) -> Result<Vec<Delegation>> {
    let select = sqlx::query_as(
        "SELECT * FROM delegations WHERE target = $1 AND expires_at > $2
         ORDER BY created_at DESC LIMIT $3",
    );
    Ok(select.bind(target.as_str()).bind(now).bind(MAX_PER_AGENT).fetch_all(pool).await?)
}

pub(super) async fn insert_delegation(edit: &mut Edit<'_>, delegation: &Delegation) -> Result<()> {
    sqlx::query(
        "INSERT INTO delegations (id, source, target, scope, created_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(delegation.id)
    .bind(delegation.source.as_str())
    .bind(delegation.target.as_str())
    .bind(&delegation.scope)
    .bind(delegation.created_at)
    .bind(delegation.expires_at)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

pub(super) async fn delegation(db: impl PgExecutor<'_>, id: Uuid) -> Result<Option<Delegation>> {
    let select = sqlx::query_as("SELECT * FROM delegations WHERE id = $1");
    Ok(select.bind(id).fetch_optional(db).await?)
}

pub(super) async fn delete_delegation(edit: &mut Edit<'_>, id: Uuid) -> Result<()> {
    sqlx::query("DELETE FROM delegations WHERE id = $1").bind(id).execute(&mut **edit).await?;
    Ok(())
}

/// Ends the delegations that the agent gave and those that it was given.
pub async fn end_delegations(edit: &mut Edit<'_>, agent: &BeamId) -> Result<()> {
    let delete =
        sqlx::query_as("DELETE FROM delegations WHERE source = $1 OR target = $1 RETURNING *");
    let ended: Vec<Delegation> = delete.bind(agent.as_str()).fetch_all(&mut **edit).await?;
    ended.iter().for_each(|delegation| edit.touch(&delegation.source));
    Ok(())
}

pub(super) async fn forget_expired(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM delegations WHERE id IN
        (SELECT id FROM delegations WHERE expires_at < $1 LIMIT $2)";
    sweep(pool, delete, now).await
}
