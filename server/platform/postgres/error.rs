//! Why the private Postgres cannot run, in words that tell the operator what to do.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::programs::{BIN_VARIABLE, OLDEST_SUPPORTED};

/// A reason why the private Postgres cannot run.
#[derive(Debug, thiserror::Error)]
pub enum PostgresError {
    /// None of the usual places holds a supported Postgres.
    #[error(
        "Postgres {OLDEST_SUPPORTED} or later was not found. Install it:\n  \
         Debian, Ubuntu: sudo apt-get install postgresql\n  \
         Fedora, RHEL:   sudo dnf install postgresql-server postgresql-contrib\n  \
         macOS:          brew install postgresql@17\n\
         Or set {BIN_VARIABLE} to the folder of its programs, or DATABASE_URL to a running one."
    )]
    NotInstalled,

    /// The folder that the operator named holds no supported Postgres.
    #[error(
        "{BIN_VARIABLE} is {0}, which lacks a runnable `postgres` and `initdb` of version \
         {OLDEST_SUPPORTED} or later"
    )]
    UnusableBinFolder(PathBuf),

    /// No client program is as new as the server.
    #[error(
        "{name} {server_version} or later was not found. Install it (Debian: \
         postgresql-client-{server_version}), or set {BIN_VARIABLE} to its folder."
    )]
    NoClient {
        /// The program's name.
        name: &'static str,
        /// The server's major version.
        server_version: u32,
    },

    /// Another server holds the data folder.
    #[error("another beam-directory is already using {0}. Stop it, or choose another --data-dir.")]
    InUse(PathBuf),

    /// The data is in the format of a Postgres that is not installed.
    #[error(
        "the data in {home} was written by Postgres {written_by}, but Postgres {installed} is installed. \
         It has not been changed.\n\
         To keep it as it is, install Postgres {written_by} (set {BIN_VARIABLE} to the folder of \
         its programs if they are not found).\n\
         To upgrade:\n  \
         1. With Postgres {written_by} installed: beam-directory backup beam.backup\n  \
         2. Move {home:?} aside.\n  \
         3. With Postgres {installed} installed: beam-directory restore beam.backup\n\
         Give both commands the same --data-dir as `serve`."
    )]
    OtherVersion {
        /// The folder of the cluster and its socket.
        home: PathBuf,
        /// The major version that the folder records.
        written_by: String,
        /// The newest major version found.
        installed: u32,
    },

    /// We are root, and the system has no account to hand Postgres to.
    #[error(
        "Postgres does not run as root, and there is no `postgres` or `nobody` account to run it \
         as. Create one, or start the directory as another user."
    )]
    NoAccount,

    /// Processes from an earlier run hold the data and do not stop.
    #[error("Postgres processes from an earlier run are still using {0} and did not stop")]
    StillRunning(PathBuf),

    /// A Postgres program gave up.
    #[error("{program} failed:\n{output}")]
    Failed {
        /// The program's name.
        program: &'static str,
        /// What it said.
        output: String,
    },

    /// The operating system refused an operation.
    #[error("cannot {action} {path}: {cause}")]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

/// Adds the action and the path that an [`io::Error`] leaves out.
pub(super) fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> PostgresError {
    move |cause| PostgresError::Io { action, path: path.to_owned(), cause }
}
