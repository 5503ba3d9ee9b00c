//! The folder of an org's secrets: an identity file for each agent, and its webhook's secret.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use beam_client::{BeamId, Identity, WebhookSecret};
use tempfile::NamedTempFile;

use crate::{identity, support::session::Session};

pub struct Folder {
    path: PathBuf,
    /// The command line's own, which is often the owner's.
    own: Option<Identity>,
}

impl Folder {
    pub fn new(path: PathBuf, session: &Session) -> Self {
        Self { path, own: identity::read(session.identity_file()).ok() }
    }

    /// Named as the SDKs name it, so that an agent that starts in this folder finds it.
    pub fn identity_file(&self, id: &BeamId) -> PathBuf {
        self.path.join(format!("{id}.identity.json"))
    }

    pub fn secret_file(&self, id: &BeamId) -> PathBuf {
        self.path.join(format!("{id}.webhook-secret"))
    }

    pub fn identity(&self, id: &BeamId) -> Result<Option<Identity>> {
        let path = self.identity_file(id);
        if !path.exists() {
            return Ok(self.own.clone().filter(|own| own.id() == id));
        }
        let identity = identity::read(&path)?;
        ensure!(identity.id() == id, "{} is the identity of {}", path.display(), identity.id());
        Ok(Some(identity))
    }

    pub fn save_identity(&self, identity: &Identity) -> Result<()> {
        identity::create(&self.identity_file(identity.id()), identity)
    }

    /// Opens the file first, since the directory shows a secret only once.
    pub async fn save_secret(
        &self,
        id: &BeamId,
        get: impl AsyncFnOnce() -> Result<WebhookSecret>,
    ) -> Result<()> {
        let path = self.secret_file(id);
        let cannot_save = || format!("cannot save {}", path.display());
        let mut file = new_file_in(&self.path).with_context(cannot_save)?;
        let secret = get().await?;
        let save = || -> Result<()> {
            writeln!(file, "{}", secret.expose())?;
            Ok(file.persist(&path)?.sync_all()?)
        };
        save().with_context(cannot_save)
    }
}

/// With mode 0600.
fn new_file_in(folder: &Path) -> Result<NamedTempFile> {
    let folder = Path::new(".").join(folder);
    fs::create_dir_all(&folder)?;
    Ok(NamedTempFile::new_in(folder)?)
}
