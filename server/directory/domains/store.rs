//! All SQL on `domain_claims`.

use chrono::{DateTime, Utc};
use sqlx::PgExecutor;

use super::{Domain, claim::DomainClaim};
use crate::{
    directory::agents::AgentId,
    platform::{changes::Edit, database::Pool, error::Result},
};

pub async fn claim(db: impl PgExecutor<'_>, agent: AgentId) -> Result<DomainClaim> {
    let select = sqlx::query_as("SELECT * FROM domain_claims WHERE agent_id = $1");
    Ok(select.bind(agent).fetch_optional(db).await?.unwrap_or_default())
}

pub async fn save(edit: &mut Edit<'_>, agent: AgentId, claim: &DomainClaim) -> Result<()> {
    sqlx::query(
        "INSERT INTO domain_claims VALUES ($1, $2, $3, $4, $5) ON CONFLICT (agent_id) DO UPDATE
         SET pending_domain = $2, verified_domain = $3, days_missing = $4, recheck_at = $5",
    )
    .bind(agent)
    .bind(&claim.pending_domain)
    .bind(&claim.verified_domain)
    .bind(claim.days_missing)
    .bind(claim.recheck_at)
    .execute(&mut **edit)
    .await?;
    Ok(())
}

pub async fn due(pool: &Pool, now: DateTime<Utc>) -> Result<Vec<(AgentId, Domain)>> {
    let select = sqlx::query_as(
        "SELECT agent_id, verified_domain FROM domain_claims WHERE recheck_at <= $1
         ORDER BY recheck_at LIMIT 256",
    );
    Ok(select.bind(now).fetch_all(pool).await?)
}
