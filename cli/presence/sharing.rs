//! Whether the daemons of a home share: what the command line asks, and the record of it that
//! later daemons follow.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::{self, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use beam_client::{Client, Directory};
use beam_presence::home::Home;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::is_typed;
use crate::{
    identity,
    support::{input, session::Session},
};

pub const HOW_TO_STOP: &str = "`beam-directory presence start --no-sharing` turns sharing off";

pub enum Choice {
    Alone,
    Share(Membership),
}

/// Holds no secret: the key stays in its file, and the URL is without any API key.
#[derive(Serialize, Deserialize)]
pub struct Membership {
    url: String,
    identity: PathBuf,
}

impl Choice {
    /// Only flags on the command line count. A daemon that a hook has started inherits `BEAM_URL`
    /// and `BEAM_IDENTITY` from a shell in which they were set for some other purpose.
    pub fn typed(session: &Session, no_sharing: bool) -> Result<Option<Self>> {
        match (is_typed("url") && session.names_a_directory(), is_typed("identity")) {
            (false, false) => Ok(no_sharing.then_some(Self::Alone)),
            (true, true) => {
                ensure!(!no_sharing, "--no-sharing takes neither --url nor --identity");
                let url = session.directory()?.url().to_owned();
                let identity = path::absolute(session.identity_file())?;
                Ok(Some(Self::Share(Membership { url, identity })))
            }
            _ => bail!("sharing needs both --url and --identity, on the command line"),
        }
    }

    /// The agent to share as.
    pub fn agent(&self) -> Result<Option<Client>> {
        let Self::Share(Membership { url, identity }) = self else { return Ok(None) };
        Ok(Some(Client::new(&Directory::new(url)?, identity::read(identity)?)))
    }

    pub fn record(&self, home: &Home) -> Result<()> {
        let content = match self {
            Self::Alone => None,
            Self::Share(membership) => Some(serde_json::to_vec_pretty(membership)?),
        };
        Record { content }.write(home)
    }
}

/// A home's record of the choice as it stands, even if it is broken.
pub struct Record {
    content: Option<Vec<u8>>,
}

impl Record {
    pub fn read(home: &Home) -> Result<Self> {
        let file = home.sharing_file();
        let content = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read {}", file.display()))?),
        };
        Ok(Self { content })
    }

    pub fn write(&self, home: &Home) -> Result<()> {
        let file = home.sharing_file();
        let write = || match &self.content {
            None => match fs::remove_file(&file) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                removed => removed,
            },
            Some(content) => {
                home.create()?;
                // In one step, since a hook may start a daemon at any moment.
                let mut whole = NamedTempFile::new_in(home.path())?;
                whole.write_all(content)?;
                whole.as_file().sync_all()?;
                whole.persist(&file).map(drop).map_err(Into::into)
            }
        };
        write().with_context(|| format!("cannot change {}", file.display()))
    }
}

/// The agent of the choice on record. A daemon that cannot follow that choice must not start: it
/// would grant leases that the org knows nothing of.
pub fn recorded_agent(home: &Home) -> Result<Option<Client>> {
    let file = home.sharing_file();
    if !file.exists() {
        return Ok(None);
    }
    let follow = || {
        let membership = serde_json::from_str(&input::read_text(File::open(&file)?)?)?;
        Choice::Share(membership).agent()
    };
    follow().with_context(|| format!("cannot share as {} says ({HOW_TO_STOP})", file.display()))
}
