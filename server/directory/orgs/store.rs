//! All SQL on `orgs`, `org_claims`, `invitations` and `memberships`.

use beam_protocol::{AddressDomain, BeamId, OrgName};
use chrono::{DateTime, Utc};
use sqlx::PgExecutor;

use super::{FederatedOrg, MemberPeriod, Ownership, claims::PendingClaim, invitations::Invitation};
use crate::{
    directory::agents::AgentId,
    platform::{
        changes::{Change, Edit},
        database::{Pool, sweep},
        error::Result,
        http::Page,
        limits::MAX_PER_AGENT,
    },
};

pub(super) async fn ownership(db: impl PgExecutor<'_>, org: &str) -> Result<Option<Ownership>> {
    let select = sqlx::query_as(
        "SELECT owner, claimed_at, private, federated_domain FROM orgs WHERE name = $1",
    );
    Ok(select.bind(org).fetch_optional(db).await?)
}

/// Holds the org until the edit ends. The lock is on its name: an unclaimed org has no row.
pub(super) async fn lock(edit: &mut Edit<'_>, org: &str) -> Result<Option<Ownership>> {
    let lock = sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended('org ' || $1, 0))");
    lock.bind(org).execute(&mut **edit).await?;
    ownership(&mut **edit, org).await
}

/// Keeps the org's owner as it is until the edit ends, without holding up other registrations.
pub(super) async fn lock_shared(edit: &mut Edit<'_>, org: &str) -> Result<Option<Ownership>> {
    let lock = "SELECT pg_advisory_xact_lock_shared(hashtextextended('org ' || $1, 0))";
    sqlx::query(lock).bind(org).execute(&mut **edit).await?;
    ownership(&mut **edit, org).await
}

/// Also settles the claim that the owner had waiting on it.
pub(super) async fn save_ownership(
    edit: &mut Edit<'_>,
    org: &OrgName,
    owner: &BeamId,
) -> Result<()> {
    let upsert = sqlx::query(
        "WITH settled AS (DELETE FROM org_claims WHERE name = $1 AND claimant = $2)
         INSERT INTO orgs (name, owner, claimed_at) VALUES ($1, $2, $3)
         ON CONFLICT (name) DO UPDATE SET owner = $2, claimed_at = $3, federated_domain = NULL",
    );
    upsert.bind(org.as_str()).bind(owner.as_str()).bind(edit.now).execute(&mut **edit).await?;
    edit.announce(Change::Org(org.to_string()));
    Ok(())
}

pub(super) async fn set_private(edit: &mut Edit<'_>, org: &OrgName, private: bool) -> Result<()> {
    let update = sqlx::query("UPDATE orgs SET private = $2 WHERE name = $1");
    update.bind(org.as_str()).bind(private).execute(&mut **edit).await?;
    edit.announce(Change::Org(org.to_string()));
    Ok(())
}

/// False if another org has the domain.
pub(super) async fn set_federated_domain(
    edit: &mut Edit<'_>,
    org: &OrgName,
    domain: Option<&AddressDomain>,
) -> Result<bool> {
    let update = sqlx::query("UPDATE orgs SET federated_domain = $2 WHERE name = $1");
    let update = update.bind(org.as_str()).bind(domain.map(AddressDomain::as_str));
    match update.execute(&mut **edit).await {
        Err(sqlx::Error::Database(why)) if why.is_unique_violation() => return Ok(false),
        outcome => outcome?,
    };
    edit.announce(Change::Org(org.to_string()));
    domain.into_iter().for_each(|domain| edit.announce(Change::Domain(domain.clone())));
    Ok(true)
}

/// Ends the federation of every org that the agent owns.
pub async fn end_federation_by(edit: &mut Edit<'_>, owner: &BeamId) -> Result<()> {
    let update = sqlx::query_scalar(
        "UPDATE orgs SET federated_domain = NULL WHERE owner = $1 AND federated_domain IS NOT NULL
         RETURNING name",
    );
    for org in update.bind(owner.as_str()).fetch_all(&mut **edit).await? {
        edit.announce(Change::Org(org));
    }
    Ok(())
}

pub(super) async fn at_domain(pool: &Pool, domain: &AddressDomain) -> Result<Option<OrgName>> {
    let select = sqlx::query_scalar("SELECT name FROM orgs WHERE federated_domain = $1");
    let name: Option<String> = select.bind(domain.as_str()).fetch_optional(pool).await?;
    Ok(name.and_then(|name| name.parse().ok()))
}

pub(super) async fn federated(pool: &Pool, limit: i64) -> Result<Vec<FederatedOrg>> {
    let select = sqlx::query_as(
        "SELECT name, federated_domain AS domain FROM orgs WHERE federated_domain IS NOT NULL
         ORDER BY federated_domain LIMIT $1",
    );
    Ok(select.bind(limit).fetch_all(pool).await?)
}

/// Only so many, since the operator can give an agent any number.
pub(super) async fn owned_by(pool: &Pool, owner: &BeamId) -> Result<Vec<String>> {
    let select =
        sqlx::query_scalar("SELECT name FROM orgs WHERE owner = $1 ORDER BY name LIMIT $2");
    Ok(select.bind(owner.as_str()).bind(MAX_PER_AGENT).fetch_all(pool).await?)
}

pub(super) async fn member_periods(pool: &Pool, org: &OrgName) -> Result<Vec<MemberPeriod>> {
    let select = sqlx::query_as(
        "SELECT agent_id, beam_id, after_id, coalesce(before_id, $2) AS before_id
         FROM memberships WHERE org = $1",
    );
    Ok(select.bind(org.as_str()).bind(i64::MAX).fetch_all(pool).await?)
}

/// The org's rules and its members' periods go with it, so that a later owner has neither.
pub(super) async fn delete_ownership(edit: &mut Edit<'_>, org: &OrgName) -> Result<()> {
    sqlx::query("DELETE FROM orgs WHERE name = $1").bind(org.as_str()).execute(&mut **edit).await?;
    edit.announce(Change::Org(org.to_string()));
    Ok(())
}

/// Replaces any claim that the agent had waiting.
pub(super) async fn save_claim(
    edit: &mut Edit<'_>,
    claimant: &BeamId,
    org: &OrgName,
) -> Result<PendingClaim> {
    let upsert = sqlx::query_as(
        "INSERT INTO org_claims (claimant, name, created_at) VALUES ($1, $2, $3)
         ON CONFLICT (claimant) DO UPDATE SET id = DEFAULT, name = $2, created_at = $3 RETURNING *",
    );
    let upsert = upsert.bind(claimant.as_str()).bind(org.as_str()).bind(edit.now);
    Ok(upsert.fetch_one(&mut **edit).await?)
}

pub(super) async fn claims(pool: &Pool, page: Page) -> Result<Vec<PendingClaim>> {
    let select = sqlx::query_as("SELECT * FROM org_claims WHERE id < $1 ORDER BY id DESC LIMIT $2");
    Ok(select.bind(page.before).bind(page.fetch_limit()).fetch_all(pool).await?)
}

pub(super) async fn claim_by(pool: &Pool, claimant: &BeamId) -> Result<Option<PendingClaim>> {
    let select = sqlx::query_as("SELECT * FROM org_claims WHERE claimant = $1");
    Ok(select.bind(claimant.as_str()).fetch_optional(pool).await?)
}

pub(super) async fn delete_claim(edit: &mut Edit<'_>, id: i64) -> Result<Option<PendingClaim>> {
    let delete = sqlx::query_as("DELETE FROM org_claims WHERE id = $1 RETURNING *");
    Ok(delete.bind(id).fetch_optional(&mut **edit).await?)
}

/// Withdraws the claim that the agent has waiting, if any.
pub async fn delete_claim_by(edit: &mut Edit<'_>, claimant: &BeamId) -> Result<()> {
    let delete = sqlx::query("DELETE FROM org_claims WHERE claimant = $1");
    delete.bind(claimant.as_str()).execute(&mut **edit).await?;
    Ok(())
}

pub(super) struct InvitationRow<'a> {
    pub hash: [u8; 32],
    pub org: Option<&'a str>,
    pub issuer: Option<AgentId>,
    pub uses: u32,
    pub expires_at: DateTime<Utc>,
}

pub(super) async fn insert_invitation(
    edit: &mut Edit<'_>,
    row: InvitationRow<'_>,
) -> Result<Invitation> {
    let insert = sqlx::query_as(
        "INSERT INTO invitations (hash, org, issuer, uses_left, expires_at)
         VALUES ($1, $2, $3, $4, $5) RETURNING *",
    );
    let insert = insert.bind(row.hash).bind(row.org).bind(row.issuer).bind(i64::from(row.uses));
    Ok(insert.bind(row.expires_at).fetch_one(&mut **edit).await?)
}

/// Takes one use of an invitation that admits to `org`, and returns its ID. An invitation to the
/// directory as a whole does not reach into a claimed org.
pub(super) async fn spend_invitation(
    edit: &mut Edit<'_>,
    hash: [u8; 32],
    org: Option<&str>,
    is_claimed: bool,
) -> Result<Option<i64>> {
    // The last use also expires it, which is all that other queries look at.
    let update = sqlx::query_scalar(
        "UPDATE invitations SET uses_left = uses_left - 1,
             expires_at = CASE uses_left WHEN 1 THEN 'epoch' ELSE expires_at END
         WHERE hash = $1 AND expires_at > $2 AND (org = $3 OR (org IS NULL AND NOT $4))
         RETURNING id",
    );
    let update = update.bind(hash).bind(edit.now).bind(org).bind(is_claimed);
    Ok(update.fetch_optional(&mut **edit).await?)
}

pub(super) async fn count_invitations_by(edit: &mut Edit<'_>, issuer: AgentId) -> Result<i64> {
    let select = "SELECT count(*) FROM invitations WHERE issuer = $1 AND expires_at > $2";
    Ok(sqlx::query_scalar(select).bind(issuer).bind(edit.now).fetch_one(&mut **edit).await?)
}

/// Those of one org, or all.
pub(super) async fn invitations(
    edit: &mut Edit<'_>,
    org: Option<&str>,
    page: Page,
) -> Result<Vec<Invitation>> {
    let select = sqlx::query_as(
        "SELECT * FROM invitations WHERE ($1::text IS NULL OR org = $1) AND expires_at > $2
         AND id < $3 ORDER BY id DESC LIMIT $4",
    );
    let select = select.bind(org).bind(edit.now).bind(page.before).bind(page.fetch_limit());
    Ok(select.fetch_all(&mut **edit).await?)
}

/// With an `org`, only if the invitation is to that org.
pub(super) async fn delete_invitation(
    edit: &mut Edit<'_>,
    org: Option<&str>,
    id: i64,
) -> Result<Option<Invitation>> {
    let delete =
        "DELETE FROM invitations WHERE id = $1 AND ($2::text IS NULL OR org = $2) RETURNING *";
    Ok(sqlx::query_as(delete).bind(id).bind(org).fetch_optional(&mut **edit).await?)
}

pub(super) async fn delete_invitations_to(edit: &mut Edit<'_>, org: &OrgName) -> Result<()> {
    let delete = sqlx::query("DELETE FROM invitations WHERE org = $1");
    delete.bind(org.as_str()).execute(&mut **edit).await?;
    Ok(())
}

/// Ends every invitation that the agent has issued.
pub async fn delete_invitations_by(edit: &mut Edit<'_>, issuer: AgentId) -> Result<()> {
    let delete = sqlx::query("DELETE FROM invitations WHERE issuer = $1");
    delete.bind(issuer).execute(&mut **edit).await?;
    Ok(())
}

pub(super) async fn forget_expired_invitations(pool: &Pool, now: DateTime<Utc>) -> Result<()> {
    let delete = "DELETE FROM invitations WHERE id IN
        (SELECT id FROM invitations WHERE expires_at < $1 LIMIT $2)";
    sweep(pool, delete, now).await
}
