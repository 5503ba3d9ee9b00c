//! How an org gets, changes and loses its owner.

use beam_protocol::{BeamId, OrgName};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{Orgs, Ownership, name, store};
use crate::{
    directory::{
        agents::{self, Account, Sponsorship},
        auth::{Caller, lock_as},
    },
    platform::{
        audit::Actor,
        changes::Edit,
        error::{Because, ErrorCode, Result},
        http::Page,
    },
};

/// A claim that waits for the operator.
#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct PendingClaim {
    id: i64,
    name: String,
    claimant: String,
    created_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimPage {
    claims: Vec<PendingClaim>,
    next_cursor: Option<String>,
}

/// The orgs that an agent owns, and the one that it has asked for.
#[derive(Debug, Serialize, ToSchema)]
pub struct OwnOrgs {
    owned: Vec<String>,
    #[schema(required)]
    claim: Option<PendingClaim>,
}

pub enum ClaimOutcome {
    Granted,
    AlreadyOwned,
    Pending(PendingClaim),
}

impl Orgs {
    pub async fn claim(&self, caller: &Caller, org: &OrgName) -> Result<ClaimOutcome> {
        caller.check_full_scope()?;
        name::check_not_reserved(org.as_str())?;
        let mut edit = self.platform.edit().await?;
        let ownership = store::lock(&mut edit, org.as_str()).await?;
        let claimant = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        claimant.check_not_suspended()?;
        if ownership.as_ref().is_some_and(|held| held.owner == claimant.beam_id) {
            return Ok(ClaimOutcome::AlreadyOwned);
        }

        let (action, outcome) =
            if ownership.is_none() && has_proof(&mut edit, &claimant, org).await? {
                install_owner(&mut edit, org, &claimant, false).await?;
                ("org.claim", ClaimOutcome::Granted)
            } else {
                let claim = store::save_claim(&mut edit, caller.id(), org).await?;
                ("org.request", ClaimOutcome::Pending(claim))
            };
        edit.audit(Actor::Agent(caller.id()), action, org.as_str(), json!({})).await?;
        edit.commit().await?;
        Ok(outcome)
    }

    pub async fn of(&self, agent: &BeamId) -> Result<OwnOrgs> {
        let pool = self.platform.db.pool();
        Ok(OwnOrgs {
            owned: store::owned_by(pool, agent).await?,
            claim: store::claim_by(pool, agent).await?,
        })
    }

    /// The newest first.
    pub async fn pending_claims(&self, page: Page) -> Result<ClaimPage> {
        let mut claims = store::claims(self.platform.db.pool(), page).await?;
        let next_cursor = page.cut(&mut claims, |claim| claim.id);
        Ok(ClaimPage { claims, next_cursor })
    }

    pub async fn reject_claim(&self, id: i64) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let missing = || ErrorCode::NotFound.because("no claim with that ID is waiting");
        let claim = store::delete_claim(&mut edit, id).await?.ok_or_else(missing)?;
        let detail = json!({ "claimant": claim.claimant });
        edit.audit(Actor::Operator, "org.reject", &claim.name, detail).await?;
        edit.commit().await
    }

    /// Gives the org to `owner` on the operator's word. Its members and its policy stay.
    pub async fn grant(&self, org: &OrgName, owner: &BeamId) -> Result<()> {
        name::check_not_reserved(org.as_str())?;
        let mut edit = self.platform.edit().await?;
        let (previous, private) =
            lock_with_owner(&mut edit, org).await?.map(|held| (held.owner, held.private)).unzip();
        let (account, _) = Account::lock_registered(&mut edit, owner).await?;
        if previous.as_ref() == Some(owner) {
            return Ok(());
        }
        install_owner(&mut edit, org, &account, private.unwrap_or_default()).await?;
        let detail = json!({ "owner": owner, "previousOwner": previous });
        edit.audit(Actor::Operator, "org.grant", org.as_str(), detail).await?;
        edit.commit().await
    }

    /// Opens the org to all again. Its agents keep their IDs, and lose the inherited domain and its policy.
    pub async fn release(&self, org: &OrgName) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let unclaimed = || ErrorCode::NotFound.because(format!("{org} has no owner"));
        let previous = lock_with_owner(&mut edit, org).await?.ok_or_else(unclaimed)?;
        store::delete_ownership(&mut edit, org).await?;
        store::delete_invitations_to(&mut edit, org).await?;
        agents::set_org_sponsor(&mut edit, org.as_str(), None).await?;
        let detail = json!({ "previousOwner": previous.owner });
        edit.audit(Actor::Operator, "org.release", org.as_str(), detail).await?;
        edit.commit().await
    }
}

/// A domain alone is not enough: `acme.org` must not take `acme` from whoever was using it.
async fn has_proof(edit: &mut Edit<'_>, claimant: &Account, org: &OrgName) -> Result<bool> {
    let oldest = Account::oldest_in_org(edit, org.as_str()).await?;
    let domain = claimant.own_domain(edit).await?;
    Ok(oldest == Some(claimant.id) && domain.is_some_and(|domain| name::is_proven_by(org, &domain)))
}

async fn lock_with_owner(edit: &mut Edit<'_>, org: &OrgName) -> Result<Option<Ownership>> {
    let ownership = store::lock(edit, org.as_str()).await?;
    if let Some(held) = &ownership {
        Account::lock(edit, &held.owner).await?;
    }
    Ok(ownership)
}

/// Invitations and addresses from before end: the new owner did not choose them.
async fn install_owner(
    edit: &mut Edit<'_>,
    org: &OrgName,
    owner: &Account,
    private: bool,
) -> Result<()> {
    let sponsor = Some(Sponsorship { owner: owner.id, private, federates: false });
    store::save_ownership(edit, org, &owner.beam_id).await?;
    store::delete_invitations_to(edit, org).await?;
    agents::set_org_sponsor(edit, org.as_str(), sponsor).await?;
    if owner.beam_id.org() == Some(org.as_str()) {
        owner.set_sponsor(edit, sponsor).await?;
    }
    Ok(())
}
