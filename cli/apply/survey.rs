//! Compares an org's file with the directory and the folder, and changes neither.

use std::{collections::HashMap, fmt::Display, path::Path};

use anyhow::{Context, Result, anyhow, bail};
use beam_client::{
    Account, BeamId, Client, Directory, ErrorCode, Identity, OrgAgent, PublicKey, Scope,
};
use beam_directory::operations::{OrgFile, StatedAgent};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{
    AGENTS_AT_ONCE,
    folder::Folder,
    plan::{AgentChange, AgentPlan, OrgChange, Plan, RuleChange},
};

pub struct Survey<'a> {
    pub file: &'a OrgFile,
    pub path: &'a Path,
    pub directory: &'a Directory,
    pub folder: &'a Folder,
    pub prune: bool,
}

/// What the directory and the folder have of one ID.
enum Found {
    /// The identity is new too, unless it `is_saved`.
    Unregistered {
        identity: Identity,
        is_saved: bool,
    },
    Deleted(Identity),
    Registered(Identity, Account),
    /// The ID belongs to a key that is not in the folder.
    Foreign,
}

impl Survey<'_> {
    pub async fn plan(&self) -> Result<Plan> {
        let OrgFile { org, owner: owner_id, .. } = self.file;
        let record = self.directory.org(org).await?;
        let holder = record.as_ref().and_then(|org| org.owner.as_ref());
        if let Some(holder) = holder.filter(|holder| *holder != owner_id) {
            return Err(self.mistake(
                self.file.owner_line,
                format_args!("{org} belongs to {holder}, not to {owner_id}"),
            ));
        }
        let (owner, account) = self.plan_owner().await?;
        let (rules, members) = match account.filter(|_| holder.is_some()) {
            Some(account) => (account.org_rules(org).await?, self.members(&account).await?),
            None => Default::default(),
        };

        let is_private = record.as_ref().is_some_and(|org| org.private);
        let mut changes = Vec::from_iter(holder.is_none().then_some(OrgChange::Claim));
        changes.extend(
            self.file.private.filter(|&wanted| wanted != is_private).map(OrgChange::SetPrivate),
        );
        changes
            .extend(RuleChange::between(rules, &self.file.rules).into_iter().map(OrgChange::Rule));

        let plans =
            stream::iter(&self.file.agents).map(|agent| self.plan_agent(agent, &owner, &members));
        let agents: Vec<_> = plans.buffered(AGENTS_AT_ONCE).try_collect().await?;
        let mut plan = Plan {
            owner,
            org: changes,
            agents: agents.into_iter().flatten().collect(),
            notes: Vec::new(),
        };
        self.plan_surplus(&mut plan, &members)?;
        if !self.prune {
            spare(&mut plan);
        }
        Ok(plan)
    }

    /// Returns its account too, if it is registered.
    async fn plan_owner(&self) -> Result<(AgentPlan, Option<Account>)> {
        let (identity, changes, account) = match self.find(&self.file.owner).await? {
            Found::Unregistered { identity, is_saved: false } => {
                (identity, vec![AgentChange::SaveIdentity, AgentChange::Register], None)
            }
            Found::Unregistered { identity, .. } | Found::Deleted(identity) => {
                (identity, vec![AgentChange::Register], None)
            }
            Found::Registered(identity, account) => (identity, Vec::new(), Some(account)),
            Found::Foreign => return Err(self.foreign(&self.file.owner, self.file.owner_line)),
        };
        Ok((AgentPlan { identity, changes }, account))
    }

    async fn plan_agent(
        &self,
        stated: &StatedAgent,
        owner: &AgentPlan,
        members: &HashMap<BeamId, OrgAgent>,
    ) -> Result<Option<AgentPlan>> {
        let is_owner = stated.id == *owner.identity.id();
        let is_member = is_owner || members.get(&stated.id).is_some_and(|agent| agent.member);
        let whole_profile = || {
            Some(stated.profile.clone()).filter(|it| !it.is_empty()).map(AgentChange::SetProfile)
        };
        let mut changes = Vec::new();
        let (identity, account) = match self.find(&stated.id).await? {
            Found::Registered(identity, account) => {
                changes.extend((!is_member).then_some(AgentChange::Adopt));
                (identity, Some(account))
            }
            _ if is_owner => {
                changes.extend(whole_profile());
                (owner.identity.clone(), None)
            }
            Found::Unregistered { identity, is_saved } => {
                changes.extend((!is_saved).then_some(AgentChange::SaveIdentity));
                changes.push(AgentChange::Join(stated.profile.clone()));
                (identity, None)
            }
            Found::Deleted(identity) => {
                changes.extend(
                    [AgentChange::Register, AgentChange::Adopt].into_iter().chain(whole_profile()),
                );
                (identity, None)
            }
            // Someone else runs this member, and the file names it only to keep it.
            Found::Foreign if is_member && stated.is_only_named() => return Ok(None),
            Found::Foreign => return Err(self.foreign(&stated.id, stated.line)),
        };
        let differences = differences(stated, account.as_ref()).await;
        changes.extend(differences.with_context(|| format!("cannot read {}", stated.id))?);
        Ok(Some(AgentPlan { identity, changes }))
    }

    /// Only an agent's own key can delete it, and removing it instead would lift the org's rules.
    fn plan_surplus(&self, plan: &mut Plan, members: &HashMap<BeamId, OrgAgent>) -> Result<()> {
        let is_stated =
            |id: &BeamId| *id == self.file.owner || self.file.agents.iter().any(|it| it.id == *id);
        let mut surplus: Vec<_> =
            members.values().filter(|it| it.member && !is_stated(&it.beam_id)).collect();
        surplus.sort_by_key(|agent| agent.beam_id.as_str());
        for OrgAgent { beam_id, .. } in surplus {
            match self.folder.identity(beam_id)? {
                Some(identity) => plan.agents.push(AgentPlan { identity, changes: vec![AgentChange::Delete] }),
                None => plan.notes.push(format!("the member {beam_id} is not in the file, and stays, since its identity is not here")),
            }
        }
        Ok(())
    }

    async fn find(&self, id: &BeamId) -> Result<Found> {
        let saved = self.folder.identity(id)?;
        let Some((key, is_deleted)) = self.key_of(id).await? else {
            let is_saved = saved.is_some();
            return Ok(Found::Unregistered {
                identity: saved.unwrap_or_else(|| Identity::generate(id.clone())),
                is_saved,
            });
        };
        Ok(match saved.filter(|identity| identity.public_key() == key) {
            None => Found::Foreign,
            Some(identity) if is_deleted => Found::Deleted(identity),
            Some(identity) => {
                let account =
                    Client::new(self.directory, identity.clone()).account(Scope::Full).await?;
                Found::Registered(identity, account)
            }
        })
    }

    /// The key that holds the ID, and whether its agent is deleted.
    async fn key_of(&self, id: &BeamId) -> Result<Option<(PublicKey, bool)>> {
        if let Some(agent) = self.directory.lookup(id).await? {
            return Ok(Some((agent.public_key, false)));
        }
        match self.directory.key_history(id).await {
            Ok(keys) => Ok(keys.into_iter().next().map(|current| (current.public_key, true))),
            Err(error) if error.is_refusal(ErrorCode::NotFound) => Ok(None),
            Err(error) => bail!(error),
        }
    }

    async fn members(&self, owner: &Account) -> Result<HashMap<BeamId, OrgAgent>> {
        let (mut members, mut cursor) = (HashMap::new(), None);
        loop {
            let page = owner.org_agents(&self.file.org, cursor.as_deref()).await?;
            members.extend(page.items.into_iter().map(|agent| (agent.beam_id.clone(), agent)));
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(members);
            }
        }
    }

    fn foreign(&self, id: &BeamId, line: u64) -> anyhow::Error {
        let file = self.folder.identity_file(id);
        let cure = format!("put its identity file at {}, or choose another name", file.display());
        self.mistake(line, format_args!("{id} is registered with a key that is not here: {cure}"))
    }

    fn mistake(&self, line: u64, message: impl Display) -> anyhow::Error {
        anyhow!("{}, line {line}: {message}", self.path.display())
    }
}

/// Without an `account` the agent has nothing yet, and its profile is seen to.
async fn differences(stated: &StatedAgent, account: Option<&Account>) -> Result<Vec<AgentChange>> {
    let (mut changes, mut rules, mut webhook) = (Vec::new(), Vec::new(), None);
    if let Some(own) = account {
        let (record, mut fields) =
            (json!(own.directory().lookup(own.id()).await?), stated.profile.clone());
        fields.retain(|name, value| record[name] != *value);
        changes.extend((!fields.is_empty()).then_some(AgentChange::SetProfile(fields)));
        (rules, webhook) = (own.rules().await?, own.webhook_url().await?);
    }
    changes.extend(RuleChange::between(rules, &stated.rules).into_iter().map(AgentChange::Rule));
    changes.extend(match (&stated.webhook, webhook) {
        (Some(url), present) if present.as_deref() != Some(url.as_str()) => {
            Some(AgentChange::SetWebhook(url.clone()))
        }
        (None, Some(_)) => Some(AgentChange::RemoveWebhook),
        _ => None,
    });
    Ok(changes)
}

/// Takes out whatever deletes, and says so.
fn spare(plan: &mut Plan) {
    let of_org = plan
        .org
        .extract_if(.., |change| matches!(change, OrgChange::Rule(RuleChange::Remove(_))))
        .count();
    let of_agents =
        plan.agents.iter_mut().map(|agent| agent.changes.extract_if(.., |it| it.deletes()).count());
    let spared = of_org + of_agents.sum::<usize>();
    if spared > 0 {
        plan.notes.push(format!(
            "the org has rules, webhooks or members that the file does not ({spared} in all): --prune deletes them, and --prune --dry-run lists them"
        ));
    }
}
