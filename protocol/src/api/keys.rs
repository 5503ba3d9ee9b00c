//! What an agent signs about its own keys, so that others need not take a directory's word for them.

use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{BeamId, Identity, PublicKey, Signature, Timestamp};

/// The key to which callers seal what they send to an agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EncryptionKey {
    /// The agent's Beam ID at its own directory.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub agent: BeamId,
    /// `X25519-HKDF-SHA256-AES-256-GCM`.
    pub suite: String,
    /// Base64 of the 32 bytes of an X25519 key.
    pub public_key: String,
    /// When the key was made.
    #[cfg_attr(feature = "utoipa", schema(value_type = String, format = DateTime))]
    pub created_at: Timestamp,
    /// By the agent's identity key, over the compact JSON array
    /// `["beam-encryption-key-1", agent, suite, publicKey, createdAt]`.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub signature: Signature,
}

impl EncryptionKey {
    /// The one HPKE suite that there is.
    pub const SUITE: &str = "X25519-HKDF-SHA256-AES-256-GCM";

    /// Has `identity` vouch for an X25519 key.
    pub fn sign(identity: &Identity, public_key: &[u8; 32], created_at: DateTime<Utc>) -> Self {
        let (agent, suite) = (identity.id().clone(), Self::SUITE.to_owned());
        let (public_key, created_at) = (STANDARD.encode(public_key), created_at.into());
        let signature =
            identity.sign(signed_text(&agent, &suite, &public_key, &created_at).as_bytes());
        Self { agent, suite, public_key, created_at, signature }
    }

    /// Whether `identity_key` has vouched for it.
    pub fn is_signed_by(&self, identity_key: &PublicKey) -> bool {
        let text = signed_text(&self.agent, &self.suite, &self.public_key, &self.created_at);
        identity_key.verifies(text.as_bytes(), &self.signature)
    }

    /// `None` unless it is a key of the [`SUITE`](Self::SUITE).
    pub fn to_bytes(&self) -> Option<[u8; 32]> {
        STANDARD
            .decode(&self.public_key)
            .ok()?
            .try_into()
            .ok()
            .filter(|_| self.suite == Self::SUITE)
    }
}

fn signed_text(agent: &BeamId, suite: &str, public_key: &str, created_at: &Timestamp) -> String {
    json!(["beam-encryption-key-1", agent, suite, public_key, created_at]).to_string()
}

/// The request by which a former key has named the next one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Successor {
    /// A JSON object with `action: "keys.rotate"`, `beamId` and `newPublicKey`.
    pub text: String,
    /// By the former key, over that text.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub signature: Signature,
}

impl Successor {
    /// A signed `text`, unchecked.
    pub fn new(text: String, signature: Signature) -> Self {
        Self { text, signature }
    }

    /// The agent and its next key, if `former` has signed this.
    pub fn verify(&self, former: &PublicKey) -> Option<(BeamId, PublicKey)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Request {
            action: String,
            beam_id: BeamId,
            new_public_key: PublicKey,
        }
        let request: Request = serde_json::from_str(&self.text).ok()?;
        (request.action == "keys.rotate" && former.verifies(self.text.as_bytes(), &self.signature))
            .then_some((request.beam_id, request.new_public_key))
    }
}
