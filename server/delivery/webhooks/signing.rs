//! The symmetric signatures of Standard Webhooks 1.0.0.

use base64::{Engine, engine::general_purpose::STANDARD};
use beam_protocol::Nonce;
use chrono::{DateTime, Utc};

use crate::platform::directory_key::hmac_sha256;

/// Names and values.
pub type SignatureHeaders = [(&'static str, String); 3];

#[derive(PartialEq, sqlx::Type)]
#[sqlx(transparent, no_pg_array)]
pub struct SigningSecret(pub(super) [u8; 32]);

impl SigningSecret {
    pub fn generate() -> Self {
        Self(rand::random())
    }

    /// As the receiver's library takes it.
    pub fn reveal(&self) -> String {
        format!("whsec_{}", STANDARD.encode(self.0))
    }

    /// The ID is the same for each attempt at one intent, so that receivers can drop repeats.
    pub fn headers(&self, nonce: &Nonce, now: DateTime<Utc>, body: &str) -> SignatureHeaders {
        // Full stops separate the signed parts, and the sender chooses the nonce. No nonce has a
        // tilde, so distinct ones stay distinct.
        let id = nonce.as_str().replace('.', "~");
        let timestamp = now.timestamp();
        let signature = hmac_sha256(&self.0, format!("{id}.{timestamp}.{body}").as_bytes());
        [
            ("webhook-id", id),
            ("webhook-timestamp", timestamp.to_string()),
            ("webhook-signature", format!("v1,{}", STANDARD.encode(signature))),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The signature was computed with Python's `hmac`.
    #[test]
    fn the_signature_covers_an_id_without_full_stops_the_time_and_the_body() {
        let now = DateTime::from_timestamp(1_900_000_000, 0).unwrap();
        let headers =
            SigningSecret([7; 32]).headers(&"order.1".parse().unwrap(), now, r#"{"a":1}"#);
        assert_eq!(
            headers.map(|(_, value)| value),
            ["order~1", "1900000000", "v1,i8B5C/8lojlsKwJQRjQqJ99KIW4PKModFMr6s8aIhiI="]
        );
    }
}
