//! The public keys of senders that do not embed theirs.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use beam_client::{PublicKey, beacon::BeaconId};
use chrono::Utc;
use clap::Args;
use serde_json::{Value, json};

use super::home;
use crate::support::output;

const FILE: &str = "known_keys.json";

#[derive(Args)]
pub struct GivenKeys {
    /// The public key of a sender that does not embed it; may be repeated
    #[arg(long = "known-key", value_name = "HEX", value_parser = public_key)]
    known_keys: Vec<PublicKey>,
}

pub fn public_key(text: &str) -> Result<PublicKey> {
    PublicKey::from_hex(text.trim()).context("a public key is 64 hex digits")
}

pub struct KnownKeys(HashMap<BeaconId, PublicKey>);

impl GivenKeys {
    /// Most envelopes embed their key, so a file that cannot be read is only a warning.
    pub fn with_trusted(&self) -> KnownKeys {
        let file = home::read(FILE).unwrap_or_else(|error| {
            output::note(format_args!("warning: no key is trusted: {error:#}"));
            Default::default()
        });
        let keys = file.values().filter_map(usable_key).chain(self.known_keys.iter().copied());
        KnownKeys(keys.map(|key| (BeaconId::of(&key), key)).collect())
    }
}

impl KnownKeys {
    pub fn get(&self, id: BeaconId) -> Option<&PublicKey> {
        self.0.get(&id)
    }
}

/// Adds `key` to the file, in the form that `beacon-skill` reads.
pub fn trust(id: BeaconId, key: PublicKey) -> Result<()> {
    let derived = BeaconId::of(&key);
    ensure!(derived == id, "that is the key of {derived}, not of {id}");
    home::update(FILE, |file| {
        let now = Utc::now().timestamp();
        let entry = file.entry(id.to_string()).or_insert_with(|| {
            json!({
                "pubkey_hex": key.to_hex(),
                "first_seen": now,
                "last_seen": now,
                "rotation_count": 0,
                "revoked": false,
            })
        });
        ensure!(
            usable_key(entry) == Some(key),
            "{} has {id} as revoked, or with another key: remove that entry first",
            home::path(FILE)?.display()
        );
        Ok(())
    })
}

/// Older files have the bare key in place of an object.
fn usable_key(entry: &Value) -> Option<PublicKey> {
    let key = PublicKey::from_hex(entry.as_str().or(entry["pubkey_hex"].as_str())?);
    key.filter(|_| entry["revoked"] != true)
}
