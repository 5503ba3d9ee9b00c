//! A short, plain path to a folder, whatever its real path is like.
//!
//! A socket's path may be only about 100 bytes long, and Postgres splits its list of socket
//! folders at commas. An unprivileged Postgres also cannot walk through a parent such as `/root`.

use std::{
    fs::{self, File},
    io,
    os::{fd::AsRawFd, unix::fs::symlink},
    path::{Path, PathBuf},
};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use uuid::Uuid;

#[derive(Debug)]
pub(super) enum Shortcut {
    /// An open descriptor that children inherit. Its entry in `/proc` skips every parent.
    Descriptor { path: PathBuf, _folder: File },
    /// A symbolic link, on systems without `/proc`.
    Link { path: PathBuf },
}

impl Shortcut {
    /// Opens a shortcut to `folder`, which must be an absolute path.
    pub(super) fn to(folder: &Path) -> io::Result<Self> {
        let opened = File::open(folder)?;
        let path = PathBuf::from(format!("/proc/self/fd/{}", opened.as_raw_fd()));
        if !path.is_dir() {
            return Self::link_to(folder);
        }
        fcntl(&opened, FcntlArg::F_SETFD(FdFlag::empty()))?;
        Ok(Self::Descriptor { path, _folder: opened })
    }

    fn link_to(folder: &Path) -> io::Result<Self> {
        // Not `TMPDIR`, which on macOS is itself long.
        let path = PathBuf::from(format!("/tmp/beam-postgres-{}", Uuid::new_v4().simple()));
        symlink(folder, &path)?;
        Ok(Self::Link { path })
    }

    pub(super) fn path(&self) -> &Path {
        let (Self::Descriptor { path, .. } | Self::Link { path }) = self;
        path
    }
}

impl Drop for Shortcut {
    fn drop(&mut self) {
        if let Self::Link { path } = self
            && let Err(error) = fs::remove_file(&path)
        {
            tracing::debug!(%error, path = %path.display(), "could not remove a link");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_leads_to_the_folder_and_is_removed_without_it() {
        let folder = tempfile::tempdir().unwrap();
        let shortcut = Shortcut::link_to(folder.path()).unwrap();
        let link = shortcut.path().to_owned();
        fs::write(link.join("note"), "kept").unwrap();

        drop(shortcut);

        assert!(!link.is_symlink());
        assert_eq!(fs::read_to_string(folder.path().join("note")).unwrap(), "kept");
    }
}
