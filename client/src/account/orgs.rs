//! Owning an organisation's name.

use beam_protocol::{BeamId, OrgName};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Account;
use crate::Result;

impl Account {
    /// Claims the agent's org. The org's oldest agent gets it at once if it has verified a domain
    /// of that name; any other claim waits for the operator.
    pub async fn claim_org(&self, name: &OrgName) -> Result<OrgClaim> {
        #[derive(Deserialize)]
        struct Answer {
            status: OrgClaim,
        }
        let request = self.request(Method::POST, &[&"orgs"]).json(&json!({ "name": name }));
        request.read().await.map(|answer: Answer| answer.status)
    }

    /// Lets new agents register in an org that this agent owns.
    pub async fn invite(&self, org: &OrgName, terms: InvitationTerms) -> Result<Invitation> {
        self.request(Method::POST, &[&"orgs", org, &"invitations"]).json(&terms).read().await
    }

    /// Adopts an agent that was in the org before it was claimed.
    pub async fn add_member(&self, org: &OrgName, agent: &BeamId) -> Result<()> {
        self.request(Method::PUT, &[&"orgs", org, &"members", agent]).done().await
    }

    /// Ends a membership. The agent keeps its ID and loses the org's domain.
    pub async fn remove_member(&self, org: &OrgName, agent: &BeamId) -> Result<()> {
        self.request(Method::DELETE, &[&"orgs", org, &"members", agent]).done().await
    }
}

/// What came of claiming an org.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OrgClaim {
    /// The agent owns it.
    Claimed,
    /// The operator decides.
    Pending,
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

/// Leave to register.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Invitation {
    /// For [`Client::register_invited`](crate::Client::register_invited). It is shown this once.
    pub token: String,
    /// When it runs out.
    pub expires_at: DateTime<Utc>,
}
