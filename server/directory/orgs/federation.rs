//! An org's domain as the one in its members' addresses.

use std::sync::Arc;

use beam_protocol::{Address, AddressDomain, OrgName};
use serde_json::json;

use super::{LockedOwner, Orgs, lock_as_owner, store};
use crate::{
    directory::{
        agents::{self, Account, Sponsorship},
        auth::Caller,
    },
    platform::{
        audit::Actor,
        changes::Edit,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

#[derive(Debug, sqlx::FromRow)]
pub struct FederatedOrg {
    pub name: String,
    #[sqlx(try_from = "String")]
    pub domain: AddressDomain,
}

impl Orgs {
    /// Gives the members addresses at the owner's verified domain.
    pub async fn federate(&self, caller: &Caller, org: &OrgName) -> Result<AddressDomain> {
        if !self.platform.config.federates() {
            return Err(federation_is_off());
        }
        let mut edit = self.platform.edit().await?;
        let owner = lock_as_owner(&mut edit, org, caller).await?;
        owner.account.check_not_suspended()?;
        let domain = owner.account.own_domain(&mut edit).await?.ok_or_else(|| {
            ErrorCode::Forbidden.because(format!(
                "{} has no verified domain: prove one first, with `beam-directory verify-domain`",
                caller.id()
            ))
        })?;
        let domain = domain.parse().map_err(|_| {
            Refusal::invalid(format_args!(
                "{domain} cannot be in an address: that takes a domain with a dot, without `_`, of \
                 up to 58 characters and not under beam.directory"
            ))
        })?;
        if !owner.sponsorship.federates {
            set_federation(edit, org, owner, Some(&domain)).await?;
        }
        Ok(domain)
    }

    pub async fn end_federation(&self, caller: &Caller, org: &OrgName) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let owner = lock_as_owner(&mut edit, org, caller).await?;
        match owner.sponsorship.federates {
            true => set_federation(edit, org, owner, None).await,
            false => Ok(()),
        }
    }

    /// Cached.
    pub async fn federated_domain(&self, org: &OrgName) -> Result<Option<AddressDomain>> {
        let ownership = self.ownership(org.as_str()).await?;
        Ok(ownership.and_then(|held| held.federated_domain?.parse().ok()))
    }

    /// The first few, by their domains.
    pub async fn federated(&self, limit: i64) -> Result<Vec<FederatedOrg>> {
        store::federated(self.platform.db.pool(), limit).await
    }

    /// The org of this directory that has `domain`. Cached.
    pub async fn at_domain(&self, domain: &AddressDomain) -> Result<Option<OrgName>> {
        let load = || store::at_domain(self.platform.db.pool(), domain);
        let Some(org) = self.by_domain.get(domain, load).await? else { return Ok(None) };
        // Only a start is announced under the domain. An end is under the org.
        Ok((self.federated_domain(&org).await?.as_ref() == Some(domain)).then_some(org))
    }

    /// The member that has `address`, or 404. `None` if its domain is no org's of this directory.
    pub async fn member_at(&self, address: &Address) -> Result<Option<Arc<Account>>> {
        let Some(org) = self.at_domain(address.domain()).await? else { return Ok(None) };
        let account = self.agents.account_or_tombstone(&address.in_org(&org)).await?;
        let member = account.filter(|account| account.address().as_ref() == Some(address));
        let missing = || ErrorCode::NotFound.because(format!("no agent has the address {address}"));
        member.map(Some).ok_or_else(missing)
    }
}

async fn set_federation(
    mut edit: Edit<'_>,
    org: &OrgName,
    owner: LockedOwner,
    domain: Option<&AddressDomain>,
) -> Result<()> {
    if !store::set_federated_domain(&mut edit, org, domain).await? {
        let message =
            "another org of this directory has this domain: its owner must end that first";
        return Err(ErrorCode::IdTaken.because(message));
    }
    let sponsorship = Sponsorship { federates: domain.is_some(), ..owner.sponsorship };
    agents::set_org_sponsor(&mut edit, org.as_str(), Some(sponsorship)).await?;
    let (actor, detail) = (Actor::Agent(&owner.account.beam_id), json!({ "domain": domain }));
    edit.audit(actor, "org.federation", org.as_str(), detail).await?;
    edit.commit().await
}

pub fn federation_is_off() -> Refusal {
    ErrorCode::Forbidden.because(
        "federation is off at this directory, so it knows no addresses: use a Beam ID such as \
         agent@org.beam.directory, or have its operator set BEAM_FEDERATION",
    )
}
