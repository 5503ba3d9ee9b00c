//! Where docs come from: a folder that no path may leave, or a publisher's texts.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use crate::{Code, Diagnostic};

const MAX_PATH_BYTES: usize = 1024;

/// A path that is relative, has no `..`, and is spelled one way.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DocPath(String);

impl DocPath {
    pub fn new(path: &str) -> Result<Self, Diagnostic> {
        if path.len() > MAX_PATH_BYTES {
            let message = format!("has more than {MAX_PATH_BYTES} bytes");
            return Err(Code::LimitPathBytes.because(message));
        }
        let has_drive = matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
        let parts: Vec<_> =
            path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        if has_drive || path.starts_with(['/', '\\']) || parts.contains(&"..") {
            return Err(Code::UnsafeCanonicalPath.because("must be relative, and without `..`"));
        }
        if path.contains(char::is_control) {
            return Err(Code::UnsafeCanonicalPath.because("has a control character"));
        }
        Ok(Self(parts.join("/")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub trait Shelf {
    /// The doc's bytes. Reading may stop once there are more than `max_bytes`.
    fn fetch(&self, path: &DocPath, max_bytes: usize) -> Result<Vec<u8>, Diagnostic>;
}

impl Shelf for HashMap<DocPath, &str> {
    fn fetch(&self, path: &DocPath, _: usize) -> Result<Vec<u8>, Diagnostic> {
        let missing = || Code::CanonicalDocMissingFile.because("is not among the docs given");
        Ok(self.get(path).ok_or_else(missing)?.as_bytes().to_vec())
    }
}

/// A directory, by its path without links.
pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let root = path.canonicalize()?;
        if root.is_dir() { Ok(Self(root)) } else { Err(ErrorKind::NotADirectory.into()) }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Where `path` really is, which must be in this folder.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf, Diagnostic> {
        let target = self.0.join(path).canonicalize().map_err(unreadable)?;
        if !target.starts_with(&self.0) {
            return Err(Code::UnsafeCanonicalPath.because("is a link that leaves the docs root"));
        }
        Ok(target)
    }
}

impl Shelf for Folder {
    fn fetch(&self, path: &DocPath, max_bytes: usize) -> Result<Vec<u8>, Diagnostic> {
        read(&self.resolve(path.as_str())?, max_bytes).map_err(unreadable)
    }
}

fn unreadable(why: io::Error) -> Diagnostic {
    match why.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput => {
            Code::CanonicalDocMissingFile.because("is not a file under the docs root")
        }
        _ => Code::CanonicalDocUnreadable.because(format!("cannot be read: {why}")),
    }
}

/// A regular file, up to one byte past `max_bytes`.
pub fn read(path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
    // Merely opening a FIFO would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
