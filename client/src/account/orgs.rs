//! Owning an organisation's name.

use beam_protocol::{BeamId, OrgName};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::Account;
use crate::{NewRule, Org, OrgAgent, Page, Result, Rule};

impl Account {
    /// Claims the agent's org. The org's oldest agent gets it at once if it has verified a domain
    /// of that name; any other claim waits for the operator.
    pub async fn claim_org(&self, name: &OrgName) -> Result<OrgClaim> {
        self.request(Method::POST, &[&"orgs"]).json(&json!({ "name": name })).read().await
    }

    /// Lets new agents register in an org that this agent owns.
    pub async fn invite(&self, org: &OrgName, terms: InvitationTerms) -> Result<NewInvitation> {
        self.request(Method::POST, &[&"orgs", org, &"invitations"]).json(&terms).read().await
    }

    /// The org's invitations that can still be used.
    pub async fn invitations(
        &self,
        org: &OrgName,
        cursor: Option<&str>,
    ) -> Result<Page<Invitation>> {
        let request = self.request(Method::GET, &[&"orgs", org, &"invitations"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// Ends an invitation to the org.
    pub async fn revoke_invitation(&self, org: &OrgName, id: u64) -> Result<()> {
        self.request(Method::DELETE, &[&"orgs", org, &"invitations", &id]).done().await
    }

    /// Hides the members' profiles and listings from everyone but each other and the operator, or
    /// shows them again.
    pub async fn set_org_private(&self, org: &OrgName, private: bool) -> Result<Org> {
        self.request(Method::PATCH, &[&"orgs", org])
            .json(&json!({ "private": private }))
            .read()
            .await
    }

    /// Adds a rule for every member. An intent must pass both the org's rules and its recipient's.
    pub async fn add_org_rule(&self, org: &OrgName, rule: &NewRule) -> Result<Rule> {
        self.request(Method::POST, &[&"orgs", org, &"rules"]).json(rule).read().await
    }

    /// The rules for every member.
    pub async fn org_rules(&self, org: &OrgName) -> Result<Vec<Rule>> {
        self.request(Method::GET, &[&"orgs", org, &"rules"]).list().await
    }

    /// Removes one of those.
    pub async fn remove_org_rule(&self, org: &OrgName, id: Uuid) -> Result<()> {
        self.request(Method::DELETE, &[&"orgs", org, &"rules", &id]).done().await
    }

    /// The agents with an ID in the org, members or not, the newest first.
    pub async fn org_agents(&self, org: &OrgName, cursor: Option<&str>) -> Result<Page<OrgAgent>> {
        let request = self.request(Method::GET, &[&"orgs", org, &"members"]);
        request.query(&(("cursor", cursor), ("limit", 100))).read().await
    }

    /// Adopts an agent that was in the org before it was claimed.
    pub async fn add_member(&self, org: &OrgName, agent: &BeamId) -> Result<()> {
        self.request(Method::PUT, &[&"orgs", org, &"members", agent]).done().await
    }

    /// Ends a membership. The agent keeps its ID and loses the org's domain, rules and privacy.
    pub async fn remove_member(&self, org: &OrgName, agent: &BeamId) -> Result<()> {
        self.request(Method::DELETE, &[&"orgs", org, &"members", agent]).done().await
    }
}

/// What came of claiming an org.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum OrgClaim {
    /// The operator decides.
    Pending(PendingClaim),
    /// The agent owns it.
    Granted(Org),
}

/// A claim to an org that waits for the operator.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PendingClaim {
    /// What the operator rejects it by.
    pub id: u64,
    /// The org.
    pub name: OrgName,
    /// Who wants it.
    pub claimant: BeamId,
    /// Since when.
    pub created_at: DateTime<Utc>,
}

/// How far an invitation goes: one use within a week, unless set.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct InvitationTerms {
    uses: Option<u32>,
    expires_in: Option<u32>,
}

impl InvitationTerms {
    /// How many agents may register with it.
    pub fn uses(self, uses: u32) -> Self {
        Self { uses: Some(uses), ..self }
    }

    /// How many hours it lasts.
    pub fn hours(self, hours: u32) -> Self {
        Self { expires_in: Some(hours), ..self }
    }
}

/// Leave to register, without its token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Invitation {
    /// What to revoke it by.
    pub id: u64,
    /// The org that it admits to. Without one, it admits any ID outside the claimed orgs.
    pub org: Option<OrgName>,
    /// How many more agents may register with it.
    pub uses_left: u64,
    /// When it runs out.
    pub expires_at: DateTime<Utc>,
}

/// An invitation that was just made. The directory cannot show its token again.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NewInvitation {
    /// For [`Client::register_invited`](crate::Client::register_invited).
    pub token: String,
    /// The rest.
    #[serde(flatten)]
    pub invitation: Invitation,
}
