//! What the operator of a directory can do with its admin token.

use std::fmt;

use beam_protocol::{BeamId, OrgName, PublicKey, api::StorageHolder};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Directory, Error, Invitation, InvitationTerms, NewInvitation, Org, Page, PendingClaim, Report,
    Result, Rotation,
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

    /// Stops an agent from sending, receiving and being found. `reason` goes in the audit log.
    pub async fn suspend(&self, agent: &BeamId, reason: Option<&str>) -> Result<()> {
        let request = self.request(Method::POST, &[&"admin", &"agents", agent, &"suspend"]);
        request.json(&json!({ "reason": reason })).done().await
    }

    /// Ends a suspension.
    pub async fn restore(&self, agent: &BeamId) -> Result<()> {
        self.request(Method::POST, &[&"admin", &"agents", agent, &"restore"]).done().await
    }

    /// Gives a new key to an agent that lost its own, and ends every other proof that it had.
    pub async fn replace_key(
        &self,
        agent: &BeamId,
        key: &PublicKey,
        old: OldKey,
    ) -> Result<Rotation> {
        let request = self.request(Method::PUT, &[&"admin", &"agents", agent, &"key"]);
        request
            .json(&json!({ "publicKey": key, "compromised": old == OldKey::Compromised }))
            .read()
            .await
    }

    /// The agents that hold a socket, by ID.
    pub async fn connections(&self, cursor: Option<&str>) -> Result<Page<ConnectedAgent>> {
        let request = self.request(Method::GET, &[&"admin", &"connections"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// The agents by the bytes that they store, the largest first.
    pub async fn storage(&self, cursor: Option<&str>) -> Result<Page<StorageHolder>> {
        self.request(Method::GET, &[&"admin", &"storage"]).query(&[("cursor", cursor)]).read().await
    }

    /// The agents by the bytes of their files, the largest first.
    pub async fn file_storage(&self, cursor: Option<&str>) -> Result<Page<StorageHolder>> {
        let request = self.request(Method::GET, &[&"admin", &"storage", &"files"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// Removes an agent's waiting mail, and its results, progress, files and records. Its account
    /// stays.
    pub async fn purge(&self, agent: &BeamId) -> Result<()> {
        self.request(Method::DELETE, &[&"admin", &"agents", agent, &"storage"]).done().await
    }

    /// The open reports, newest first.
    pub async fn reports(&self, cursor: Option<&str>) -> Result<Page<Report>> {
        self.request(Method::GET, &[&"admin", &"reports"]).query(&[("cursor", cursor)]).read().await
    }

    /// Marks a report as dealt with.
    pub async fn close_report(&self, id: &str) -> Result<()> {
        self.request(Method::POST, &[&"admin", &"reports", &id, &"close"]).done().await
    }

    /// The audit log, newest first: all of it, or what concerns one Beam ID or org.
    pub async fn audit(
        &self,
        subject: Option<&str>,
        cursor: Option<&str>,
    ) -> Result<Page<AuditEntry>> {
        let request = self.request(Method::GET, &[&"admin", &"audit"]);
        request.query(&[("subject", subject), ("cursor", cursor)]).read().await
    }

    /// The claims to orgs that wait for a decision.
    pub async fn org_claims(&self, cursor: Option<&str>) -> Result<Page<PendingClaim>> {
        let request = self.request(Method::GET, &[&"admin", &"org-claims"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// Turns a claim down.
    pub async fn reject_org_claim(&self, id: u64) -> Result<()> {
        self.request(Method::DELETE, &[&"admin", &"org-claims", &id]).done().await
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

    /// Lets new agents register: in `org`, or else at a directory that admits by invitation only.
    pub async fn invite(
        &self,
        org: Option<&OrgName>,
        terms: InvitationTerms,
    ) -> Result<NewInvitation> {
        let mut body = json!(terms);
        body["org"] = json!(org);
        self.request(Method::POST, &[&"admin", &"invitations"]).json(&body).read().await
    }

    /// Everyone's invitations that can still be used.
    pub async fn invitations(&self, cursor: Option<&str>) -> Result<Page<Invitation>> {
        let request = self.request(Method::GET, &[&"admin", &"invitations"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// Ends any invitation.
    pub async fn revoke_invitation(&self, id: u64) -> Result<()> {
        self.request(Method::DELETE, &[&"admin", &"invitations", &id]).done().await
    }

    pub(crate) fn request(&self, method: Method, path: Path<'_>) -> Request<'_> {
        self.directory.transport.request(method, path).bearer(Some(&self.token))
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operator").field("url", &self.directory.url()).finish_non_exhaustive()
    }
}

/// What happened to a key that the operator replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OldKey {
    /// Nobody has it: what it signed stands.
    Lost,
    /// Someone else has it: it is revoked, and mail that it signed is not delivered.
    Compromised,
}

/// An agent that holds a socket.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ConnectedAgent {
    /// Its address.
    pub beam_id: BeamId,
    /// Whether the directory takes that socket on trust, without proof.
    pub unproven_socket: bool,
}

/// One change in the audit log.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// When it was made.
    pub at: DateTime<Utc>,
    /// Who made it: a Beam ID, `operator`, `directory` or `anonymous`.
    pub actor: String,
    /// What it was, such as `key.rotate`.
    pub action: String,
    /// The agent or org that it changed.
    pub subject: String,
    /// Its particulars.
    pub detail: Value,
}
