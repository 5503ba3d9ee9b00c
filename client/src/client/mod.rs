//! What an agent can do with its private key.

mod conversation;
mod proofs;
mod results;
mod sending;

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, Identity, api::ErrorCode};
pub(crate) use conversation::CONVERSATION;
pub use conversation::{Message, Thread};
pub use proofs::{Heartbeat, OtherProofs};
use reqwest::Method;
pub use results::SignedResult;
use serde::Deserialize;
use tokio::sync::OnceCell;

use crate::{
    Account, Agent, ApiKey, ApiKeyOptions, Directory, Keyring, Profile, Result, Scope,
    sealing::Settings,
    transport::{Path, Request},
};

/// How much longer a client waits than its directory, so that the directory's verdict comes first.
const VERDICT_MARGIN: Duration = Duration::from_secs(5);

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60).saturating_add(VERDICT_MARGIN);

/// One agent at one directory. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Client {
    directory: Directory,
    identity: Arc<Identity>,
    pub(crate) api_key: Option<ApiKey>,
    timeout: Duration,
    account: Arc<OnceCell<Account>>,
    pub(crate) sealing: Settings,
}

impl Client {
    /// The agent `identity`, with the API key of the directory's URL if that is this agent's.
    pub fn new(directory: &Directory, identity: Identity) -> Self {
        Self {
            api_key: directory.api_key().filter(|key| key.owner() == identity.id()).cloned(),
            directory: directory.clone(),
            identity: Arc::new(identity),
            timeout: DEFAULT_TIMEOUT,
            account: Arc::default(),
            sealing: Settings::default(),
        }
    }

    /// Shows `api_key` when it registers and connects. Registering again with a changed profile
    /// needs one; a socket does as well with a signature.
    #[must_use]
    pub fn with_api_key(self, api_key: ApiKey) -> Self {
        Self { api_key: Some(api_key), account: Arc::default(), ..self }
    }

    /// How long to wait for a result: 65 seconds unless set.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Where it keeps its encryption keys and its pins: in memory unless set.
    #[must_use]
    pub fn with_keyring(self, keyring: Keyring) -> Self {
        self.with_sealing(|settings| settings.keyring = keyring)
    }

    /// Whether it seals what it sends, as [`SendOptions::sealed`](crate::SendOptions::sealed) says
    /// for one call.
    #[must_use]
    pub fn with_sealed_calls(self, sealed: impl Into<Option<bool>>) -> Self {
        self.with_sealing(|settings| settings.seals_calls = sealed.into())
    }

    /// Its keyring.
    pub fn keyring(&self) -> &Keyring {
        &self.sealing.keyring
    }

    /// The agent's ID.
    pub fn id(&self) -> &BeamId {
        self.identity.id()
    }

    /// Its ID and key.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Its directory.
    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Registers the agent. Doing so again at every start is fine. An agent that was deleted
    /// comes back like a new one, with this profile and an API key.
    pub async fn register(&self, profile: &Profile) -> Result<Registered> {
        let body = self.registration(profile);
        let registered = self.post_registration(&body, self.api_key.as_ref()).await?;
        if registered.unconfirmed.is_none() {
            return Ok(registered);
        }
        // Anyone can bring a deleted ID back, so the directory waits for proof from its owner.
        let api_key = self.create_api_key(ApiKeyOptions::new(Scope::Full)).await?.api_key;
        let confirmed = self.post_registration(&body, Some(&api_key)).await?;
        Ok(Registered { api_key: Some(api_key), ..confirmed })
    }

    /// Registers in a claimed org, or at a directory that admits by invitation only.
    pub async fn register_invited(&self, profile: &Profile, token: &str) -> Result<Registered> {
        self.register(&profile.clone().set("invitation", token.trim())).await
    }

    /// Registers, or brings the profile up to date, and leaves no API key behind: a session token
    /// serves for whatever needs proof. An `invitation` is as in [`register_invited`](Self::register_invited).
    pub async fn register_without_key(
        &self,
        profile: &Profile,
        invitation: Option<&str>,
    ) -> Result<()> {
        let body = self
            .registration(profile)
            .set("apiKey", false)
            .set("invitation", invitation.map(str::trim));
        match self.post_registration(&body, None).await {
            Ok(registered) if registered.unconfirmed.is_none() => return Ok(()),
            Err(error) if !error.is_refusal(ErrorCode::Unauthorized) => return Err(error),
            // The agent is back from a deletion, or its profile has changed.
            _ => {}
        }
        let account = self.running_account().await?;
        account.request(Method::POST, &[&"agents", &"register"]).json(&body).done().await
    }

    /// The account that tasks and calls use, opened when it is first needed.
    pub(crate) async fn running_account(&self) -> Result<&Account> {
        let open = || async {
            match &self.api_key {
                Some(key) => Ok(self.account_with(key.clone())),
                None => self.account(Scope::Run).await,
            }
        };
        self.account.get_or_try_init(open).await
    }

    /// That account, if it is open already.
    pub(crate) fn opened_account(&self) -> Option<&Account> {
        self.account.get()
    }

    pub(crate) fn with_sealing(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.sealing);
        Self { account: Arc::default(), ..self }
    }

    /// How long to wait for a live intent for which the directory waits `timeout`.
    pub(crate) fn wait_for(&self, timeout: Option<Duration>) -> Duration {
        timeout.map_or(self.timeout, |timeout| timeout.saturating_add(VERDICT_MARGIN))
    }

    fn registration(&self, profile: &Profile) -> Profile {
        let public_key = self.identity.public_key().to_string();
        profile.clone().set("beamId", self.id().as_str()).set("publicKey", public_key)
    }

    async fn post_registration(&self, body: &Profile, key: Option<&ApiKey>) -> Result<Registered> {
        self.post(&[&"agents", &"register"]).bearer(key.map(ApiKey::expose)).json(body).read().await
    }

    pub(crate) fn post(&self, path: Path<'_>) -> Request<'_> {
        self.directory.transport.request(Method::POST, path)
    }
}

/// The answer to a registration.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Registered {
    /// The agent's record.
    #[serde(flatten)]
    pub agent: Agent,
    /// An API key of full scope, at the first registration and the first after a deletion.
    pub api_key: Option<ApiKey>,
    unconfirmed: Option<String>,
}
