//! Sealed payloads, which no directory can read. `docs/sealing.md` has the formats.

mod chunks;
mod cipher;
mod incoming;
mod keyring;
mod message;
mod outgoing;
mod own_keys;
mod peers;
mod pin;
mod reports;
mod store;
#[cfg(test)]
mod tests;

use beam_protocol::{Address, BeamId, api::ErrorCode};

pub(crate) use self::{
    chunks::{Chunks, FileKey, sealed_size},
    incoming::Opened,
    message::{ReplyOpener, ReplySeal, is_sealed, room_within},
    outgoing::{Prepared, SealedDrafts},
    peers::{Route, Routes},
    reports::SealedReports,
};
pub use self::{
    cipher::{OpeningKey, SealingKey},
    keyring::Keyring,
    pin::{PeerPin, PinnedKey},
};
use crate::{Account, Client, Directory, Error, Refusal, Result, payload::files_in};

/// How an agent seals. Its accounts take this over from its client.
#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    pub keyring: Keyring,
    pub refuses_plain: bool,
    /// What holds for a call that does not say whether to seal.
    pub seals_calls: Option<bool>,
}

/// What a [`Client`] and an [`Account`] both have, and all that pins and opening need.
#[derive(Debug)]
pub(crate) struct Sealer<'a> {
    id: &'a BeamId,
    directory: Directory,
    settings: &'a Settings,
}

impl Client {
    pub(crate) fn sealer(&self) -> Sealer<'_> {
        let directory = self.opened_account().map(Account::directory);
        let directory = directory.unwrap_or_else(|| self.directory().clone());
        Sealer { id: self.id(), directory, settings: &self.sealing }
    }

    /// One that looks `agent` up as this agent, so that another directory hears which domain asks.
    pub(crate) async fn sealer_for(&self, agent: &BeamId) -> Result<Sealer<'_>> {
        if Address::behind(agent).is_some() {
            self.running_account().await?;
        }
        Ok(self.sealer())
    }
}

impl Account {
    pub(crate) fn sealer(&self) -> Sealer<'_> {
        Sealer { id: self.id(), directory: self.directory(), settings: &self.sealing }
    }
}

/// Refuses a payload that is about to go plain with the key of a sealed file in it.
pub(crate) fn check_no_file_key(payload: &str) -> Result<()> {
    // The search spares nearly every payload the parsing.
    if payload.contains("sealedKey")
        && files_in(payload).iter().any(|file| file.sealed_key.is_some())
    {
        let why =
            "a sealed file can be listed only in what is sealed, or the directory gets its key";
        return Err(error(ErrorCode::SealingRequired, why));
    }
    Ok(())
}

pub(crate) fn failed(why: impl Into<String>) -> Error {
    error(ErrorCode::SealingFailed, why)
}

fn error(code: ErrorCode, why: impl Into<String>) -> Error {
    Error::Sealing(Refusal::new(code.as_str(), why))
}
