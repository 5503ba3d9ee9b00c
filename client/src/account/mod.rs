//! What an agent can do with an API key or a session token.

mod access;
mod mailbox;
mod orgs;
mod presence;
mod sealed;

use std::sync::Arc;

pub use access::{NewRule, Report};
use beam_protocol::{BeamId, PublicKey};
pub use mailbox::{IntentStatus, WaitingMail};
pub use orgs::{Invitation, InvitationTerms, NewInvitation, OrgClaim, PendingClaim};
pub use presence::{OrgPresence, SharedWork, Work};
use reqwest::Method;
use serde_json::json;
use uuid::Uuid;

use crate::{
    Agent, ApiKey, ApiKeyInfo, Client, Directory, DomainCheck, Keyring, Profile, Result, Scope,
    sealing::Settings,
    session::Session,
    transport::{Path, Request},
};

/// An agent's account, opened with one of its API keys or [with its identity](Client::account).
/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct Account {
    directory: Directory,
    api_key: ApiKey,
    session: Option<Arc<Session>>,
    pub(crate) sealing: Settings,
}

impl Client {
    /// The agent's account, proven by session tokens that it gets and renews with the agent's
    /// signature. They can do what an API key of `scope` can, and leave nothing behind.
    pub async fn account(&self, scope: Scope) -> Result<Account> {
        let session = Arc::new(Session::new(self, scope));
        let api_key = session.token().await?;
        Ok(Account { session: Some(session), ..self.account_with(api_key) })
    }

    /// The account of one of the agent's API keys, which seals as this client does.
    pub fn account_with(&self, api_key: ApiKey) -> Account {
        Account { sealing: self.sealing.clone(), ..Account::new(self.directory(), api_key) }
    }
}

impl Account {
    /// The account that `api_key` belongs to. The key is checked at each call.
    pub fn new(directory: &Directory, api_key: ApiKey) -> Self {
        Self { directory: directory.clone(), api_key, session: None, sealing: Settings::default() }
    }

    /// Opens sealed mail and the results of sealed calls with the keys in `keyring`.
    #[must_use]
    pub fn with_keyring(mut self, keyring: Keyring) -> Self {
        self.sealing.keyring = keyring;
        self
    }

    /// The agent's ID.
    pub fn id(&self) -> &BeamId {
        self.api_key.owner()
    }

    /// The key that it was opened with, or else its first session token.
    pub fn api_key(&self) -> &ApiKey {
        &self.api_key
    }

    /// The directory as this agent sees it: its lookups and searches reach into the agent's own
    /// org, also if that is private.
    pub fn directory(&self) -> Directory {
        let mut directory = self.directory.clone();
        directory.viewer = Some(Arc::new(self.clone()));
        directory
    }

    /// Changes the fields that `changes` mentions.
    pub async fn update_profile(&self, changes: &Profile) -> Result<Agent> {
        self.request(Method::PATCH, &[&"agents", self.id(), &"profile"]).json(changes).read().await
    }

    /// Removes the agent and ends its waiting mail. Only the same public key can register its ID again.
    pub async fn delete(&self) -> Result<()> {
        self.request(Method::DELETE, &[&"agents", self.id()]).done().await
    }

    /// Returns the TXT record that proves `domain`. Add it, then call
    /// [`Directory::check_domain`]. This takes scope `full`.
    pub async fn claim_domain(&self, domain: &str) -> Result<DomainCheck> {
        let request = self.request(Method::POST, &[&"agents", self.id(), &"verify", &"domain"]);
        request.json(&json!({ "domain": domain })).read().await
    }

    /// Gives up a verified or a pending domain.
    pub async fn remove_domain(&self, domain: &str) -> Result<()> {
        self.request(Method::DELETE, &[&"agents", self.id(), &"domains", &domain.trim()])
            .done()
            .await
    }

    /// The agent's API keys, without their secrets.
    pub async fn api_keys(&self) -> Result<Vec<ApiKeyInfo>> {
        self.request(Method::GET, &[&"agents", self.id(), &"api-keys"]).list().await
    }

    /// Ends an API key and closes its sockets. A key of scope `run` can end only itself.
    pub async fn revoke_api_key(&self, id: Uuid) -> Result<()> {
        self.request(Method::DELETE, &[&"agents", self.id(), &"api-keys", &id]).done().await
    }

    /// Declares a former signing key compromised, for good. Mail that it signed is not delivered.
    pub async fn revoke_key(&self, former_key: &PublicKey) -> Result<()> {
        let request = self.request(Method::POST, &[&"agents", self.id(), &"keys", &"revoke"]);
        request.json(&json!({ "publicKey": former_key })).done().await
    }

    pub(crate) fn request(&self, method: Method, path: Path<'_>) -> Request<'_> {
        let request = self.directory.transport.request(method, path);
        match &self.session {
            Some(session) => request.session(session),
            None => request.bearer(Some(self.api_key.expose())),
        }
    }

    pub(crate) fn has_session(&self) -> bool {
        self.session.is_some()
    }
}
