//! `beacon identity`.

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use anyhow::{Context, Result};
use beam_client::{
    BeamId, Identity, PublicKey, SecretKey,
    beacon::{BeaconId, KeyFile, Mnemonic, rtc::Address},
};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{
    keys::{self, Keys},
    known_keys,
};
use crate::{
    identity,
    support::{
        output::{self, Output, Text},
        session::Session,
    },
};

#[derive(Subcommand)]
pub enum Command {
    /// Make a key and save it in the key file, which must not exist yet
    New(New),
    /// Make the key file again from its 24 words
    Restore {
        /// The words, which other users can read here [default: ask, or read stdin]
        words: Vec<String>,
        /// Take any text as it is, as beacon-skill does; a typo then gives another key
        #[arg(long)]
        exact: bool,
        #[command(flatten)]
        lock: Lock,
    },
    /// Show the ID, the public key and the RTC address
    Show,
    /// Write the key, unencrypted, as the Beam identity file that `inbox`, `listen` and `acl` use
    Export {
        /// The Beam ID in that file [default: bcn_…@beacon.beam.directory]
        #[arg(long = "as", value_name = "ID")]
        id: Option<BeamId>,
    },
    /// Keep another agent's public key, to check its envelopes that do not embed it
    Trust {
        /// Its bcn_ ID
        id: BeaconId,
        /// Its public key
        #[arg(value_name = "HEX", value_parser = known_keys::public_key)]
        public_key: PublicKey,
    },
}

#[derive(Args)]
pub struct New {
    /// Derive it from 24 words, which are printed once and not saved
    #[arg(long)]
    mnemonic: bool,
    #[command(flatten)]
    lock: Lock,
}

#[derive(Args)]
pub struct Lock {
    /// Encrypt the file. That is implied when a password is given
    #[arg(long)]
    encrypt: bool,
}

impl Command {
    pub fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        match self {
            Self::New(new) => new.run(session, keys),
            Self::Restore { words, exact, lock } => {
                let file = lock.save(keys, &read_phrase(&words, exact)?.key(), true)?;
                show(session.output, &file, &keys.beacon_file()?, None)
            }
            Self::Show => {
                let path = keys.signing_file(session)?;
                show(session.output, &keys::read(&path)?, &path, None)
            }
            Self::Export { id } => export(session, keys, id),
            Self::Trust { id, public_key } => {
                known_keys::trust(id, public_key)?;
                session.output.done(format_args!("The key of {id} is known from now on."))
            }
        }
    }
}

impl New {
    pub fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let words = self.mnemonic.then(Mnemonic::generate);
        let key = words.as_ref().map_or_else(SecretKey::generate, Mnemonic::key);
        let file = self.lock.save(keys, &key, self.mnemonic)?;
        show(session.output, &file, &keys.beacon_file()?, words.as_ref())
    }
}

impl Lock {
    fn save(&self, keys: &Keys, key: &SecretKey, has_mnemonic: bool) -> Result<KeyFile> {
        let password = keys.new_password(self.encrypt)?;
        let file = KeyFile::new(key, password.as_deref()).with_mnemonic(has_mnemonic);
        identity::create_key_file(&keys.beacon_file()?, &file, "--key")?;
        Ok(file)
    }
}

fn read_phrase(given: &[String], exact: bool) -> Result<Mnemonic> {
    let text = match given {
        [_, ..] => {
            output::note("warning: other users can read a command line: give the words on stdin");
            given.join(" ")
        }
        [] if io::stdin().is_terminal() => {
            rpassword::prompt_password("The 24 words: ").context("cannot ask for the words")?
        }
        [] => keys::read_file(Path::new("-"))?,
    };
    // Nothing at all would give a key that everyone has.
    Ok(if exact && !text.trim().is_empty() { Mnemonic::unchecked(&text) } else { text.parse()? })
}

fn show(output: Output, file: &KeyFile, path: &Path, words: Option<&Mnemonic>) -> Result<()> {
    let key = file.public_key();
    let (id, address, phrase) =
        (BeaconId::of(&key), Address::of(&key), words.map(Mnemonic::phrase));
    let text = Text::new()
        .row(&[&"ID", &id])
        .row(&[&"Public key", &key.to_hex()])
        .row(&[&"RTC address", &address])
        .row(&[&"File", &path.display()])
        .row(&[&"Encrypted", &if file.is_encrypted() { "yes" } else { "no" }])
        .field("Words", phrase)
        .field("Next", phrase.map(|_| "write the words down: they are not saved anywhere"));
    let value = json!({
        "agentId": id,
        "publicKeyHex": key.to_hex(),
        "rtcAddress": address,
        "file": path.display().to_string(),
        "encrypted": file.is_encrypted(),
        "mnemonic": phrase,
    });
    output.show(&value, text)
}

fn export(session: &Session, keys: &Keys, id: Option<BeamId>) -> Result<()> {
    let key = keys.unlock(&keys.beacon_file()?)?;
    let id = id.unwrap_or_else(|| BeaconId::of(&key.public_key()).beam_id());
    identity::create(session.identity_file(), &Identity::new(id, key))?;
    identity::Command::Show.run(session)
}
