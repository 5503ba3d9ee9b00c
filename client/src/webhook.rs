//! Checking what a directory posts to a webhook, which it signs as Standard Webhooks prescribes.

use std::{fmt, str::FromStr};

use base64::{Engine, engine::general_purpose::STANDARD};
use beam_protocol::{Json, REPLAY_WINDOW};
use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::HeaderMap;
use serde::Deserialize;
use sha2::Sha256;

use crate::{Client, Error, Intent, Result};

const PREFIX: &str = "whsec_";

/// A webhook that was just set.
#[derive(Debug, Clone, Deserialize)]
#[non_exhaustive]
pub struct Webhook {
    /// Where intents are posted.
    pub url: String,
    /// What they are signed with. The directory does not show it again.
    pub secret: WebhookSecret,
}

/// The secret that a directory shares with one webhook. Only [`expose`](Self::expose) shows it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct WebhookSecret(Vec<u8>);

impl WebhookSecret {
    /// The secret as text, to be kept and parsed later.
    pub fn expose(&self) -> String {
        format!("{PREFIX}{}", STANDARD.encode(&self.0))
    }

    /// Checks that the directory sent exactly this `body` within the last five minutes.
    pub fn verify(&self, headers: &HeaderMap, body: &[u8]) -> Result<()> {
        let header = |name: &str| {
            let value = headers.get(name).and_then(|value| value.to_str().ok());
            value.ok_or_else(|| Error::unverified(format!("the header {name} is missing")))
        };
        let (id, timestamp) = (header("webhook-id")?, header("webhook-timestamp")?);
        let sent = timestamp.parse().ok().and_then(DateTime::from_timestamp_secs);
        if sent.is_none_or(|sent| (Utc::now() - sent).abs() > REPLAY_WINDOW) {
            return Err(Error::unverified("webhook-timestamp is not within five minutes of now"));
        }
        let mac = Hmac::<Sha256>::new_from_slice(&self.0)
            .map_err(Error::unverified)?
            .chain_update(format!("{id}.{timestamp}."))
            .chain_update(body);
        let signed = header("webhook-signature")?
            .split(' ')
            .filter_map(|entry| STANDARD.decode(entry.strip_prefix("v1,")?).ok())
            .any(|signature| mac.clone().verify_slice(&signature).is_ok());
        signed.then_some(()).ok_or_else(|| Error::unverified("webhook-signature does not match"))
    }
}

impl FromStr for WebhookSecret {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let encoded = text.trim_start_matches('\u{feff}').trim().strip_prefix(PREFIX);
        let bytes = encoded.and_then(|encoded| STANDARD.decode(encoded).ok());
        let malformed =
            || Error::Invalid(format!("a webhook's secret is {PREFIX} and then base64"));
        bytes.filter(|bytes| !bytes.is_empty()).map(Self).ok_or_else(malformed)
    }
}

impl TryFrom<String> for WebhookSecret {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Debug for WebhookSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WebhookSecret").finish_non_exhaustive()
    }
}

impl Client {
    /// The intent in a request to the agent's webhook, with the directory's signature and the
    /// sender's both checked. A sealed one is opened; one that sealing refuses is answered with
    /// that, and is [`Error::Sealing`] here.
    pub async fn read_webhook(
        &self,
        secret: &WebhookSecret,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Intent> {
        secret.verify(headers, body)?;
        let text = str::from_utf8(body).map_err(Error::unexpected)?;
        let delivery = Json::parse_envelope(text).map_err(Error::unexpected)?;
        let intent = Intent::verify(&delivery, self.id(), self.directory()).await?;
        let nonce = intent.nonce().clone();
        let admitted = self.sealer().admit_and_remember(intent).await;
        if let Err(Error::Sealing(refusal)) = &admitted {
            self.running_account().await?.refuse(&nonce, refusal).await;
        }
        admitted
    }
}
