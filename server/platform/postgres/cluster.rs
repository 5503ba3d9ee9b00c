//! The cluster on disk: creating it, clearing up after a crash, and launching Postgres on it.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use super::{
    PORT, SUPERUSER,
    account::SystemUser,
    error::{PostgresError, cannot},
    folder::{DATA, Folder, OWNER_ONLY, UNFINISHED_DATA, data_version, remove},
    postmaster::{PID_FILE, PidFile, Postmaster},
    programs::Programs,
    shortcut::Shortcut,
};

/// Decides what a letter is, for `lower()` and trigrams. Sorting stays bytewise, so that an update
/// of the system's collation rules cannot invalidate an index.
const CHARACTER_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// Given on the command line, where they outrank `postgresql.conf`. The rest is the operator's.
const SETTINGS: [&str; 10] = [
    "cluster_name=beam-directory",
    "listen_addresses=",
    "unix_socket_permissions=0700",
    "fsync=on",
    "synchronous_commit=on",
    // The systemd unit forbids the writable code that a compiler needs.
    "jit=off",
    "logging_collector=off",
    "log_line_prefix=",
    // Failed statements and the details of errors can quote keys and payloads.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
];

/// An initialised cluster that this process has to itself, with programs that can run it.
#[derive(Debug)]
pub(super) struct DataDirectory {
    folder: Folder,
    home: Shortcut,
    account: SystemUser,
    programs: Programs,
}

impl DataDirectory {
    pub(super) fn open(data_dir: &Path) -> Result<Self, PostgresError> {
        let folder = Folder::claim(data_dir)?;
        let account = SystemUser::for_cluster(&folder.data())?;
        let data_version = data_version(&folder.data())?;
        let is_new = data_version.is_none();
        let programs = Programs::for_data(account, &folder.home(), data_version)?;

        let home = folder.home();
        let home = Shortcut::to(&home).map_err(cannot("open", &home))?;
        let cluster = Self { folder, home, account, programs };
        // Connections need no password: these permissions are what keeps other accounts out.
        cluster.make_private(&cluster.folder.home())?;
        if is_new {
            cluster.initialise()?;
        }
        cluster.make_private(&cluster.folder.data())?;
        Ok(cluster)
    }

    pub(super) fn socket_dir(&self) -> &Path {
        self.home.path()
    }

    pub(super) fn programs(&self) -> &Programs {
        &self.programs
    }

    /// Starts Postgres and waits until it has recovered and accepts connections.
    pub(super) fn launch(&self) -> Result<Postmaster, PostgresError> {
        let lock = self.evict_leftovers()?;
        let mut postgres = self.account.command(&self.programs.path("postgres"));
        postgres
            .arg("-D")
            .arg(self.home.path().join(DATA))
            .arg("-k")
            .arg(self.socket_dir())
            .args(["-p", &PORT.to_string()])
            .args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]))
            .stdin(lock);
        Postmaster::start(postgres, &self.folder.data())
    }

    fn make_private(&self, path: &Path) -> Result<(), PostgresError> {
        fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
            .and_then(|()| self.account.take_ownership(path))
            .map_err(cannot("set the owner and permissions of", path))
    }

    /// Builds the cluster under another name, so that `data` is either whole or absent.
    fn initialise(&self) -> Result<(), PostgresError> {
        let (home, data) = (self.folder.home(), self.folder.data());
        tracing::info!(path = %data.display(), "creating the database");
        let lock = self.evict_leftovers()?;
        let unfinished = home.join(UNFINISHED_DATA);
        remove(&unfinished)?;

        let initdb = self.programs.path("initdb");
        let output = self
            .account
            .command(&initdb)
            .arg("--pgdata")
            .arg(self.home.path().join(UNFINISHED_DATA))
            .args(["--username", SUPERUSER, "--auth-local=trust", "--auth-host=reject"])
            .args(["--encoding=UTF8", "--locale=C", "--lc-ctype", CHARACTER_LOCALE])
            .arg("--data-checksums")
            .stdin(lock)
            .output()
            .map_err(cannot("run", &initdb))?;
        if !output.status.success() {
            let output = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            return Err(PostgresError::Failed { program: "initdb", output });
        }

        fs::rename(&unfinished, &data)
            .and_then(|()| File::open(&home)?.sync_all())
            .map_err(cannot("create", &data))
    }

    /// Stops a Postgres that outlived its server, and removes what a killed one left behind.
    fn evict_leftovers(&self) -> Result<File, PostgresError> {
        let data = self.folder.data();
        let mut asked = false;
        let lock = self.folder.lock_for_postgres(|| {
            if !asked && let Some(orphan) = PidFile::read(&data) {
                tracing::warn!("waiting for the processes of an earlier Postgres to stop");
                orphan.request_shutdown();
                asked = true;
            }
        })?;
        // Postgres would refuse to start if the process ID in these had since been reused.
        remove(&data.join(PID_FILE))?;
        remove(&self.folder.home().join(format!(".s.PGSQL.{PORT}.lock")))?;
        Ok(lock)
    }
}
