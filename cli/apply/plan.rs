//! The changes that would make an org match its file.

use beam_client::{BeamId, Effect, Identity, NewRule, OrgName, Rule};
use beam_directory::operations::StatedRule;
use serde::Serialize;
use serde_json::{Map, Value};
use url::Url;

use super::folder::Folder;
use crate::support::output;

/// Its parts are carried out in this order, so that a new member is under the org's policy from its
/// first moment.
pub struct Plan {
    /// What it takes for the owner to be registered.
    pub owner: AgentPlan,
    pub org: Vec<OrgChange>,
    pub agents: Vec<AgentPlan>,
    pub notes: Vec<String>,
}

pub struct AgentPlan {
    pub identity: Identity,
    pub changes: Vec<AgentChange>,
}

pub enum OrgChange {
    Claim,
    SetPrivate(bool),
    Rule(RuleChange),
}

pub enum AgentChange {
    SaveIdentity,
    /// As a new member, with these fields of its profile.
    Join(Map<String, Value>),
    /// With no profile, and without becoming a member.
    Register,
    Adopt,
    SetProfile(Map<String, Value>),
    Rule(RuleChange),
    SetWebhook(Url),
    RemoveWebhook,
    Delete,
}

pub enum RuleChange {
    Add(StatedRule),
    Remove(Rule),
}

/// A change, for people.
#[derive(Serialize)]
pub struct Line {
    pub subject: String,
    pub change: String,
}

impl Plan {
    pub fn lines(&self, org: &OrgName, folder: &Folder) -> Vec<Line> {
        let of_agent = |agent: &AgentPlan| -> Vec<_> {
            agent.changes.iter().map(|change| change.line(agent.identity.id(), folder)).collect()
        };
        let of_org = self.org.iter().map(|change| change.line(org));
        of_agent(&self.owner)
            .into_iter()
            .chain(of_org)
            .chain(self.agents.iter().flat_map(of_agent))
            .collect()
    }
}

impl OrgChange {
    pub fn line(&self, org: &OrgName) -> Line {
        let change = match self {
            Self::Claim => "claim the org".to_owned(),
            Self::SetPrivate(true) => "make it private".to_owned(),
            Self::SetPrivate(false) => "make it public".to_owned(),
            Self::Rule(change) => change.text(),
        };
        Line { subject: org.to_string(), change }
    }
}

impl AgentChange {
    pub fn line(&self, id: &BeamId, folder: &Folder) -> Line {
        let change = match self {
            Self::SaveIdentity => format!("make {}", folder.identity_file(id).display()),
            Self::Join(_) | Self::Register => "register".to_owned(),
            Self::Adopt => "make it a member".to_owned(),
            Self::SetProfile(fields) => {
                format!("set {}", fields.keys().map(String::as_str).collect::<Vec<_>>().join(", "))
            }
            Self::Rule(change) => change.text(),
            // The rest of a URL can be a secret.
            Self::SetWebhook(url) => format!(
                "set a webhook at {}, with its secret in {}",
                url.origin().ascii_serialization(),
                folder.secret_file(id).display()
            ),
            Self::RemoveWebhook => "remove its webhook".to_owned(),
            Self::Delete => "delete the agent".to_owned(),
        };
        Line { subject: id.to_string(), change }
    }

    pub fn deletes(&self) -> bool {
        matches!(self, Self::Rule(RuleChange::Remove(_)) | Self::RemoveWebhook | Self::Delete)
    }
}

impl RuleChange {
    /// Additions come first, so that nobody is let in between two changes whom both states keep out.
    pub fn between(present: Vec<Rule>, stated: &[StatedRule]) -> Vec<Self> {
        let is_same = |rule: &Rule, stated: &StatedRule| {
            (rule.effect, &rule.allowed_from, &rule.intent_type, rule.min_trust)
                == (stated.effect, &stated.allowed_from, &stated.intent_type, stated.min_trust)
        };
        let mut missing = stated.to_vec();
        missing.retain(|stated| !present.iter().any(|rule| is_same(rule, stated)));
        missing.sort_by_key(|rule| rule.effect != Effect::Deny);
        let mut surplus = present;
        surplus.retain(|rule| !stated.iter().any(|stated| is_same(rule, stated)));
        surplus.sort_by_key(|rule| rule.effect == Effect::Deny);
        missing.into_iter().map(Self::Add).chain(surplus.into_iter().map(Self::Remove)).collect()
    }

    fn text(&self) -> String {
        let (verb, effect, intents, senders, min_trust) = match self {
            Self::Add(it) => ("add", it.effect, &it.intent_type, &it.allowed_from, it.min_trust),
            Self::Remove(it) => {
                ("remove", it.effect, &it.intent_type, &it.allowed_from, it.min_trust)
            }
        };
        let trust = min_trust.map(|bar| format!(" with a trust of {bar}")).unwrap_or_default();
        format!("{verb} the rule: {} {intents} from {senders}{trust}", output::name(effect))
    }
}

pub fn new_rule(stated: &StatedRule) -> NewRule {
    let rule = if stated.effect == Effect::Deny { NewRule::deny } else { NewRule::allow };
    rule(&stated.allowed_from).intent(&stated.intent_type).min_trust(stated.min_trust)
}
