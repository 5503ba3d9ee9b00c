//! Where the daemon keeps its files.

use std::{
    env,
    fs::{self, DirBuilder},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use chrono::NaiveDate;

const LOG_NAME: &str = "beacon-%Y-%m-%d.log";

/// The daemon's directory: `BEACON_HOME`, or `~/.beacon`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// The home at `path`, which need not exist yet.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The home that the environment names.
    pub fn from_env() -> io::Result<Self> {
        let named = env::var_os("BEACON_HOME");
        let named =
            named.filter(|it| !it.as_encoded_bytes().trim_ascii().is_empty()).map(PathBuf::from);
        let path = named.or_else(|| Some(env::home_dir()?.join(".beacon")));
        path.map(Self).ok_or_else(|| io::Error::other("no home directory: set BEACON_HOME"))
    }

    /// The directory itself.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the directory if it is missing. It is private, because the journal quotes commands.
    pub fn create(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)
    }

    /// Exists while the user has asked for sharing, and says as whom.
    pub fn sharing_file(&self) -> PathBuf {
        self.0.join("sharing.json")
    }

    /// Holds the running daemon's process ID, with no newline.
    pub fn pid_file(&self) -> PathBuf {
        self.0.join("daemon.pid")
    }

    /// The journal from which activities are restored.
    pub fn journal(&self) -> PathBuf {
        self.0.join("activity.jsonl")
    }

    /// The directory of the logs.
    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    /// The log of one day, in UTC.
    pub fn log_of(&self, day: NaiveDate) -> PathBuf {
        self.logs().join(day.format(LOG_NAME).to_string())
    }

    /// The days that have a log, newest first.
    pub fn log_days(&self) -> io::Result<Vec<NaiveDate>> {
        let entries = match fs::read_dir(self.logs()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut days: Vec<NaiveDate> = entries
            .flatten()
            .filter_map(|log| NaiveDate::parse_from_str(log.file_name().to_str()?, LOG_NAME).ok())
            .collect();
        days.sort_unstable_by(|a, b| b.cmp(a));
        Ok(days)
    }
}
