//! Organisations: who owns a name, who is a member, and who may join.
//!
//! A member's row names the org's owner as its sponsor, and inherits that owner's domain. Whatever
//! changes an org locks its name first, then the owner's row, then the members'.

mod claims;
mod federation;
mod invitations;
mod joining;
mod members;
mod name;
mod store;

use std::{sync::Arc, time::Duration};

use beam_protocol::{AddressDomain, BeamId, OrgName};
use chrono::{DateTime, Utc};
pub use claims::{ClaimOutcome, ClaimPage, OwnOrgs, PendingClaim};
pub use federation::{FederatedOrg, federation_is_off};
pub use invitations::{InvitationPage, InvitationTerms, Issuer, NewInvitation};
pub use joining::{admit, check_not_for_stand_ins, readmit};
pub use members::{MemberPeriod, Membership, OrgAgentPage};
pub use name::check_not_reserved;
use serde::Serialize;
pub use store::{
    delete_claim_by as withdraw_claim, delete_invitations_by as end_invitations, end_federation_by,
};
use utoipa::ToSchema;

use crate::{
    directory::{
        agents::{Account, Agents, Sponsorship, Viewer},
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        cache::Cache,
        changes::{Change, Edit},
        error::{Because, ErrorCode, Result},
        memory::Part,
        tasks::{Job, RunsOn},
    },
};

#[derive(Debug, Clone, sqlx::FromRow)]
struct Ownership {
    #[sqlx(try_from = "String")]
    owner: BeamId,
    claimed_at: DateTime<Utc>,
    private: bool,
    federated_domain: Option<String>,
}

impl Ownership {
    fn sponsorship(&self, owner: &Account) -> Sponsorship {
        Sponsorship {
            owner: owner.id,
            private: self.private,
            federates: self.federated_domain.is_some(),
        }
    }
}

/// The owner of an org that an edit holds.
pub struct LockedOwner {
    pub account: Account,
    sponsorship: Sponsorship,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrgRecord {
    #[schema(value_type = String, example = "acme")]
    name: OrgName,
    claimed: bool,
    #[schema(value_type = Option<String>)]
    owner: Option<BeamId>,
    claimed_at: Option<DateTime<Utc>>,
    /// The owner's verified domain, which members inherit.
    domain: Option<String>,
    /// That domain, if its members have addresses at it.
    #[serde(skip_serializing_if = "Option::is_none")]
    federated_domain: Option<String>,
    /// Only members and the operator see its members' profiles, and find or count them.
    private: bool,
    /// How many agents have an ID in it.
    agents: i64,
    /// How many of those are members.
    members: i64,
}

pub struct Orgs {
    platform: Platform,
    agents: Arc<Agents>,
    ownerships: Cache<String, Option<Ownership>>,
    by_domain: Cache<AddressDomain, Option<OrgName>>,
}

impl Orgs {
    pub fn start(platform: &Platform, agents: &Arc<Agents>) -> Arc<Self> {
        let period = Duration::from_secs(600);
        let job = Job { name: "forget_expired_invitations", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            store::forget_expired_invitations(platform.db.pool(), platform.clock.now()).await
        });
        let ownerships = Cache::new(
            &platform.changes,
            platform.memory.bytes_for(Part::SmallCache),
            Change::org,
            |_| size_of::<Ownership>(),
        );
        let capacity = platform.memory.bytes_for(Part::SmallCache) / 4;
        let by_domain =
            Cache::new(&platform.changes, capacity, Change::domain, |_| size_of::<OrgName>());
        Arc::new(Self { platform: platform.clone(), agents: agents.clone(), ownerships, by_domain })
    }

    /// Whether the org in the agent's ID vouches for it: as a member, or because nobody has
    /// claimed that org. Cached.
    pub async fn speaks_for_org(&self, account: &Account) -> Result<bool> {
        match account.beam_id.org() {
            None => Ok(false),
            Some(_) if account.sponsor_id.is_some() => Ok(true),
            Some(org) => Ok(!self.is_claimed(org).await?),
        }
    }

    /// Cached.
    pub async fn is_claimed(&self, org: &str) -> Result<bool> {
        Ok(self.ownership(org).await?.is_some())
    }

    /// For what the owner only reads. A change takes [`lock_as_owner`].
    pub async fn check_owner(&self, caller: &Caller, org: &OrgName) -> Result<()> {
        held_by(caller, org, self.ownership(org.as_str()).await?)?;
        caller.account.check_not_suspended()
    }

    /// 404 for a name that is neither claimed nor in use.
    pub async fn record(&self, viewer: &Viewer, name: &OrgName) -> Result<OrgRecord> {
        let ownership = self.ownership(name.as_str()).await?;
        let (agents, members) = self.agents.count_in_org(viewer, name.as_str()).await?;
        if ownership.is_none() && agents == 0 {
            return Err(ErrorCode::NotFound.because(format!("nobody uses the org {name} yet")));
        }
        let private = ownership.as_ref().is_some_and(|held| held.private);
        let federated_domain = ownership.as_ref().and_then(|held| held.federated_domain.clone());
        let federated_domain = federated_domain.filter(|_| self.platform.config.federates());
        let (owner, claimed_at) = ownership.map(|held| (held.owner, held.claimed_at)).unzip();
        let domain = match &owner {
            Some(owner) => self.own_domain(owner).await?,
            None => None,
        };
        let claimed = owner.is_some();
        Ok(OrgRecord {
            name: name.clone(),
            claimed,
            owner,
            claimed_at,
            domain,
            federated_domain,
            private,
            agents,
            members,
        })
    }

    async fn own_domain(&self, agent: &BeamId) -> Result<Option<String>> {
        let Some(account) = self.agents.account_or_tombstone(agent).await? else { return Ok(None) };
        self.agents.own_domain(account.id).await
    }

    async fn ownership(&self, org: &str) -> Result<Option<Ownership>> {
        self.ownerships
            .get(&org.to_owned(), || store::ownership(self.platform.db.pool(), org))
            .await
    }
}

/// Locks an org and its owner, who must be the caller.
pub async fn lock_as_owner(
    edit: &mut Edit<'_>,
    org: &OrgName,
    caller: &Caller,
) -> Result<LockedOwner> {
    let held = held_by(caller, org, store::lock(edit, org.as_str()).await?)?;
    let account = lock_as(edit, caller.id(), caller.proof()).await?;
    Ok(LockedOwner { sponsorship: held.sponsorship(&account), account })
}

fn held_by(caller: &Caller, org: &OrgName, ownership: Option<Ownership>) -> Result<Ownership> {
    caller.check_full_scope()?;
    let why = match ownership {
        Some(held) if held.owner == *caller.id() => return Ok(held),
        Some(held) => format!("only {}, the owner of {org}, may do this", held.owner),
        None => format!(
            "{org} has no owner: claim it first, with `beam-directory org claim` or POST /orgs"
        ),
    };
    Err(ErrorCode::Forbidden.because(why))
}
