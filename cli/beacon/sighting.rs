//! An envelope that was found or received, judged and ready to print.

use std::fmt::Display;

use anyhow::Result;
use beam_client::beacon::{BeaconId, Envelope, Receipt, Rejection, VerifiedEnvelope, legible_json};
use serde::Serialize;
use serde_json::value::RawValue;

use super::known_keys::KnownKeys;
use crate::support::output::{Output, Text};

/// The fields that say nothing to a reader once the envelope has been checked.
const MECHANICS: [&str; 6] = ["agent_id", "kind", "nonce", "pubkey", "sig", "v"];

#[derive(Serialize)]
pub struct Sighting {
    #[serde(flatten)]
    pub receipt: Receipt,
    /// Set only if the signature is right.
    pub sender: Option<BeaconId>,
    pub envelope: Option<Box<RawValue>>,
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
        let known_key = envelope.claimed_id().and_then(|id| self.get(id));
        let (receipt, sender) = match envelope.verify(known_key) {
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
        output.show(self, self.text(None))
    }

    /// One row. `author` is the account that posted the envelope on a site.
    pub fn text(&self, author: Option<&str>) -> Text {
        let Receipt { reason, kind, detail, .. } = &self.receipt;
        let cells = [
            Some(reason.to_string()),
            Some(self.sender.map_or("-".to_owned(), |sender| sender.to_string())),
            author.map(|author| format!("@{author}")),
            Some(kind.clone()),
            detail.clone(),
            self.envelope.as_deref().map(content),
        ];
        let cells: Vec<_> = cells.iter().flatten().map(|cell| cell as &dyn Display).collect();
        Text::new().row(&cells)
    }
}

/// What an envelope says, as JSON without the escapes of the canonical form.
pub fn content(envelope: &RawValue) -> String {
    legible_json(envelope.get(), &MECHANICS).unwrap_or_else(|_| envelope.get().to_owned())
}
