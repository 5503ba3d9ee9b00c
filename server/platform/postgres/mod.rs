//! A private Postgres, run from the installed programs when no `DATABASE_URL` is given.
//!
//! Processes and file locks are handled on plain threads, so that Postgres stops cleanly even
//! when the async runtime has already gone.

mod account;
mod cluster;
mod error;
mod folder;
mod postmaster;
mod programs;
mod shortcut;
mod supervisor;
mod survey;
#[cfg(test)]
mod tests;

use std::{
    panic::resume_unwind,
    path::{Path, PathBuf},
};

use sqlx::postgres::{PgConnectOptions, PgSslMode};

use self::{cluster::DataDirectory, supervisor::Supervisor};
pub use self::{
    error::PostgresError,
    programs::{Programs, newest_pg_restore, pg_dump_for},
    survey::{Doorway, Survey},
};

const SUPERUSER: &str = "beam";
const DATABASE: &str = "postgres";
/// Only a part of the socket's file name: nothing listens on TCP.
const PORT: u16 = 5432;

/// A running Postgres that belongs to this process.
///
/// It is restarted whenever it dies. Dropping the value stops it and blocks until it has gone.
#[derive(Debug)]
pub struct PrivatePostgres {
    socket_dir: PathBuf,
    programs: Programs,
    _supervisor: Supervisor,
}

impl PrivatePostgres {
    /// Starts Postgres on the data under `data_dir`, creating or recovering it as needed, and
    /// returns once it accepts connections.
    pub async fn start(data_dir: &Path) -> Result<Self, PostgresError> {
        let data_dir = data_dir.to_owned();
        off_the_runtime(move || {
            let cluster = DataDirectory::open(&data_dir)?;
            Ok(Self {
                socket_dir: cluster.socket_dir().to_owned(),
                programs: cluster.programs().clone(),
                _supervisor: Supervisor::start(cluster)?,
            })
        })
        .await
    }

    /// How to connect as the superuser. The options hold across restarts, but the socket's path
    /// has a meaning only in this process and its children.
    pub fn connect_options(&self) -> PgConnectOptions {
        connect_options(&self.socket_dir)
    }

    /// The installation that Postgres runs from, for its `pg_dump` and `pg_restore`.
    pub fn programs(&self) -> &Programs {
        &self.programs
    }

    /// Disconnects any remaining clients, stops Postgres and frees the data folder.
    pub async fn stop(self) {
        off_the_runtime(move || drop(self)).await;
    }
}

fn connect_options(socket_dir: &Path) -> PgConnectOptions {
    PgConnectOptions::new_without_pgpass()
        .socket(socket_dir)
        .port(PORT)
        .username(SUPERUSER)
        .database(DATABASE)
        .ssl_mode(PgSslMode::Disable)
}

async fn off_the_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    // Only a runtime's shutdown cancels blocking work, and then nothing polls this future.
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|failure| resume_unwind(failure.into_panic()))
}
