//! An envelope that was found or received, judged and ready to print.

use anyhow::{Context, Result};
use beam_client::{
    PublicKey,
    beacon::{BeaconId, Envelope, Receipt, Rejection, VerifiedEnvelope, legible_json},
};
use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::support::output::{Output, Text};

/// The fields that say nothing to a reader once the envelope has been checked.
const MECHANICS: [&str; 6] = ["agent_id", "kind", "nonce", "pubkey", "sig", "v"];

#[derive(Args)]
pub struct KnownKeys {
    /// The public key of a sender that does not embed it; may be repeated
    #[arg(long = "known-key", value_name = "HEX", value_parser = public_key)]
    known_keys: Vec<PublicKey>,
}

fn public_key(text: &str) -> Result<PublicKey> {
    PublicKey::from_hex(text.trim()).context("a public key is 64 hex digits")
}

#[derive(Serialize)]
pub struct Sighting {
    #[serde(flatten)]
    pub receipt: Receipt,
    /// Set only if the signature is right.
    sender: Option<BeaconId>,
    envelope: Option<Box<RawValue>>,
}

impl KnownKeys {
    /// Checks the signature, then the fields of the envelope's kind, then `admit`.
    pub fn judge(
        &self,
        decoded: Result<Envelope, Rejection>,
        admit: impl FnOnce(&VerifiedEnvelope) -> Result<(), Rejection>,
    ) -> Sighting {
        let envelope = match decoded {
            Ok(envelope) => envelope,
            Err(why) => {
                return Sighting { receipt: Receipt::unread(why), sender: None, envelope: None };
            }
        };
        let is_claimed = |key: &&PublicKey| Some(BeaconId::of(key)) == envelope.claimed_id();
        let (receipt, sender) = match envelope.verify(self.known_keys.iter().find(is_claimed)) {
            Ok(verified) => {
                let outcome = verified.message().and_then(|_| admit(&verified));
                (Receipt::verified(&verified, outcome), Some(verified.sender()))
            }
            Err(why) => (Receipt::unverified(&envelope, why), None),
        };
        Sighting { receipt, sender, envelope: Some(envelope.to_raw_value()) }
    }
}

impl Sighting {
    pub fn show(&self, output: Output) -> Result<()> {
        let Receipt { reason, kind, detail, .. } = &self.receipt;
        let sender = self.sender.map_or("-".to_owned(), |sender| sender.to_string());
        let content = self.envelope.as_deref().map(content).unwrap_or_default();
        let text = match detail {
            Some(detail) => Text::new().row(&[reason, &sender, kind, detail, &content]),
            None => Text::new().row(&[reason, &sender, kind, &content]),
        };
        output.show(self, text)
    }
}

/// What an envelope says, as JSON without the escapes of the canonical form.
pub fn content(envelope: &RawValue) -> String {
    legible_json(envelope.get(), &MECHANICS).unwrap_or_else(|_| envelope.get().to_owned())
}
