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
    Account, PublicKey, Scope, SecretKey,
    beacon::{AgentRef, BeaconId, KeyFile},
};
use clap::Args;
use serde_json::Value;

use crate::{
    identity,
    support::{input, session::Session},
};

const PASSWORD_VARIABLE: &str = "BEACON_PASSWORD";

// No flag takes a password, because other users can read a command line.
#[derive(Args)]
#[command(next_help_heading = "Beacon options")]
pub struct Keys {
    /// A Beacon key file or a Beam identity file [default: --identity if that is given, else
    /// ~/.beacon/identity/agent.key, else beam.identity.json]
    #[arg(long, global = true, env = "BEACON_IDENTITY_PATH", value_name = "FILE")]
    key: Option<OsString>,

    /// A file with the key's password [default: BEACON_PASSWORD, else ask]
    #[arg(long, global = true, value_name = "FILE")]
    password_file: Option<PathBuf>,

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

    pub fn invitation(&self) -> Option<&str> {
        self.invitation.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    /// `agent`, or else the key's own ID.
    pub fn or_own(&self, session: &Session, agent: Option<AgentRef>) -> Result<AgentRef> {
        agent.map_or_else(|| Ok(AgentRef::Beacon(BeaconId::of(&self.public(session)?))), Ok)
    }

    /// Does `work` as the agent that the directory credits the key to, with the API key that was
    /// given or else with a session token.
    pub async fn with_account<T>(
        &self,
        session: &Session,
        scope: Scope,
        work: impl AsyncFnOnce(&Account) -> beam_client::Result<T>,
    ) -> Result<T> {
        let client = session.directory()?.beacon_client(self.secret(session)?).await?;
        Ok(work(&session.account_of(&client, scope).await?).await?)
    }

    /// Whether the key is that of the other commands' agent, which may never have sent an envelope.
    pub fn is_beam_identity(&self, session: &Session) -> bool {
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
        let home = env::home_dir().context("there is no home folder: name a file with --key")?;
        Ok(home.join(".beacon/identity/agent.key"))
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
        if given.is_some() || !wanted {
            return Ok(given);
        }
        let password = ask("New password: ")?;
        ensure!(!password.is_empty(), "the password is empty");
        ensure!(ask("Once more: ")? == password, "the two passwords differ");
        Ok(Some(password))
    }

    fn given_password(&self) -> Result<Option<String>> {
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
    let shown = path.display();
    ensure!(
        path.exists(),
        "there is no key at {shown}: make one with `beam-directory beacon identity new`, or name \
         yours with --key"
    );
    let text = read_file(path)?;
    let fields: Value = serde_json::from_str(&text).unwrap_or_default();
    if fields.get("beamId").or(fields.get("beam_id")).is_some() {
        return Ok(KeyFile::new(identity::parse(&text, path)?.secret_key(), None));
    }
    text.parse().with_context(|| format!("cannot use {shown}"))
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
