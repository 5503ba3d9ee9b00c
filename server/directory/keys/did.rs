//! An agent's current keys as a W3C DID document.

use beam_protocol::api::EncryptionKey;
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::directory::agents::Account;

const CONTEXT: [&str; 2] =
    ["https://www.w3.org/ns/did/v1", "https://w3id.org/security/suites/ed25519-2020/v1"];

const X25519_CONTEXT: &str = "https://w3id.org/security/suites/x25519-2020/v1";

/// The multicodecs `ed25519-pub` and `x25519-pub`, as varints.
const ED25519_CODEC: [u8; 2] = [0xed, 0x01];
const X25519_CODEC: [u8; 2] = [0xec, 0x01];

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DidDocument {
    #[serde(rename = "@context")]
    context: Vec<&'static str>,
    id: String,
    /// The Beam ID, as an `acct:` URI.
    also_known_as: [String; 1],
    verification_method: [VerificationMethod; 1],
    authentication: [String; 1],
    assertion_method: [String; 1],
    capability_invocation: [String; 1],
    capability_delegation: [String; 1],
    /// The key that callers seal to. The agent's record has its signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    key_agreement: Option<[VerificationMethod; 1]>,
    created: DateTime<Utc>,
    updated: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct VerificationMethod {
    id: String,
    r#type: &'static str,
    controller: String,
    public_key_multibase: String,
}

impl DidDocument {
    pub fn new(account: &Account, encryption_key: Option<&EncryptionKey>) -> Self {
        let did = account.beam_id.did();
        let key_agreement = encryption_key.and_then(EncryptionKey::to_bytes).map(|key| {
            [VerificationMethod {
                id: format!("{did}#encryption-key"),
                r#type: "X25519KeyAgreementKey2020",
                controller: did.clone(),
                public_key_multibase: multibase(X25519_CODEC, &key),
            }]
        });
        // The TypeScript client accepts credentials under this name only, whatever the key's age.
        let key_id = format!("{did}#key-1");
        Self {
            context: CONTEXT
                .into_iter()
                .chain(key_agreement.as_ref().map(|_| X25519_CONTEXT))
                .collect(),
            key_agreement,
            also_known_as: [format!("acct:{}", account.beam_id)],
            authentication: [key_id.clone()],
            assertion_method: [key_id.clone()],
            capability_invocation: [key_id.clone()],
            capability_delegation: [key_id.clone()],
            verification_method: [VerificationMethod {
                id: key_id,
                r#type: "Ed25519VerificationKey2020",
                controller: did.clone(),
                public_key_multibase: multibase(ED25519_CODEC, account.public_key.as_bytes()),
            }],
            id: did,
            created: account.created_at,
            updated: account.key_created_at,
        }
    }
}

fn multibase(codec: [u8; 2], key: &[u8; 32]) -> String {
    format!("z{}", bs58::encode([&codec[..], key].concat()).into_string())
}

#[cfg(test)]
mod tests {
    use beam_protocol::SecretKey;

    use super::*;

    #[test]
    fn a_key_is_spelled_as_the_typescript_client_spells_it() {
        let key = SecretKey::from_seed(&[0; 32]).public_key();
        assert_eq!(
            multibase(ED25519_CODEC, key.as_bytes()),
            "z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp"
        );
    }
}
