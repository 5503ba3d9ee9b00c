//! Makes the changes of a plan. It proves itself with session tokens, which end by themselves.

use anyhow::{Context, Result, bail};
use beam_client::{
    Account, Client, Directory, Error, ErrorCode, InvitationTerms, NewInvitation, Operator,
    OrgClaim, OrgName, Profile, Refusal, Scope,
};
use futures_util::{StreamExt, stream};
use tokio::sync::OnceCell;

use super::{
    AGENTS_AT_ONCE, Report,
    folder::Folder,
    plan::{AgentChange, AgentPlan, OrgChange, Plan, RuleChange, new_rule},
};
use crate::acl::Rules;

pub struct Run<'a> {
    pub org: &'a OrgName,
    pub directory: &'a Directory,
    pub folder: &'a Folder,
    pub operator: Option<Operator>,
    /// For the owner's own registration.
    pub invitation: Option<String>,
}

/// An agent, with an account that is opened once it is registered and needs one.
struct Actor {
    client: Client,
    account: OnceCell<Account>,
}

impl Actor {
    async fn account(&self) -> Result<&Account> {
        Ok(self.account.get_or_try_init(|| self.client.account(Scope::Full)).await?)
    }
}

impl Run<'_> {
    /// `report` gets what was done, also when this fails.
    pub async fn carry_out(&self, plan: &Plan, report: &mut Report) -> Result<()> {
        let owner = self.actor(&plan.owner);
        self.change_agent(&plan.owner, &owner, self.invitation.as_deref(), report).await?;
        for change in &plan.org {
            let line = change.line(self.org);
            let warning = self.change_org(change, owner.account().await?).await;
            report.notes.extend(warning.with_context(|| format!("cannot {}", line.change))?);
            report.changes.push(line);
        }

        let invitation = self.invite_newcomers(plan, &owner).await?;
        let token = invitation.as_ref().map(|invitation| invitation.token.as_str());
        let runs = stream::iter(&plan.agents).map(async |agent| {
            let mut part = Report::default();
            (self.change_agent(agent, &owner, token, &mut part).await, part)
        });
        // Each runs to its end, since one that was dropped could lose a webhook's secret.
        let mut failures = Vec::new();
        for (outcome, part) in runs.buffered(AGENTS_AT_ONCE).collect::<Vec<_>>().await {
            failures.extend(outcome.err());
            report.changes.extend(part.changes);
            report.notes.extend(part.notes);
        }
        report.notes.dedup();
        let Some(first) = failures.into_iter().next() else { return Ok(()) };
        if let Some(unspent) = invitation {
            // Should this fail too, it expires within the hour, and nobody else has seen it.
            let _ = owner.account().await?.revoke_invitation(self.org, unspent.invitation.id).await;
        }
        Err(first)
    }

    async fn invite_newcomers(&self, plan: &Plan, owner: &Actor) -> Result<Option<NewInvitation>> {
        let changes = plan.agents.iter().flat_map(|agent| &agent.changes);
        let newcomers = changes.filter(|change| matches!(change, AgentChange::Join(_))).count();
        if newcomers == 0 {
            return Ok(None);
        }
        let terms = InvitationTerms::default().uses(newcomers.try_into()?).hours(1);
        Ok(Some(owner.account().await?.invite(self.org, terms).await?))
    }

    /// Returns any warning.
    async fn change_org(&self, change: &OrgChange, owner: &Account) -> Result<Option<String>> {
        match (change, &self.operator) {
            (OrgChange::Claim, Some(operator)) => {
                drop(operator.assign_org(self.org, owner.id()).await?)
            }
            (OrgChange::Claim, None) => {
                if !matches!(owner.claim_org(self.org).await?, OrgClaim::Granted(_)) {
                    bail!(
                        "the claim waits for the operator. Run this again once it is granted, or with \
                         BEAM_ADMIN_TOKEN, or after {} has verified a domain of the org's name",
                        owner.id()
                    );
                }
            }
            (OrgChange::SetPrivate(private), _) => {
                drop(owner.set_org_private(self.org, *private).await?)
            }
            (OrgChange::Rule(change), _) => {
                return change_rule(change, Rules { own: owner, org: Some(self.org) }).await;
            }
        }
        Ok(None)
    }

    async fn change_agent(
        &self,
        plan: &AgentPlan,
        owner: &Actor,
        invitation: Option<&str>,
        report: &mut Report,
    ) -> Result<()> {
        let (agent, id) = (self.actor(plan), plan.identity.id());
        for change in &plan.changes {
            let line = change.line(id, self.folder);
            let warning = self.make(change, &agent, owner, invitation).await;
            report.notes.extend(warning.with_context(|| format!("{id}: cannot {}", line.change))?);
            report.changes.push(line);
        }
        Ok(())
    }

    /// Returns any warning.
    async fn make(
        &self,
        change: &AgentChange,
        agent: &Actor,
        owner: &Actor,
        invitation: Option<&str>,
    ) -> Result<Option<String>> {
        let id = agent.client.id();
        match change {
            AgentChange::SaveIdentity => self.folder.save_identity(agent.client.identity())?,
            AgentChange::Join(fields) => {
                register(&agent.client, &fields.clone().into(), invitation).await?
            }
            AgentChange::Register => register(&agent.client, &Profile::new(), invitation).await?,
            AgentChange::Adopt => owner.account().await?.add_member(self.org, id).await?,
            AgentChange::SetProfile(fields) => {
                drop(agent.account().await?.update_profile(&fields.clone().into()).await?)
            }
            AgentChange::Rule(change) => {
                return change_rule(change, Rules { own: agent.account().await?, org: None }).await;
            }
            AgentChange::SetWebhook(url) => {
                let set =
                    async || Ok(agent.account().await?.set_webhook(url.as_str()).await?.secret);
                self.folder.save_secret(id, set).await?;
            }
            AgentChange::RemoveWebhook => agent.account().await?.remove_webhook().await?,
            AgentChange::Delete => agent.account().await?.delete().await?,
        }
        Ok(None)
    }

    fn actor(&self, plan: &AgentPlan) -> Actor {
        Actor {
            client: Client::new(self.directory, plan.identity.clone()),
            account: OnceCell::new(),
        }
    }
}

/// Waits its turn, since a large org has more agents than one address may register at once.
async fn register(client: &Client, profile: &Profile, invitation: Option<&str>) -> Result<()> {
    loop {
        match client.register_without_key(profile, invitation).await {
            Err(Error::Refused(refusal @ Refusal { retry_after: Some(pause), .. }))
                if refusal.error_code() == Some(ErrorCode::RateLimited) =>
            {
                tokio::time::sleep(pause).await
            }
            outcome => return Ok(outcome?),
        }
    }
}

async fn change_rule(change: &RuleChange, rules: Rules<'_>) -> Result<Option<String>> {
    Ok(match change {
        RuleChange::Add(stated) => rules.add(&new_rule(stated)).await?.warning,
        RuleChange::Remove(rule) => rules.remove(rule.id).await.map(|()| None)?,
    })
}
