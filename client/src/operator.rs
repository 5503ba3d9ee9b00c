//! What the operator of a directory can do with its admin token.

use std::fmt;

use beam_protocol::{BeamId, OrgName, PublicKey};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Directory, Error, Invitation, InvitationTerms, Org, Page, Report, Result, Rotation,
    transport::{Path, Request},
};

/// The `/admin` routes of one directory.
#[derive(Clone)]
pub struct Operator {
    directory: Directory,
    token: String,
}

impl Operator {
    /// `token` is the server's `BEAM_ADMIN_TOKEN`. It is checked at each call.
    pub fn new(directory: &Directory, token: &str) -> Result<Self> {
        let token = token.trim_start_matches('\u{feff}').trim();
        if token.is_empty() || token.contains(char::is_control) {
            return Err(Error::Invalid("the admin token must be one line of text".to_owned()));
        }
        Ok(Self { directory: directory.clone(), token: token.to_owned() })
    }

    /// Stops an agent from sending, receiving and being found.
    pub async fn suspend(&self, agent: &BeamId) -> Result<()> {
        self.request(Method::POST, &[&"admin", &"agents", agent, &"suspend"]).done().await
    }

    /// Ends a suspension.
    pub async fn restore(&self, agent: &BeamId) -> Result<()> {
        self.request(Method::POST, &[&"admin", &"agents", agent, &"restore"]).done().await
    }

    /// Gives a new key to an agent that lost its own, and ends every other proof that it had.
    pub async fn replace_key(&self, agent: &BeamId, key: &PublicKey) -> Result<Rotation> {
        let request = self.request(Method::PUT, &[&"admin", &"agents", agent, &"key"]);
        request.json(&json!({ "publicKey": key })).read().await
    }

    /// The open reports, newest first.
    pub async fn reports(&self, cursor: Option<&str>) -> Result<Page<Report>> {
        self.request(Method::GET, &[&"admin", &"reports"]).query(&[("cursor", cursor)]).read().await
    }

    /// Marks a report as dealt with.
    pub async fn close_report(&self, id: &str) -> Result<()> {
        self.request(Method::POST, &[&"admin", &"reports", &id, &"close"]).done().await
    }

    /// The audit log, newest first.
    pub async fn audit(&self, cursor: Option<&str>) -> Result<Page<AuditEntry>> {
        self.request(Method::GET, &[&"admin", &"audit"]).query(&[("cursor", cursor)]).read().await
    }

    /// The claims to orgs that wait for a decision.
    pub async fn org_claims(&self, cursor: Option<&str>) -> Result<Page<PendingClaim>> {
        let request = self.request(Method::GET, &[&"admin", &"org-claims"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// Makes `owner` the owner of an org: this grants a claim, or transfers the org.
    pub async fn assign_org(&self, org: &OrgName, owner: &BeamId) -> Result<Org> {
        let request = self.request(Method::PUT, &[&"admin", &"orgs", org]);
        request.json(&json!({ "owner": owner })).read().await
    }

    /// Opens an org to all again.
    pub async fn release_org(&self, org: &OrgName) -> Result<()> {
        self.request(Method::DELETE, &[&"admin", &"orgs", org]).done().await
    }

    /// Lets new agents register at a directory that admits by invitation only.
    pub async fn invite(&self, terms: InvitationTerms) -> Result<Invitation> {
        self.request(Method::POST, &[&"admin", &"invitations"]).json(&terms).read().await
    }

    fn request(&self, method: Method, path: Path<'_>) -> Request<'_> {
        self.directory.transport.request(method, path).bearer(Some(&self.token))
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operator").field("url", &self.directory.url()).finish_non_exhaustive()
    }
}

/// One change in the audit log.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// When it was made.
    pub at: DateTime<Utc>,
    /// Who made it: a Beam ID, `operator` or `directory`.
    pub actor: String,
    /// What it was, such as `key.rotate`.
    pub action: String,
    /// The agent or org that it changed.
    pub subject: String,
    /// Its particulars.
    pub detail: Value,
}

/// A claim to an org that waits for the operator.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PendingClaim {
    /// The org.
    pub name: OrgName,
    /// Who wants it.
    pub claimant: BeamId,
    /// Since when.
    pub created_at: DateTime<Utc>,
}
