//! Our files under `--data-dir`, and the locks that say who is using them.
//!
//! ```text
//! server.lock      held by the directory
//! postgres.lock    held by every Postgres process
//! postgres/        closed to other accounts; holds the socket
//!   data/          the cluster
//!   data.new/      a cluster that initdb has not finished
//! ```
//!
//! The kernel frees a lock when its holders die, so unlike a process ID in a file it is never
//! stale.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{self, Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use super::error::{PostgresError, cannot};

pub(super) const HOME: &str = "postgres";
pub(super) const DATA: &str = "data";
pub(super) const UNFINISHED_DATA: &str = "data.new";
pub(super) const OWNER_ONLY: u32 = 0o700;
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A server that was killed a moment ago may not have let go of its lock yet.
const SERVER_EXIT_PATIENCE: Duration = Duration::from_secs(1);
const POSTGRES_EXIT_PATIENCE: Duration = Duration::from_secs(60);

/// A data folder that no other server can claim while this value lives.
#[derive(Debug)]
pub(super) struct Folder {
    root: PathBuf,
    _server_lock: File,
}

impl Folder {
    pub(super) fn claim(data_dir: &Path) -> Result<Self, PostgresError> {
        let root = path::absolute(data_dir).map_err(cannot("use the data folder", data_dir))?;
        let home = root.join(HOME);
        let created = DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(&home);
        created.map_err(cannot("create", &home))?;
        match lock(&root.join("server.lock"), SERVER_EXIT_PATIENCE, || ())? {
            Some(lock) => Ok(Self { root, _server_lock: lock }),
            None => Err(PostgresError::InUse(root)),
        }
    }

    /// The part that belongs to Postgres's account.
    pub(super) fn home(&self) -> PathBuf {
        self.root.join(HOME)
    }

    pub(super) fn data(&self) -> PathBuf {
        self.home().join(DATA)
    }

    /// Waits until no Postgres process is left, calling `hurry` while one is. The returned lock
    /// is to be the standard input of the next one, whose children then inherit it.
    pub(super) fn lock_for_postgres(&self, hurry: impl FnMut()) -> Result<File, PostgresError> {
        lock(&self.root.join("postgres.lock"), POSTGRES_EXIT_PATIENCE, hurry)?
            .ok_or_else(|| PostgresError::StillRunning(self.home()))
    }
}

/// The major version that wrote the cluster at `data`, if there is a cluster.
pub(super) fn data_version(data: &Path) -> Result<Option<String>, PostgresError> {
    if !data.try_exists().map_err(cannot("read", data))? {
        return Ok(None);
    }
    let path = data.join("PG_VERSION");
    let version = fs::read_to_string(&path).map_err(cannot("read", &path))?;
    Ok(Some(version.trim().to_owned()))
}

/// Locks `path`, or returns `None` if it is still held after `patience`.
fn lock(
    path: &Path,
    patience: Duration,
    mut while_held: impl FnMut(),
) -> Result<Option<File>, PostgresError> {
    let file = File::options().read(true).append(true).create(true).mode(0o600).open(path);
    let file = file.map_err(cannot("open", path))?;
    let deadline = Instant::now() + patience;
    while Instant::now() < deadline {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => while_held(),
            Err(TryLockError::Error(cause)) => return Err(cannot("lock", path)(cause)),
        }
        thread::sleep(POLL_INTERVAL);
    }
    Ok(None)
}

/// Removes a file or a whole folder, if it is there.
pub(super) fn remove(path: &Path) -> Result<(), PostgresError> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.map_err(cannot("remove", path)),
    }
}
