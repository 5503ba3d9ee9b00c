//! The directory's own key. It lives in the database, so that every node and every restored
//! backup has the same one.

use beam_protocol::{PublicKey, SecretKey};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::database::Pool;

pub struct DirectoryKey {
    pub secret: SecretKey,
    pub public: PublicKey,
}

impl DirectoryKey {
    pub async fn load_or_create(pool: &Pool) -> sqlx::Result<Self> {
        // The idle update makes a node that loses the race get the winner's row back.
        let seed: [u8; 32] = sqlx::query_scalar(
            "INSERT INTO directory (key_seed) VALUES ($1)
             ON CONFLICT (singleton) DO UPDATE SET singleton = true RETURNING key_seed",
        )
        .bind(SecretKey::generate().seed())
        .fetch_one(pool)
        .await?;
        let secret = SecretKey::from_seed(&seed);
        Ok(Self { public: secret.public_key(), secret })
    }

    /// A secret that only this directory can compute, the same for the same `purpose`.
    pub fn derive(&self, purpose: &str) -> [u8; 32] {
        hmac_sha256(self.secret.seed(), purpose.as_bytes())
    }
}

pub fn hmac_sha256(key: &[u8], message: &[u8]) -> [u8; 32] {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().into()
}
