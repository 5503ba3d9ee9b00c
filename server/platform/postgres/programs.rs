//! Finding an installed Postgres.

use std::{
    cmp::Reverse,
    env, fs,
    path::{Path, PathBuf},
};

use super::{PostgresError, account::SystemUser};

pub(super) const BIN_VARIABLE: &str = "BEAM_POSTGRES_BIN";
pub(super) const OLDEST_SUPPORTED: u32 = 14;

/// Where packages put each version, off the `PATH`: a parent, and how its children's names begin.
const PACKAGE_HOMES: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
];

/// The programs of one Postgres installation.
#[derive(Debug, Clone)]
pub struct Programs {
    folder: PathBuf,
    major_version: u32,
}

impl Programs {
    /// The path of one of the programs, such as `pg_dump`.
    pub fn path(&self, program: &str) -> PathBuf {
        self.folder.join(program)
    }

    /// The major version, such as 17.
    pub fn major_version(&self) -> u32 {
        self.major_version
    }

    /// The installation for the cluster in `home`, which only the version that wrote it can read.
    pub(super) fn for_data(
        account: SystemUser,
        home: &Path,
        written_by: Option<String>,
    ) -> Result<Self, PostgresError> {
        let needed = written_by.as_deref().and_then(|version| version.parse().ok());
        let programs = Self::find(account, needed)?;
        let installed = programs.major_version;
        match written_by {
            Some(written_by) if needed != Some(installed) => {
                Err(PostgresError::OtherVersion { home: home.to_owned(), written_by, installed })
            }
            _ => Ok(programs),
        }
    }

    /// An installation that `account` can run: the preferred version if it is there, or else the
    /// newest.
    fn find(account: SystemUser, preferred: Option<u32>) -> Result<Self, PostgresError> {
        if let Some(named) = named_folder() {
            return Self::inspect(&named, account).ok_or(PostgresError::UnusableBinFolder(named));
        }
        let installed = usual_folders().into_iter().filter_map(|bin| Self::inspect(&bin, account));
        best(installed, preferred).ok_or(PostgresError::NotInstalled)
    }

    fn inspect(bin: &Path, account: SystemUser) -> Option<Self> {
        // A link on the PATH leads to the folder that has the other programs too.
        let postgres = bin.join("postgres").canonicalize().ok()?;
        let folder = postgres.parent()?.to_owned();
        let major_version = major_version_of(&postgres, account)?;
        let usable = major_version >= OLDEST_SUPPORTED && folder.join("initdb").is_file();
        usable.then_some(Self { folder, major_version })
    }
}

/// It must be as new as the server, and the nearest one writes an archive that most others can read.
pub fn pg_dump_for(server_version: u32) -> Result<PathBuf, PostgresError> {
    let usable = clients("pg_dump").filter(|&(version, _)| version >= server_version);
    let nearest = usable.min_by_key(|&(version, _)| version).map(|(_, program)| program);
    nearest.ok_or(PostgresError::NoClient { name: "pg_dump", server_version })
}

/// The newest reads every archive that an older one can.
pub fn newest_pg_restore() -> Result<PathBuf, PostgresError> {
    let newest = clients("pg_restore").min_by_key(|&(version, _)| Reverse(version));
    let missing = PostgresError::NoClient { name: "pg_restore", server_version: OLDEST_SUPPORTED };
    newest.map(|(_, program)| program).ok_or(missing)
}

/// Each copy of a client program, with its version. Clients may be installed without a server.
fn clients(name: &str) -> impl Iterator<Item = (u32, PathBuf)> {
    let folders = named_folder().map_or_else(usual_folders, |named| vec![named]);
    // The `PATH` last: Debian puts a script there that picks a version by rules of its own.
    let programs = folders.into_iter().rev().map(move |folder| folder.join(name));
    programs.filter_map(|program| Some((major_version_of(&program, SystemUser::Ours)?, program)))
}

/// Among equals the first wins, which gives the `PATH` priority.
fn best(installed: impl Iterator<Item = Programs>, preferred: Option<u32>) -> Option<Programs> {
    installed
        .min_by_key(|found| (Some(found.major_version) != preferred, Reverse(found.major_version)))
}

fn named_folder() -> Option<PathBuf> {
    let written = env::var_os(BIN_VARIABLE)?;
    let bare = written.to_str().map(|text| text.trim().trim_matches(['"', '\'']).into());
    Some(bare.unwrap_or(written)).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

fn usual_folders() -> Vec<PathBuf> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let packaged = PACKAGE_HOMES.into_iter().flat_map(|(parent, prefix)| {
        let children = fs::read_dir(parent).into_iter().flatten().flatten();
        children
            .filter(move |child| child.file_name().to_string_lossy().starts_with(prefix))
            .map(|child| child.path().join("bin"))
    });
    env::split_paths(&search_path).chain(packaged).collect()
}

fn major_version_of(program: &Path, account: SystemUser) -> Option<u32> {
    let banner = account.command(program).arg("--version").output().ok()?.stdout;
    major_version_in(str::from_utf8(&banner).ok()?)
}

fn major_version_in(banner: &str) -> Option<u32> {
    let (_, version) = banner.split_once("(PostgreSQL) ")?;
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_major_version_of_releases_and_betas() {
        assert_eq!(major_version_in("postgres (PostgreSQL) 15.8 (Debian 15.8-0)\n"), Some(15));
        assert_eq!(major_version_in("postgres (PostgreSQL) 18beta1\n"), Some(18));
        assert_eq!(major_version_in("something else 17.0"), None);
    }

    #[test]
    fn prefers_the_version_of_the_data_and_then_the_newest() {
        let chosen = |preferred| {
            let installed = [15, 17, 16]
                .map(|major_version| Programs { folder: PathBuf::new(), major_version });
            best(installed.into_iter(), preferred).unwrap().major_version
        };
        assert_eq!(chosen(Some(15)), 15);
        assert_eq!(chosen(Some(14)), 17);
        assert_eq!(chosen(None), 17);
    }

    #[test]
    fn a_folder_without_postgres_is_no_installation() {
        let empty = tempfile::tempdir().unwrap();
        assert!(Programs::inspect(empty.path(), SystemUser::Ours).is_none());
    }
}
