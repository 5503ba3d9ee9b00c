//! The signature on a card, and the key set that verifies it.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::platform::{directory_key::DirectoryKey, http::BaseUrl};

pub const KEY_SET_PATH: &str = "/.well-known/jwks.json";
const ALGORITHM: &str = "EdDSA";

/// The key that signs the cards which point to one base URL.
///
/// Each base has its own. Without `BEAM_PUBLIC_URL` the caller chooses the base, by `Host`, and
/// could otherwise get a validly signed card that sends other callers' API keys to its own server.
pub struct CardKey<'a> {
    base: &'a BaseUrl,
    pair: Ed25519KeyPair,
}

impl<'a> CardKey<'a> {
    pub fn new(directory: &DirectoryKey, base: &'a BaseUrl) -> Self {
        let seed = directory.derive(&format!("A2A cards at {base}"));
        let pair = Ed25519KeyPair::from_seed_unchecked(&seed).expect("any 32 bytes are a seed");
        Self { base, pair }
    }

    /// The JSON Web Key Set (RFC 7517) of its public half.
    pub fn key_set(&self) -> Value {
        let mut key = self.public_jwk();
        (key["kid"], key["alg"], key["use"]) = (json!(self.id()), json!(ALGORITHM), json!("sig"));
        json!({ "keys": [key] })
    }

    /// Adds a JSON Web Signature (RFC 7515) to a card that has none.
    pub fn sign(&self, mut card: Value) -> Value {
        remove_empty(&mut card);
        let key_set = format!("{}{KEY_SET_PATH}", self.base);
        let header = json!({ "alg": ALGORITHM, "typ": "JOSE", "kid": self.id(), "jku": key_set });
        let protected = encode(header.to_string());
        let signed = format!("{protected}.{}", encode(canonical(card.clone())));
        let signature = encode(self.pair.sign(signed.as_bytes()));
        card["signatures"] = json!([{ "protected": protected, "signature": signature }]);
        card
    }

    fn public_jwk(&self) -> Value {
        json!({ "kty": "OKP", "crv": "Ed25519", "x": encode(self.pair.public_key()) })
    }

    /// The thumbprint of RFC 7638.
    fn id(&self) -> String {
        encode(Sha256::digest(canonical(self.public_jwk())))
    }
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

/// The form of RFC 8785, for a value that has no numbers and only ASCII in its keys.
fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

/// The official libraries drop empty strings, lists and objects before they verify, while the
/// specification keeps some of them. A card that has none is the same text to both.
/// Returns whether anything is left of `value`.
fn remove_empty(value: &mut Value) -> bool {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| remove_empty(member));
            !members.is_empty()
        }
        Value::Array(items) => {
            items.retain_mut(remove_empty);
            !items.is_empty()
        }
        Value::String(text) => !text.is_empty(),
        other => !other.is_null(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_holds_only_empty_values_goes_with_them() {
        let mut card = json!({ "b": [{ "list": [] }, "", "kept"], "a": false, "c": { "d": null } });
        remove_empty(&mut card);
        assert_eq!(canonical(card), r#"{"a":false,"b":["kept"]}"#);
    }
}
