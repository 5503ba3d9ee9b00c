//! A look at a data folder that changes nothing, and so is safe beside a running server.

use std::{
    os::unix::net::UnixStream,
    path::{self, Path},
};

use sqlx::postgres::PgConnectOptions;

use super::{
    PORT,
    account::SystemUser,
    error::{PostgresError, cannot},
    folder::{DATA, HOME, data_version},
    programs::Programs,
    shortcut::Shortcut,
};

/// The state of the private Postgres in a data folder.
#[derive(Debug)]
pub enum Survey {
    /// There is no data yet, and these programs would create it.
    Absent(Programs),
    /// There is data, which these programs can run.
    Stopped(Programs),
    Running(Doorway),
}

/// The way to a private Postgres that another process runs.
#[derive(Debug)]
pub struct Doorway(Shortcut);

impl Survey {
    pub async fn of(data_dir: &Path) -> Result<Self, PostgresError> {
        let root = path::absolute(data_dir).map_err(cannot("use the data folder", data_dir))?;
        super::off_the_runtime(move || Self::of_home(&root.join(HOME))).await
    }

    fn of_home(home: &Path) -> Result<Self, PostgresError> {
        let data = home.join(DATA);
        let account = SystemUser::for_cluster(&data)?;
        let Some(version) = data_version(&data)? else {
            return Programs::for_data(account, home, None).map(Self::Absent);
        };
        let shortcut = Shortcut::to(home).map_err(cannot("open", home))?;
        if UnixStream::connect(shortcut.path().join(format!(".s.PGSQL.{PORT}"))).is_ok() {
            return Ok(Self::Running(Doorway(shortcut)));
        }
        Programs::for_data(account, home, Some(version)).map(Self::Stopped)
    }
}

impl Doorway {
    /// They hold in this process and its children, for as long as this value lives.
    pub fn connect_options(&self) -> PgConnectOptions {
        super::connect_options(self.0.path())
    }
}
