//! What an owner does with the agents of its org: lists, adopts, removes and hides them.

use beam_protocol::{BeamId, OrgName, api::OrgAgent};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{LockedOwner, Orgs, lock_as_owner, store};
use crate::{
    directory::{
        agents::{self, Account, AgentId, Sponsorship},
        auth::Caller,
    },
    platform::{
        audit::Actor,
        error::{Refusal, Result},
        http::Page,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Membership {
    Member,
    Outsider,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrgAgentPage {
    agents: Vec<OrgAgent>,
    next_cursor: Option<String>,
}

/// One time of an agent as a member, by the IDs that calls got meanwhile.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct MemberPeriod {
    pub agent_id: AgentId,
    #[sqlx(try_from = "String")]
    pub beam_id: BeamId,
    pub after_id: i64,
    pub before_id: i64,
}

impl Orgs {
    /// Every agent with an ID in the org, the newest first.
    pub async fn agents(&self, caller: &Caller, org: &OrgName, page: Page) -> Result<OrgAgentPage> {
        self.check_owner(caller, org).await?;
        let (agents, next_cursor) = self.agents.in_org(org.as_str(), page).await?;
        Ok(OrgAgentPage { agents, next_cursor })
    }

    pub async fn member_periods(
        &self,
        caller: &Caller,
        org: &OrgName,
    ) -> Result<Vec<MemberPeriod>> {
        self.check_owner(caller, org).await?;
        store::member_periods(self.platform.db.search_pool(), org).await
    }

    pub async fn set_membership(
        &self,
        caller: &Caller,
        org: &OrgName,
        agent: &BeamId,
        membership: Membership,
    ) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let LockedOwner { account: owner, sponsorship } =
            lock_as_owner(&mut edit, org, caller).await?;
        owner.check_not_suspended()?;
        if agent.org() != Some(org.as_str()) {
            return Err(Refusal::invalid(format_args!("{agent} is no ID in the org {org}")));
        }
        // A deleted ID is still under the org's rules, so it can be removed too.
        let found = Account::lock(&mut edit, agent).await?.map(|(account, _)| account);
        let account =
            found.filter(|account| !account.deleted || membership == Membership::Outsider);
        let account = account.ok_or_else(|| agents::not_registered(agent))?;
        let (sponsor, action) = match membership {
            Membership::Member if account.sponsor_id.is_some() => return Ok(()),
            Membership::Member => (Some(sponsorship), "org.adopt"),
            Membership::Outsider if account.id == owner.id => {
                return Err(Refusal::invalid("an owner cannot leave: the operator transfers orgs"));
            }
            Membership::Outsider if !account.under_org_rules => return Ok(()),
            Membership::Outsider => (None, "org.remove"),
        };
        account.set_sponsor(&mut edit, sponsor).await?;
        edit.audit(Actor::Agent(caller.id()), action, agent.as_str(), json!({ "org": org }))
            .await?;
        edit.commit().await
    }

    pub async fn set_private(&self, caller: &Caller, org: &OrgName, private: bool) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let LockedOwner { account, sponsorship } = lock_as_owner(&mut edit, org, caller).await?;
        account.check_not_suspended()?;
        if sponsorship.private == private {
            return Ok(());
        }
        store::set_private(&mut edit, org, private).await?;
        agents::set_org_sponsor(
            &mut edit,
            org.as_str(),
            Some(Sponsorship { private, ..sponsorship }),
        )
        .await?;
        let detail = json!({ "private": private });
        edit.audit(Actor::Agent(caller.id()), "org.change", org.as_str(), detail).await?;
        edit.commit().await
    }
}
