//! A user's file, replaced in one step and otherwise left as it was.

use std::{
    fmt::Display,
    fs::{self, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    path::{Path, PathBuf},
};

use super::Error;
use crate::bom;

pub struct SettingsFile {
    /// As the user knows it.
    name: PathBuf,
    /// Behind every link.
    path: PathBuf,
    /// Empty for a file that does not exist.
    content: String,
}

impl SettingsFile {
    pub fn read(name: &Path) -> Result<Self, Error> {
        let failed = |cause: io::Error| Error { file: name.to_owned(), cause: cause.to_string() };
        let content = match fs::read_to_string(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            content => content.map_err(failed)?,
        };
        Ok(Self { name: name.to_owned(), path: resolve(name), content })
    }

    pub fn text(&self) -> &str {
        &self.content[bom::length(&self.content)..]
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.path == other.path
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error { file: self.name.clone(), cause: cause.to_string() }
    }

    /// Whether there was anything to write.
    pub fn replace(&self, text: &str) -> Result<bool, Error> {
        if text == self.text() {
            return Ok(false);
        }
        let mark = &self.content[..bom::length(&self.content)];
        self.write(&[mark, text].concat()).map_err(|cause| self.error(cause))?;
        Ok(true)
    }

    fn write(&self, content: &str) -> io::Result<()> {
        let dir = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(dir)?;
        let old = fs::metadata(&self.path).ok();
        let permissions =
            old.as_ref().map_or(Permissions::from_mode(0o644), |old| old.permissions());
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut new = tempfile::Builder::new().permissions(permissions).tempfile_in(dir)?;
        if let Some(old) = old {
            fchown(new.as_file(), Some(old.uid()), Some(old.gid()))?;
            // Again, because the umask has had its say.
            new.as_file().set_permissions(old.permissions())?;
        }
        new.write_all(content.as_bytes())?;
        new.as_file().sync_all()?;
        new.persist(&self.path)?;
        Ok(())
    }
}

/// Also follows a link to a file that does not exist yet. A loop of links has failed to be read.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) => match fs::read_link(path) {
            Ok(target) => resolve(&dir.join(target)),
            Err(_) => resolve(dir).join(name),
        },
        _ => path.to_owned(),
    })
}
