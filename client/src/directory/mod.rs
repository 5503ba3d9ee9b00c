//! What anyone may ask a directory.

mod address;
mod agents;
mod keys;
mod trust;

use std::{collections::HashMap, sync::Arc};

pub use agents::{Agent, BrowsePage, Search};
use beam_protocol::api::{ErrorCode, Stats};
use beam_protocol::{BeamId, OrgName, PublicKey};
use chrono::{DateTime, Utc};
pub use keys::{DidDocument, KeyRecord, VerificationMethod};
use reqwest::Method;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use trust::{DomainCheck, Trust, Unverified};

use self::{address::Address, keys::KnownKeys};
use crate::{
    Account, ApiKey, Result,
    transport::{Path, Request, Transport},
};

/// One directory. Clones share their connections and the keys that they have learnt.
#[derive(Debug, Clone)]
pub struct Directory {
    pub(crate) transport: Transport,
    api_key: Option<ApiKey>,
    /// Whose view its reads show, if not that of `api_key`.
    pub(crate) viewer: Option<Arc<Account>>,
    pub(crate) known: Arc<KnownKeys>,
    pinned: Arc<HashMap<BeamId, PublicKey>>,
}

impl Directory {
    /// The directory at `url`, which is not contacted yet. A bare `host:port` means HTTP. If the
    /// URL ends in `/k/{apiKey}`, the key is taken off it and kept as [`api_key`](Self::api_key).
    pub fn new(url: &str) -> Result<Self> {
        let Address { base, api_key } = url.parse()?;
        let transport = Transport::new(base)?;
        Ok(Self { transport, api_key, viewer: None, known: Arc::default(), pinned: Arc::default() })
    }

    /// Accepts intents and results from `agent` only when `key` signed them, whatever the
    /// directory says. That holds even against the directory's operator.
    #[must_use]
    pub fn pin(mut self, agent: BeamId, key: PublicKey) -> Self {
        Arc::make_mut(&mut self.pinned).insert(agent, key);
        self
    }

    /// Its address, without any API key or trailing slash.
    pub fn url(&self) -> &str {
        self.transport.base().as_str().trim_end_matches('/')
    }

    /// The API key that the URL carried.
    pub fn api_key(&self) -> Option<&ApiKey> {
        self.api_key.as_ref()
    }

    /// Its size and version.
    pub async fn stats(&self) -> Result<Stats> {
        self.get(&[&"stats"]).read().await
    }

    /// An org, if it is claimed or has agents.
    pub async fn org(&self, name: &OrgName) -> Result<Option<Org>> {
        self.find(&[&"orgs", name]).await
    }

    pub(crate) fn get(&self, path: Path<'_>) -> Request<'_> {
        match &self.viewer {
            Some(account) => account.request(Method::GET, path),
            None => self
                .transport
                .request(Method::GET, path)
                .bearer(self.api_key.as_ref().map(ApiKey::expose)),
        }
    }

    pub(crate) async fn find<T: DeserializeOwned>(&self, path: Path<'_>) -> Result<Option<T>> {
        match self.get(path).read().await {
            // A wrong URL is not found either, so make sure that a directory has said it.
            Err(error) if error.is_refusal(ErrorCode::NotFound) => {
                self.public_key().await.map(|_| None)
            }
            outcome => outcome.map(Some),
        }
    }
}

/// An organisation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Org {
    /// The `org` of `agent@org.beam.directory`.
    pub name: OrgName,
    /// The agent that invites and removes members. Without one, the org is open to all.
    pub owner: Option<BeamId>,
    /// When it was claimed.
    pub claimed_at: Option<DateTime<Utc>>,
    /// The verified domain that members inherit.
    pub domain: Option<String>,
    /// What its members' addresses end in, if it federates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub federated_domain: Option<String>,
    /// Whether only its members and the operator see its members' profiles, and count them.
    #[serde(default)]
    pub private: bool,
    /// How many agents have an ID in it.
    pub agents: u64,
    /// How many of them are members.
    pub members: u64,
}
