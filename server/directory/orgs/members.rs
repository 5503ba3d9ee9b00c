//! How an owner adopts and removes the agents of its org.

use beam_protocol::{BeamId, OrgName};
use serde_json::json;

use super::{Orgs, lock_as_owner};
use crate::{
    directory::{agents::Account, auth::Caller},
    platform::{
        audit::Actor,
        error::{Refusal, Result},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Membership {
    Member,
    Outsider,
}

impl Orgs {
    pub async fn set_membership(
        &self,
        caller: &Caller,
        org: &OrgName,
        agent: &BeamId,
        membership: Membership,
    ) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let owner = lock_as_owner(&mut edit, org, caller).await?;
        owner.check_not_suspended()?;
        if agent.org() != Some(org.as_str()) {
            return Err(Refusal::invalid(format_args!("{agent} is no ID in the org {org}")));
        }
        let (account, _) = Account::lock_registered(&mut edit, agent).await?;
        let (sponsor, action) = match membership {
            Membership::Member => (Some(owner.id), "org.adopt"),
            Membership::Outsider if account.id == owner.id => {
                return Err(Refusal::invalid("an owner cannot leave: the operator transfers orgs"));
            }
            Membership::Outsider => (None, "org.remove"),
        };
        if account.sponsor_id != sponsor {
            account.set_sponsor(&mut edit, sponsor).await?;
            let detail = json!({ "org": org });
            edit.audit(Actor::Agent(caller.id()), action, agent.as_str(), detail).await?;
        }
        edit.commit().await
    }
}
