//! What a directory says of itself: its location, and the word of each former key for the next.

use beam_protocol::{PublicKey, SecretKey, Signature};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{DirectoryUrl, Location};

/// A key that a directory has had.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FormerKey {
    /// Its public half.
    pub key: PublicKey,
    /// Its word for the key that came next.
    pub signature: Signature,
}

impl FormerKey {
    /// Has `former` sign for `next`.
    pub fn sign(former: &SecretKey, next: &PublicKey) -> Self {
        Self { key: former.public_key(), signature: former.sign(next_key_text(next).as_bytes()) }
    }
}

/// The reply to `GET /federation`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Introduction {
    #[serde(flatten)]
    location: Location,
    /// The present key's word for the URL.
    signature: Signature,
    /// The newest first.
    former_keys: Vec<FormerKey>,
}

impl Introduction {
    /// How many former keys count.
    pub const MAX_FORMER_KEYS: usize = 32;

    /// That of the directory at `url`.
    pub fn sign(url: DirectoryUrl, key: &SecretKey, former_keys: Vec<FormerKey>) -> Self {
        let signature = key.sign(url_text(&url).as_bytes());
        Self { location: Location { url, key: key.public_key() }, signature, former_keys }
    }

    /// Its location, if `known` has signed for that: itself, or through the keys after it.
    pub fn location_vouched_by(&self, known: &PublicKey) -> Option<&Location> {
        let Location { url, mut key } = self.location.clone();
        key.verifies(url_text(&url).as_bytes(), &self.signature).then_some(())?;
        let mut former_keys = self.former_keys.iter().take(Self::MAX_FORMER_KEYS);
        while key != *known {
            let former = former_keys.next()?;
            former.key.verifies(next_key_text(&key).as_bytes(), &former.signature).then_some(())?;
            key = former.key;
        }
        Some(&self.location)
    }
}

fn url_text(url: &DirectoryUrl) -> String {
    json!(["beam-federation-url-1", url]).to_string()
}

fn next_key_text(next: &PublicKey) -> String {
    json!(["beam-federation-key-1", next]).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unbroken_chain_vouches() {
        let [first, second, third, thief] = [1, 2, 3, 4].map(|n| SecretKey::from_seed(&[n; 32]));
        let url: DirectoryUrl = "https://beam.quay.example".parse().unwrap();
        let chain = vec![
            FormerKey::sign(&second, &third.public_key()),
            FormerKey::sign(&first, &second.public_key()),
        ];
        let vouches = |it: &Introduction, key: &SecretKey| {
            it.location_vouched_by(&key.public_key()).is_some()
        };

        let mut own = Introduction::sign(url.clone(), &third, chain.clone());
        assert!([&first, &second, &third].iter().all(|key| vouches(&own, key)));
        assert!(!vouches(&own, &thief));
        assert!(!vouches(&Introduction::sign(url, &thief, chain), &first));

        own.location.url = "https://thief.example".parse().unwrap();
        assert!(!vouches(&own, &third));
    }
}
