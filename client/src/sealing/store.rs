//! Small JSON files, in a private folder or in memory.

use std::{
    cmp::Reverse,
    collections::HashMap,
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Paths are given from the store's root.
pub(super) enum Store {
    Folder(PathBuf),
    Memory { files: Mutex<HashMap<PathBuf, (SystemTime, String)>>, turn: Mutex<()> },
}

impl Store {
    pub fn in_memory() -> Self {
        Self::Memory { files: Mutex::default(), turn: Mutex::default() }
    }

    /// A file that is damaged is an error: taking it for a missing one would drop a key or a pin.
    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>> {
        let text = match self {
            Self::Folder(root) => found(fs::read_to_string(root.join(path))),
            Self::Memory { files, .. } => Ok(files.lock().get(path).map(|(_, text)| text.clone())),
        };
        // The parser's own message is left out, since it can quote a key.
        let parse = |text: String| {
            serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|_| io::Error::other("it is damaged: put back a copy, or remove it"))
        };
        text.and_then(|text| text.map(parse).transpose()).map_err(self.failed("read", path))
    }

    /// Writes the file unless it exists, and says whether it did.
    pub fn create(&self, path: &Path, value: &impl Serialize) -> Result<bool> {
        match self.write(path, value, false) {
            Err(why) if why.kind() == ErrorKind::AlreadyExists => Ok(false),
            written => written.map(|()| true).map_err(self.failed("write", path)),
        }
    }

    pub fn replace(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        self.write(path, value, true).map_err(self.failed("write", path))
    }

    /// Runs `change` while no other thread or process runs one.
    pub fn exclusively<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        match self {
            Self::Folder(root) => {
                let _turn = lock(root).map_err(Error::file("write", root))?;
                change()
            }
            Self::Memory { turn, .. } => {
                let _turn = turn.lock();
                change()
            }
        }
    }

    /// Whether anything has been written to `folder`.
    pub fn has(&self, folder: &Path) -> bool {
        match self {
            Self::Folder(root) => root.join(folder).exists(),
            Self::Memory { files, .. } => files.lock().keys().any(|path| path.starts_with(folder)),
        }
    }

    /// The files in `folder`, each with the time when it was written.
    pub fn list(&self, folder: &Path) -> Result<Vec<(PathBuf, SystemTime)>> {
        let root = match self {
            Self::Folder(root) => root,
            Self::Memory { files, .. } => {
                let files = files.lock();
                let inside = files.iter().filter(|(path, _)| path.starts_with(folder));
                return Ok(inside.map(|(path, (written, _))| (path.clone(), *written)).collect());
            }
        };
        let entries =
            found(fs::read_dir(root.join(folder))).map_err(self.failed("read", folder))?;
        // Another process may remove a file at any moment.
        let files = entries.into_iter().flatten().flatten().filter_map(|entry| {
            Some((folder.join(entry.file_name()), entry.metadata().ok()?.modified().ok()?))
        });
        Ok(files.filter(|(path, _)| path.extension().is_some_and(|end| end == "json")).collect())
    }

    /// Leaves in `folder` the `most` newest files, of those that are younger than `lifetime`.
    pub fn prune(&self, folder: &Path, lifetime: Duration, most: usize) -> Result<()> {
        let mut files = self.list(folder)?;
        files.sort_unstable_by_key(|(_, written)| Reverse(*written));
        let young = files.partition_point(|(_, at)| at.elapsed().unwrap_or_default() < lifetime);
        for (path, _) in &files[young.min(most)..] {
            match self {
                Self::Folder(root) => {
                    found(fs::remove_file(root.join(path))).map_err(self.failed("write", path))?;
                }
                Self::Memory { files, .. } => drop(files.lock().remove(path)),
            }
        }
        Ok(())
    }

    fn write(&self, path: &Path, value: &impl Serialize, may_replace: bool) -> io::Result<()> {
        let text = serde_json::to_string(value)?;
        match self {
            Self::Folder(root) => write_file(&root.join(path), &text, may_replace),
            Self::Memory { files, .. } => {
                let mut files = files.lock();
                if !may_replace && files.contains_key(path) {
                    return Err(ErrorKind::AlreadyExists.into());
                }
                files.insert(path.to_owned(), (SystemTime::now(), text));
                Ok(())
            }
        }
    }

    fn failed(&self, verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |why| match self {
            Self::Folder(root) => Error::file(verb, &root.join(path))(why),
            Self::Memory { .. } => Error::file(verb, path)(why),
        }
    }
}

fn found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(why) if why.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The file appears whole or not at all, with mode 0600, and is on disk when this returns.
fn write_file(path: &Path, text: &str, may_replace: bool) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    make_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    if may_replace { file.persist(path) } else { file.persist_noclobber(path) }?;
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// The lock holds until the file is closed.
fn lock(root: &Path) -> io::Result<File> {
    make_folder(root)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).truncate(false).write(true).open(root.join(".lock"))?;
    file.lock()?;
    Ok(file)
}

fn make_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    // `AlreadyExists` must mean the file that is being written, and not one in a folder's place.
    builder.recursive(true).create(path).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_created_once_and_pruning_goes_by_number_and_by_age() {
        let root = tempfile::tempdir().unwrap();
        let (folder, other) = (Path::new("calls"), Path::new("peers/a.json"));
        for store in [Store::Folder(root.path().join("new")), Store::in_memory()] {
            assert!(!store.has(folder));
            assert!(store.create(other, &1).unwrap() && !store.create(other, &2).unwrap());
            for number in 0..3 {
                store.replace(&folder.join(format!("{number}.json")), &number).unwrap();
            }
            for (lifetime, left) in [(Duration::MAX, 2), (Duration::ZERO, 0)] {
                store.prune(folder, lifetime, 2).unwrap();
                assert_eq!(store.list(folder).unwrap().len(), left);
            }
            assert_eq!(store.read(other).unwrap(), Some(1));
        }
    }

    #[test]
    fn a_damaged_file_is_named_and_not_quoted() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("keys.json"), r#""secret""#).unwrap();
        let store = Store::Folder(root.path().to_owned());
        let error = format!("{:?}", store.read::<Vec<u8>>(Path::new("keys.json")).unwrap_err());
        assert!(error.contains("keys.json") && !error.contains("secret"), "{error}");
    }
}
