//! An ID together with its private key.

use serde::{Deserialize, Serialize};

use crate::{BeamId, PublicKey, SecretKey, Signature};

/// Who an agent is. It serialises as the published clients' identity file:
/// `{beamId, publicKeyBase64, privateKeyBase64}`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "IdentityFile", try_from = "IdentityFile")]
pub struct Identity {
    id: BeamId,
    key: SecretKey,
}

impl Identity {
    /// Gives `id` a new random key.
    pub fn generate(id: BeamId) -> Self {
        Self::new(id, SecretKey::generate())
    }

    /// Pairs `id` with an existing key.
    pub fn new(id: BeamId, key: SecretKey) -> Self {
        Self { id, key }
    }

    /// The agent's address.
    pub fn id(&self) -> &BeamId {
        &self.id
    }

    /// The private key.
    pub fn secret_key(&self) -> &SecretKey {
        &self.key
    }

    /// The key that the directory holds for this agent.
    pub fn public_key(&self) -> PublicKey {
        self.key.public_key()
    }

    /// Signs `message`; [`PublicKey::verifies`] checks it.
    pub fn sign(&self, message: &[u8]) -> Signature {
        self.key.sign(message)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct IdentityFile {
    #[serde(alias = "beam_id")]
    beam_id: BeamId,
    #[serde(alias = "public_key_base64")]
    public_key_base64: String,
    #[serde(alias = "private_key_base64")]
    private_key_base64: String,
}

impl From<Identity> for IdentityFile {
    fn from(identity: Identity) -> Self {
        Self {
            public_key_base64: identity.public_key().to_string(),
            private_key_base64: identity.key.to_pkcs8_base64(),
            beam_id: identity.id,
        }
    }
}

impl TryFrom<IdentityFile> for Identity {
    type Error = String;

    fn try_from(file: IdentityFile) -> Result<Self, String> {
        let key: SecretKey =
            file.private_key_base64.parse().map_err(|why| format!("privateKeyBase64: {why}"))?;
        let public_key: PublicKey =
            file.public_key_base64.parse().map_err(|why| format!("publicKeyBase64: {why}"))?;
        if public_key != key.public_key() {
            return Err("publicKeyBase64 does not belong to privateKeyBase64".to_owned());
        }
        Ok(Self::new(file.beam_id, key))
    }
}
