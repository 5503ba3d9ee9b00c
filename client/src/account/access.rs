//! Who may write to an agent, who may speak for it, and whom it complains about.

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::Account;
use crate::{Delegation, Effect, Result, Rule};

impl Account {
    /// Adds a rule. A matching deny wins; once an allow rule covers an intent's name, its sender
    /// must match one.
    pub async fn add_rule(&self, rule: &NewRule) -> Result<Rule> {
        let mut body = json!(rule);
        body["targetBeamId"] = json!(self.id());
        self.request(Method::POST, &[&"acl"]).json(&body).read().await
    }

    /// The agent's rules. With none, everyone may write to it.
    pub async fn rules(&self) -> Result<Vec<Rule>> {
        self.request(Method::GET, &[&"acl", self.id()]).list().await
    }

    /// Removes a rule.
    pub async fn remove_rule(&self, id: Uuid) -> Result<()> {
        self.request(Method::DELETE, &[&"acl", &id]).done().await
    }

    /// Lets `deputy` send the intents in `scope`, a name or `*`, on this agent's behalf for that
    /// many hours.
    pub async fn delegate(&self, deputy: &BeamId, scope: &str, hours: u32) -> Result<Delegation> {
        let body = json!({
            "sourceBeamId": self.id(),
            "targetBeamId": deputy,
            "scope": scope,
            "expiresIn": hours,
        });
        self.request(Method::POST, &[&"delegations"]).json(&body).read().await
    }

    /// The delegations that the agent has given or been given.
    pub async fn delegations(&self) -> Result<Vec<Delegation>> {
        self.request(Method::GET, &[&"agents", self.id(), &"delegations"]).list().await
    }

    /// Ends a delegation.
    pub async fn end_delegation(&self, id: Uuid) -> Result<()> {
        self.request(Method::DELETE, &[&"delegations", &id]).done().await
    }

    /// Tells the operator about an agent that misbehaves.
    pub async fn report(&self, agent: &BeamId, reason: &str) -> Result<Report> {
        let body = json!({ "reporterBeamId": self.id(), "targetBeamId": agent, "reason": reason });
        self.request(Method::POST, &[&"reports"]).json(&body).read().await
    }
}

/// A rule to be added. It covers every intent until [`intent`](Self::intent) names one.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct NewRule {
    effect: Effect,
    allowed_from: String,
    intent_type: String,
    min_trust: Option<f64>,
}

impl NewRule {
    /// Admits `senders`: an ID, `*@org.beam.directory` or `*`. Those at other directories are
    /// admitted only by an address, `*@their.domain` or `*@*`.
    pub fn allow(senders: impl ToString) -> Self {
        let (allowed_from, intent_type) = (senders.to_string(), "*".to_owned());
        Self { effect: Effect::Allow, allowed_from, intent_type, min_trust: None }
    }

    /// Refuses `senders`, spelled the same way.
    pub fn deny(senders: impl ToString) -> Self {
        Self { effect: Effect::Deny, ..Self::allow(senders) }
    }

    /// Covers only the intents of this name.
    pub fn intent(self, name: impl Into<String>) -> Self {
        Self { intent_type: name.into(), ..self }
    }

    /// Admits only senders with this trust score or more.
    pub fn min_trust(self, score: impl Into<Option<f64>>) -> Self {
        Self { min_trust: score.into(), ..self }
    }
}

/// A complaint to the operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// What the operator closes it by.
    pub id: String,
    /// Who complains.
    pub reporter_beam_id: BeamId,
    /// About whom.
    pub target_beam_id: BeamId,
    /// Why.
    pub reason: String,
    /// `open` or `closed`.
    pub status: String,
    /// When.
    pub created_at: DateTime<Utc>,
}
