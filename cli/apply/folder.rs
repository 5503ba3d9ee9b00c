//! The folder of an org's secrets: an identity file for each agent, and its webhook's secret.

use std::{
    fs::DirBuilder,
    io::Write,
    os::unix::fs::DirBuilderExt,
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

    /// From the folder, or else the command line's own.
    pub fn identity(&self, id: &BeamId) -> Result<Option<Identity>> {
        Ok(self.saved_identity(id)?.or_else(|| self.own.clone().filter(|own| own.id() == id)))
    }

    pub fn saved_identity(&self, id: &BeamId) -> Result<Option<Identity>> {
        let path = self.identity_file(id);
        if !path.exists() {
            return Ok(None);
        }
        let identity = identity::read(&path)?;
        ensure!(identity.id() == id, "{} is the identity of {}", path.display(), identity.id());
        Ok(Some(identity))
    }

    pub fn save_identity(&self, identity: &Identity) -> Result<()> {
        self.make()?;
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
        let mut file = NamedTempFile::new_in(self.make()?).with_context(cannot_save)?;
        let secret = get().await?;
        let save = || -> Result<()> {
            writeln!(file, "{}", secret.expose())?;
            Ok(file.persist(&path)?.sync_all()?)
        };
        save().with_context(cannot_save)
    }

    /// For its owner's eyes only, as the files in it are.
    fn make(&self) -> Result<PathBuf> {
        let folder = Path::new(".").join(&self.path);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.with_context(|| format!("cannot make {}", self.path.display())).map(|()| folder)
    }
}
