//! The envelopes that this machine has accepted, in two files of JSON lines: the latest, and the
//! ones before them.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{BufRead, BufReader, ErrorKind, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use anyhow::{Context, Result};
use beam_client::beacon::BeaconId;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{home, sighting::Sighting};

const LATEST: &str = "received.jsonl";
const EARLIER: &str = "received.1.jsonl";
const MAX_FILE_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Via {
    Udp,
    Webhook,
    Directory,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub received_at: DateTime<Utc>,
    pub via: Via,
    /// The key whose mail it is. What a listener hears is for every key of this machine.
    pub mailbox: Option<BeaconId>,
    pub sender: BeaconId,
    pub kind: String,
    pub nonce: String,
    pub is_read: bool,
    pub envelope: Box<RawValue>,
}

impl Entry {
    /// `None` unless the envelope was accepted.
    pub fn of(sighting: &Sighting, via: Via) -> Option<Self> {
        Some(Self {
            received_at: Utc::now(),
            via,
            mailbox: None,
            sender: sighting.sender.filter(|_| sighting.receipt.accepted)?,
            kind: sighting.receipt.kind.clone(),
            nonce: sighting.receipt.nonce.clone(),
            is_read: false,
            envelope: sighting.envelope.clone()?,
        })
    }

    /// What tells it from any other.
    pub fn id(&self) -> (Option<BeaconId>, String) {
        (self.mailbox, self.envelope.get().to_owned())
    }

    /// Adds it to the file, where it stands for any earlier line with its [`id`](Self::id).
    pub fn save(&self) -> Result<()> {
        let _lock = home::lock(LATEST)?;
        let path = home::path(LATEST)?;
        let append = || -> Result<()> {
            if path.metadata().is_ok_and(|file| file.len() >= MAX_FILE_BYTES) {
                fs::rename(&path, home::path(EARLIER)?)?;
            }
            let mut file = File::options().append(true).create(true).mode(0o600).open(&path)?;
            // The break comes first, so that a line that was cut short spoils no other.
            Ok(file.write_all(format!("\n{}", serde_json::to_string(self)?).as_bytes())?)
        };
        append().with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Each envelope once, the oldest first.
pub fn entries() -> Result<Vec<Entry>> {
    let mut latest = HashMap::new();
    for name in [EARLIER, LATEST] {
        let path = home::path(name)?;
        let lines = read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        latest.extend(lines.into_iter().map(|entry| (entry.id(), entry)));
    }
    let mut entries: Vec<Entry> = latest.into_values().collect();
    entries.sort_by_key(|entry| entry.received_at);
    Ok(entries)
}

fn read(path: &Path) -> Result<Vec<Entry>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        file => BufReader::new(file?),
    };
    let mut entries = Vec::new();
    for line in file.split(b'\n') {
        entries.extend(serde_json::from_slice(&line?).ok());
    }
    Ok(entries)
}
