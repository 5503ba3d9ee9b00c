//! Which key the `beacon` commands use, and how it is unlocked.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use beam_client::{
    BeamId, PublicKey, SecretKey,
    beacon::{BeaconId, KeyFile},
};
use clap::Args;
use serde_json::Value;

use super::home;
use crate::{
    identity,
    support::{input, output, session::Session},
};

const PASSWORD_VARIABLE: &str = "BEACON_PASSWORD";

#[derive(Args, Clone)]
#[command(next_help_heading = "Beacon options")]
pub struct Keys {
    /// A Beacon key file or a Beam identity file [default: --identity if that is given, else
    /// ~/.beacon/identity/agent.key, else beam.identity.json]
    #[arg(long, global = true, env = "BEACON_IDENTITY_PATH", value_name = "FILE")]
    key: Option<OsString>,

    /// A file with the key's password [default: BEACON_PASSWORD, else ask]
    #[arg(long, global = true, value_name = "FILE")]
    password_file: Option<PathBuf>,

    /// Encrypt a new key. A password given here can be read by the machine's other users
    #[arg(long, global = true, conflicts_with = "password_file")]
    password: Option<Option<String>>,

    /// For a key's first contact with a directory that admits by invitation only
    #[arg(
        long,
        global = true,
        env = "BEAM_INVITATION",
        hide_env_values = true,
        value_name = "TOKEN"
    )]
    invitation: Option<String>,
}

impl Keys {
    /// The key that signs.
    pub fn secret(&self, session: &Session) -> Result<SecretKey> {
        self.unlock(&self.signing_file(session)?)
    }

    /// Its public half, which needs no password.
    pub fn public(&self, session: &Session) -> Result<PublicKey> {
        Ok(read(&self.signing_file(session)?)?.public_key())
    }

    pub fn id(&self, session: &Session) -> Result<BeaconId> {
        Ok(BeaconId::of(&self.public(session)?))
    }

    pub fn invitation(&self) -> Option<&str> {
        self.invitation.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    /// The Beam ID that the key's file names, if it is a Beam identity file.
    pub fn beam_id(&self, session: &Session) -> Result<Option<BeamId>> {
        let (_, id) = read_with_id(&self.signing_file(session)?)?;
        Ok(id)
    }

    /// For commands that can do without a key. One that is named must be there.
    pub fn exists(&self, session: &Session) -> bool {
        self.named_file().is_some()
            || self.is_beam_identity(session)
            || self.beacon_file().is_ok_and(|path| path.exists())
    }

    /// The same options for the wallet, unless a file is named.
    pub fn or_wallet(&self) -> Result<Self> {
        let file =
            self.named_file().map_or_else(|| home::path("wallet.key"), |it| Ok(it.into()))?;
        Ok(Self { key: Some(file.into()), ..self.clone() })
    }

    pub fn warn_of_exposure(&self) {
        if self.typed_password().is_some() {
            output::note(format_args!(
                "warning: other users can read a command line: give the password in \
                 {PASSWORD_VARIABLE} or with --password-file"
            ));
        }
    }

    /// Whether the key is that of the other commands' agent.
    fn is_beam_identity(&self, session: &Session) -> bool {
        let is_the_only_key =
            || session.identity_file().exists() && !self.beacon_file().is_ok_and(|it| it.exists());
        self.named_file().is_none()
            && (session.named_identity_file().is_some() || is_the_only_key())
    }

    pub fn named_file(&self) -> Option<&Path> {
        self.key.as_ref().filter(|path| !path.is_empty()).map(Path::new)
    }

    /// Where a Beacon key is kept: where `beacon-skill` keeps it, unless another file is named.
    pub fn beacon_file(&self) -> Result<PathBuf> {
        if let Some(named) = self.named_file() {
            return Ok(named.to_owned());
        }
        home::path("identity/agent.key").context("name the key's file with --key")
    }

    pub fn signing_file(&self, session: &Session) -> Result<PathBuf> {
        match self.is_beam_identity(session) {
            true => Ok(session.identity_file().to_owned()),
            false => self.beacon_file(),
        }
    }

    pub fn unlock(&self, path: &Path) -> Result<SecretKey> {
        let unlock = |file: KeyFile| -> Result<SecretKey> {
            let password = match file.is_encrypted() {
                true => Some(self.given_password()?.map_or_else(|| ask("Password: "), Ok)?),
                false => None,
            };
            Ok(file.open(password.as_deref())?)
        };
        unlock(read(path)?).with_context(|| format!("cannot unlock {}", path.display()))
    }

    /// The password for a new key: one that was given, or else one that is asked for if `wanted`.
    pub fn new_password(&self, wanted: bool) -> Result<Option<String>> {
        let given = self.given_password()?;
        if given.is_some() || !(wanted || self.password.is_some()) {
            return Ok(given);
        }
        let password = ask("New password: ")?;
        ensure!(!password.is_empty(), "the password is empty");
        ensure!(ask("Once more: ")? == password, "the two passwords differ");
        Ok(Some(password))
    }

    fn typed_password(&self) -> Option<&str> {
        self.password.as_ref()?.as_deref().filter(|password| !password.is_empty())
    }

    fn given_password(&self) -> Result<Option<String>> {
        if let Some(password) = self.typed_password() {
            return Ok(Some(password.to_owned()));
        }
        let Some(path) = &self.password_file else {
            return Ok(env::var(PASSWORD_VARIABLE).ok().filter(|password| !password.is_empty()));
        };
        let password = read_file(path)?;
        ensure!(!password.is_empty(), "the password in {} is empty", path.display());
        Ok(Some(password))
    }
}

/// Reads a key file of either kind.
pub fn read(path: &Path) -> Result<KeyFile> {
    read_with_id(path).map(|(file, _)| file)
}

fn read_with_id(path: &Path) -> Result<(KeyFile, Option<BeamId>)> {
    let shown = path.display();
    ensure!(
        path.exists(),
        "there is no key at {shown}: make one with `beam-directory beacon identity new`, or name \
         yours with --key"
    );
    let text = read_file(path)?;
    let fields: Value = serde_json::from_str(&text).unwrap_or_default();
    if fields.get("beamId").or(fields.get("beam_id")).is_some() {
        let identity = identity::parse(&text, path)?;
        return Ok((KeyFile::new(identity.secret_key(), None), Some(identity.id().clone())));
    }
    Ok((text.parse().with_context(|| format!("cannot use {shown}"))?, None))
}

/// The text of a file, or of stdin if `path` is `-`.
pub fn read_file(path: &Path) -> Result<String> {
    if path == "-" {
        return input::read_text(io::stdin()).context("cannot read stdin");
    }
    let read = || input::read_text(File::open(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn ask(prompt: &str) -> Result<String> {
    ensure!(
        io::stdin().is_terminal(),
        "a password is needed: give it in {PASSWORD_VARIABLE} or with --password-file"
    );
    rpassword::prompt_password(prompt).context("cannot ask for the password")
}
