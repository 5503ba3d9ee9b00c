//! Public keys: the directory's own, and the agents' past and present.

use beam_protocol::api::{KeyStatus, Successor};
use beam_protocol::{BeamId, PublicKey, ResultFrame};
use chrono::{DateTime, Utc};
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::Directory;
use crate::{
    Error, Page, Result,
    sealing::{Routes, SealedDrafts},
};

const REMEMBERED_AGENTS: usize = 1024;

/// Keys learnt earlier, so that sending an intent and checking a result seldom cost a request.
#[derive(Debug)]
pub(crate) struct KnownKeys {
    directory: OnceCell<PublicKey>,
    agents: Cache<BeamId, PublicKey>,
    pub routes: Routes,
    pub sealed_drafts: SealedDrafts,
}

impl Default for KnownKeys {
    fn default() -> Self {
        Self {
            directory: OnceCell::new(),
            agents: Cache::new(REMEMBERED_AGENTS),
            routes: Routes::default(),
            sealed_drafts: SealedDrafts::default(),
        }
    }
}

impl Directory {
    /// The directory's own key: the audience of signed bodies, and the signer of attestations.
    pub async fn public_key(&self) -> Result<PublicKey> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct WellKnown {
            public_key: PublicKey,
        }
        let fetch = async || {
            let request = self.get(&[&".well-known", &"beam-directory.json"]);
            request.read().await.map(|document: WellKnown| document.public_key)
        };
        self.known.directory.get_or_try_init(fetch).await.copied()
    }

    /// Every key that an agent has had, so that old signatures stay checkable.
    pub async fn key_history(&self, id: &BeamId) -> Result<Vec<KeyRecord>> {
        self.get(&[&"agents", id, &"keys"]).list().await
    }

    /// The keys that their owners have declared compromised.
    pub async fn revoked_keys(&self, cursor: Option<&str>) -> Result<Page<KeyRecord>> {
        self.get(&[&"keys", &"revoked"]).query(&[("cursor", cursor)]).read().await
    }

    /// An agent's W3C DID document, if it is registered.
    pub async fn did_document(&self, id: &BeamId) -> Result<Option<DidDocument>> {
        self.find(&[&"did", &id.did()]).await
    }

    pub(crate) fn pinned_key(&self, agent: &BeamId) -> Option<&PublicKey> {
        self.pinned.get(agent)
    }

    /// Checks that `result` is not signed by anyone but `agent`. Only a pin demands a signature.
    pub(crate) async fn check_signer(
        &self,
        result: &ResultFrame<'_>,
        agent: &BeamId,
    ) -> Result<()> {
        if let Some(key) = self.pinned_key(agent) {
            let not_pinned = |_| format!("the result is not signed by the key pinned for {agent}");
            return result.verify(key).map_err(not_pinned).map_err(Error::Unverified);
        }
        let signed_by = |key: &PublicKey| result.verify(key).is_ok();
        if !result.is_signed() || self.known.agents.get(agent).as_ref().is_some_and(signed_by) {
            return Ok(());
        }
        // Former keys count too: the agent may have rotated since it answered.
        let history = self.key_history(agent).await?.into_iter();
        let key = history
            .filter(|record| record.status != KeyStatus::Revoked)
            .map(|record| record.public_key)
            .find(signed_by)
            .ok_or_else(|| Error::unverified(format!("no key of {agent} signed the result")))?;
        self.known.agents.insert(agent.clone(), key);
        Ok(())
    }
}

/// A key that an agent has or had.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct KeyRecord {
    /// The agent.
    pub beam_id: BeamId,
    /// The key.
    pub public_key: PublicKey,
    /// What its signatures are worth.
    pub status: KeyStatus,
    /// When it came into use.
    pub created_at: DateTime<Utc>,
    /// When it was replaced.
    pub retired_at: Option<DateTime<Utc>>,
    /// The rotation that it signed, if that is how it was replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<Successor>,
}

/// The parts of a W3C DID document that identify an agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DidDocument {
    /// `did:beam:org:agent` or `did:beam:agent`.
    pub id: String,
    /// Its keys.
    pub verification_method: Vec<VerificationMethod>,
    /// The IDs of those that prove who it is.
    pub authentication: Vec<String>,
}

/// One key of a DID document.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct VerificationMethod {
    /// The DID with a fragment.
    pub id: String,
    /// The DID that owns it.
    pub controller: String,
    /// The Ed25519 key in multibase.
    pub public_key_multibase: String,
}
