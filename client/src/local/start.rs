//! From an ID to a registered agent.

use std::{env, path::PathBuf};

use beam_protocol::{BeamId, api::ErrorCode};

use super::{LocalAgent, identity_file};
use crate::{Client, Directory, Error, Keyring, Profile, Result};

const LOCAL_DIRECTORY: &str = "http://127.0.0.1:3100";

/// The settings of a [`LocalAgent`] that has not started yet.
#[derive(Clone)]
#[must_use]
pub struct AgentBuilder {
    id: String,
    url: Option<String>,
    identity: Option<PathBuf>,
    invitation: Option<String>,
    profile: Profile,
    keyring: Option<Keyring>,
    sealed: bool,
}

impl AgentBuilder {
    pub(super) fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            url: variable("BEAM_URL"),
            identity: variable("BEAM_IDENTITY").map(PathBuf::from),
            invitation: variable("BEAM_INVITATION"),
            profile: Profile::new(),
            keyring: variable("BEAM_SEALING_DIR").map(Keyring::in_folder),
            sealed: false,
        }
    }

    /// Its directory: `BEAM_URL` unless set, or else the one at `http://127.0.0.1:3100`.
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// The file with its private key: `BEAM_IDENTITY` unless set, or else the command line's
    /// `beam.identity.json` if that is this agent's, or else `{id}.identity.json`.
    ///
    /// The first start makes it, with mode 0600. Keep it, since an ID belongs to its first key.
    pub fn identity(self, path: impl Into<PathBuf>) -> Self {
        Self { identity: Some(path.into()), ..self }
    }

    /// The token that a claimed org or a closed directory asks for: `BEAM_INVITATION` unless set.
    pub fn invitation(self, token: impl Into<String>) -> Self {
        Self { invitation: Some(token.into()), ..self }
    }

    /// What it says about itself, which is what others [find](LocalAgent::find) it by. Unless this
    /// has capabilities, the names of the handlers that it [serves](LocalAgent::serve) become those.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// Whether it publishes an encryption key and takes only sealed intents, which no directory can
    /// read. Its own calls are sealed whenever their recipient has a key, whatever this says.
    pub fn sealed(self, sealed: bool) -> Self {
        Self { sealed, ..self }
    }

    /// Where it keeps its encryption keys and its pins: the folder `BEAM_SEALING_DIR` unless set,
    /// or else the one [beside](Keyring::beside) its identity file.
    pub fn keyring(self, keyring: Keyring) -> Self {
        Self { keyring: Some(keyring), ..self }
    }

    /// Loads or makes the identity, registers the agent, and brings its profile up to date.
    pub async fn start(self) -> Result<LocalAgent> {
        let id: BeamId = self.id.parse().map_err(|why| Error::Invalid(format!("{why}")))?;
        let directory = Directory::new(self.url.as_deref().unwrap_or(LOCAL_DIRECTORY))?;
        // First, so that a wrong URL is told from a refused registration, and leaves no file.
        directory.public_key().await.map_err(|error| name_wrong_url(error, &directory))?;

        let path = self.identity.unwrap_or_else(|| identity_file::default_path(&id));
        let client = Client::new(&directory, identity_file::load_or_create(&path, id)?)
            .with_keyring(self.keyring.unwrap_or_else(|| Keyring::beside(&path)));
        client.register_without_key(&self.profile, self.invitation.as_deref()).await?;
        let client = if self.sealed { client.into_sealed().await? } else { client };
        let lists_handlers = !self.profile.has_capabilities();
        Ok(LocalAgent { lists_handlers, ..LocalAgent::from_client(client).await? })
    }
}

/// Leaves out the URL and the invitation, which can be secrets.
impl std::fmt::Debug for AgentBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AgentBuilder").field("id", &self.id).finish_non_exhaustive()
    }
}

fn name_wrong_url(error: Error, directory: &Directory) -> Error {
    let is_foreign = error.is_refusal(ErrorCode::NotFound)
        || matches!(error, Error::Unexpected(_))
        || error.code().is_some_and(|code| code.starts_with("HTTP_") && !error.is_transient());
    if !is_foreign {
        return error;
    }
    let url = directory.url();
    Error::Invalid(format!("{url} is not a directory: set BEAM_URL to the address of one"))
}

/// Without the quotes that `docker run --env-file` leaves. A blank one is unset.
fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok()?.trim().trim_matches(['"', '\'']).to_owned();
    Some(value).filter(|value| !value.is_empty())
}
