//! The system account that Postgres runs as.

use std::{
    env, fs, io,
    os::unix::{
        fs::{MetadataExt, lchown},
        process::CommandExt,
    },
    path::Path,
    process::Command,
};

use nix::unistd::{Uid, User};

use super::PostgresError;

/// The rest is withheld: it may hold our secrets, or `PG…` settings meant for another Postgres.
const INHERITED_VARIABLES: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

#[derive(Debug, Clone, Copy)]
pub(super) enum SystemUser {
    /// The one that this process runs as.
    Ours,
    /// A stand-in for root, which Postgres refuses to run as.
    Unprivileged { uid: u32, gid: u32 },
}

impl SystemUser {
    /// Chooses the account for the cluster at `data`. An existing cluster keeps its owner.
    pub(super) fn for_cluster(data: &Path) -> Result<Self, PostgresError> {
        if !Uid::effective().is_root() {
            return Ok(Self::Ours);
        }
        let owner = fs::metadata(data).ok().map(|data| (data.uid(), data.gid()));
        let conventional = ["postgres", "nobody"]
            .into_iter()
            .filter_map(|name| User::from_name(name).ok().flatten())
            .map(|user| (user.uid.as_raw(), user.gid.as_raw()));
        owner
            .into_iter()
            .chain(conventional)
            .find(|&(uid, _)| !Uid::from_raw(uid).is_root())
            .map(|(uid, gid)| Self::Unprivileged { uid, gid })
            .ok_or(PostgresError::NoAccount)
    }

    /// A command that runs as this account, in a process group of its own so that the terminal's
    /// Ctrl-C reaches only the directory, which needs its database while it drains.
    pub(super) fn command(self, program: &Path) -> Command {
        let inherited =
            INHERITED_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(program);
        command.env_clear().envs(inherited).env("LC_ALL", "C").current_dir("/").process_group(0);
        if let Self::Unprivileged { uid, gid } = self {
            command.uid(uid).gid(gid);
        }
        command
    }

    /// Makes this account the owner of `path` and all below it, as after a copy made by root.
    pub(super) fn take_ownership(self, path: &Path) -> io::Result<()> {
        let Self::Unprivileged { uid, gid } = self else {
            return Ok(());
        };
        let metadata = fs::symlink_metadata(path)?;
        if metadata.uid() == uid {
            return Ok(());
        }
        // Contents first: an interrupted walk then resumes, and root never walks a folder that
        // the account can already rearrange.
        if metadata.is_dir() {
            for entry in fs::read_dir(path)? {
                self.take_ownership(&entry?.path())?;
            }
        }
        lchown(path, Some(uid), Some(gid))
    }
}
