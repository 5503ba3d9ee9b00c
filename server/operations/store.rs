//! A directory's database, reached from outside its server.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use sqlx::{PgConnection, postgres::PgConnectOptions};

use crate::platform::{
    config::Secret,
    database::{DatabaseUrl, connect_checked, connect_to},
    postgres::{Doorway, PrivatePostgres, Survey},
};

/// Where a directory keeps its data, in the words of `serve`.
#[derive(Debug, Clone, Args)]
pub struct Location {
    /// Folder of the private Postgres, which is meant when there is no database URL
    #[arg(long, env = "BEAM_DATA_DIR", default_value = "beam-data", value_name = "DIR")]
    pub data_dir: PathBuf,

    /// URL of the directory's Postgres
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    pub database_url: Option<Secret>,
}

pub(super) struct Store {
    pub connection: PgConnection,
    pub options: PgConnectOptions,
    /// Empty for a private Postgres.
    pub url: DatabaseUrl,
    // Last, so that the connection closes before a Postgres of ours stops.
    _private: Option<Private>,
}

enum Private {
    Started { _postgres: PrivatePostgres },
    Visited { _doorway: Doorway },
}

impl Store {
    /// The database as it is, beside a running server or without one.
    pub async fn existing(location: &Location) -> Result<Self> {
        if Secret::reveal(&location.database_url).is_some() {
            return Self::claim(location).await;
        }
        match Survey::of(&location.data_dir).await? {
            Survey::Absent(_) => bail!(
                "{} holds no directory: give the --data-dir or DATABASE_URL that `serve` has",
                location.data_dir.display()
            ),
            Survey::Stopped(_) => Self::claim(location).await,
            Survey::Running(doorway) => {
                let options = doorway.connect_options();
                Self::private(options, Private::Visited { _doorway: doorway }).await
            }
        }
    }

    /// Starts a private Postgres, creating it if need be, which fails while a server has it.
    pub async fn claim(location: &Location) -> Result<Self> {
        if let Some(url) = Secret::reveal(&location.database_url) {
            let url = DatabaseUrl::parse(url)?;
            let (connection, options) = connect_to(&url).await?;
            return Ok(Self { connection, options, url, _private: None });
        }
        let postgres = PrivatePostgres::start(&location.data_dir).await?;
        Self::private(postgres.connect_options(), Private::Started { _postgres: postgres }).await
    }

    async fn private(options: PgConnectOptions, private: Private) -> Result<Self> {
        let connection = connect_checked(&options).await?;
        Ok(Self { connection, options, url: DatabaseUrl::default(), _private: Some(private) })
    }
}

/// Such as 17.
pub(super) fn major_version(connection: &PgConnection) -> Result<u32> {
    Ok(connection.server_version_num().context("Postgres hides its version")? / 10_000)
}
