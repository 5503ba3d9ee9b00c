//! How an agent reads and changes its own rules, and an owner those of its org.

use beam_protocol::api::Effect;
use serde_json::json;
use uuid::Uuid;

use super::{
    Access, RuleSpec,
    pattern::SenderPattern,
    rule::{Holder, Rule, RuleView},
    store,
};
use crate::{
    directory::{
        auth::{Caller, lock_as},
        orgs::lock_as_owner,
    },
    platform::{
        audit::Actor,
        changes::{Change, Edit},
        error::{Because, ErrorCode, Result},
        limits::check_room,
    },
};

impl Access {
    /// Returns the existing rule with these terms if there is one, so that an agent can state its
    /// rules at every start.
    pub async fn add_rule(
        &self,
        caller: &Caller,
        holder: Holder,
        terms: RuleSpec,
    ) -> Result<RuleView> {
        let mut edit = self.edit_rules(caller, &holder).await?;
        let rules = store::rules_of(&mut *edit, &holder).await?;
        if let Some(same) = rules.iter().find(|rule| rule.terms == terms) {
            drop(edit);
            return self.with_warning(same).await;
        }
        check_room(rules.len() as i64, "rules")?;
        let rule = Rule { id: Uuid::new_v4(), holder, terms, created_at: edit.now };
        store::insert_rule(&mut edit, &rule).await?;
        commit(edit, caller, "rule.add", &rule).await?;
        self.with_warning(&rule).await
    }

    /// The oldest first.
    pub async fn list_rules(&self, caller: &Caller, holder: &Holder) -> Result<Vec<RuleView>> {
        let rules = match holder {
            Holder::Agent(agent) => {
                caller.check_is(agent)?;
                self.rules_of(agent).await?
            }
            Holder::Org(org) => {
                self.orgs.check_owner(caller, org).await?;
                self.rules_of_org(org.as_str()).await?
            }
        };
        let mut views = Vec::new();
        for rule in rules.iter() {
            views.push(self.with_warning(rule).await?);
        }
        Ok(views)
    }

    pub async fn remove_rule(&self, caller: &Caller, holder: &Holder, id: Uuid) -> Result<()> {
        let mut edit = self.edit_rules(caller, holder).await?;
        let missing = || ErrorCode::NotFound.because("there is no rule with that ID");
        let rule = store::delete_rule(&mut edit, holder, id).await?.ok_or_else(missing)?;
        match &rule.holder {
            Holder::Agent(agent) => caller.check_is(agent)?,
            org if org != holder => return Err(missing()),
            Holder::Org(_) => {}
        }
        commit(edit, caller, "rule.remove", &rule).await
    }

    /// Refuses a caller who may not change the rules of `holder`.
    async fn edit_rules(&self, caller: &Caller, holder: &Holder) -> Result<Edit<'_>> {
        let mut edit = self.platform.edit().await?;
        match holder {
            Holder::Agent(agent) => {
                caller.check_is(agent)?;
                lock_as(&mut edit, agent, caller.proof()).await?;
            }
            Holder::Org(org) => {
                lock_as_owner(&mut edit, org, caller).await?.account.check_not_suspended()?
            }
        }
        Ok(edit)
    }

    async fn with_warning(&self, rule: &Rule) -> Result<RuleView> {
        let mut view = rule.view();
        if let RuleSpec { effect: Effect::Allow, senders: SenderPattern::Org(org), .. } =
            &rule.terms
            && !self.orgs.is_claimed(org.as_str()).await?
        {
            view.rule.warning = Some(format!(
                "nobody has claimed the org {org}, so anyone can register an ID in it and pass \
                 this rule: have the org claimed, or allow its agents by name"
            ));
        }
        Ok(view)
    }
}

async fn commit(
    mut edit: Edit<'_>,
    caller: &Caller,
    action: &'static str,
    rule: &Rule,
) -> Result<()> {
    let (subject, detail) = (rule.holder.as_str(), json!(rule.view()));
    edit.audit(Actor::Agent(caller.id()), action, subject, detail).await?;
    edit.announce(match &rule.holder {
        Holder::Agent(agent) => Change::Account(agent.clone()),
        Holder::Org(org) => Change::Org(org.to_string()),
    });
    edit.commit().await
}
