//! A directory's database, as Postgres's own client programs reach it.

use std::{
    path::PathBuf,
    process::{Output, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use percent_encoding::percent_decode_str;
use sqlx::{PgConnection, postgres::PgConnectOptions};
use tokio::process::Command;
use url::Url;

use crate::platform::{
    config::Secret,
    database::{as_the_directory, connect_checked, parse_url},
    postgres::{Doorway, PrivatePostgres, Survey, client_program},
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
    login: Login,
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
            let connection = connect_checked(&as_the_directory(parse_url(url)?)).await?;
            return Ok(Self { connection, login: Login::from_url(url)?, _private: None });
        }
        let postgres = PrivatePostgres::start(&location.data_dir).await?;
        Self::private(postgres.connect_options(), Private::Started { _postgres: postgres }).await
    }

    async fn private(options: PgConnectOptions, private: Private) -> Result<Self> {
        let login = Login::from_socket(&options);
        Ok(Self { connection: connect_checked(&options).await?, login, _private: Some(private) })
    }

    /// `pg_dump` or `pg_restore`, aimed at no database.
    pub fn program(&self, name: &'static str) -> Result<Command> {
        let version = self.connection.server_version_num().context("Postgres hides its version")?;
        let mut command = Command::new(client_program(name, version / 10_000)?);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        command.kill_on_drop(true);
        Ok(command)
    }

    /// The same, aimed at this database. Roles and grants stay behind: another Postgres has its own.
    pub fn client(&self, name: &'static str) -> Result<Command> {
        let mut command = self.program(name)?;
        command.args(["--no-password", "--no-owner", "--no-privileges", "--no-comments"]);
        command.arg("--dbname").arg(&self.login.address);
        command.envs(self.login.password.iter().map(|password| ("PGPASSWORD", password)));
        Ok(command)
    }

    pub async fn holds_a_directory(&mut self) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT to_regclass('directory') IS NOT NULL");
        Ok(query.fetch_one(&mut self.connection).await?)
    }
}

/// Turns the failure of a client program into an error in its own words.
pub(super) fn succeeded(name: &str, output: Output) -> Result<Vec<u8>> {
    let complaint = String::from_utf8_lossy(&output.stderr);
    // What follows the first line can quote a row, with its keys or its payload.
    let cause = complaint.lines().next().unwrap_or("it gave no reason");
    ensure!(output.status.success(), "{name} failed ({}): {cause}", output.status);
    Ok(output.stdout)
}

/// The password is kept apart, because every account on the machine can read a command line.
struct Login {
    address: String,
    password: Option<String>,
}

impl Login {
    fn from_url(url: &str) -> Result<Self> {
        let mut url = Url::parse(url).context("DATABASE_URL is not a URL")?;
        // Pairs stay as they were written: Postgres would not read a `+` back as a space.
        let (passwords, others): (Vec<_>, Vec<_>) =
            url.query().unwrap_or_default().split('&').partition(|it| it.starts_with("password="));
        let in_query = passwords.last().and_then(|pair| pair.strip_prefix("password="));
        let password = in_query.or(url.password());
        let password = password.map(|text| percent_decode_str(text).decode_utf8_lossy().into());
        let query = others.join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        // It fails only for a URL without a host, which has no place for a password either.
        let _ = url.set_password(None);
        Ok(Self { address: url.into(), password })
    }

    fn from_socket(options: &PgConnectOptions) -> Self {
        let address = format!(
            "host={} port={} user={} dbname={}",
            options.get_socket().cloned().unwrap_or_default().display(),
            options.get_port(),
            options.get_username(),
            options.get_database().unwrap_or_default(),
        );
        Self { address, password: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_leaves_the_url_wherever_it_was() {
        for url in [
            "postgres://beam:p%40ss@db/beam?options=-c%20jit%3Doff",
            "postgres://beam@db/beam?password=p%40ss&options=-c%20jit%3Doff",
        ] {
            let login = Login::from_url(url).unwrap();
            assert_eq!(login.address, "postgres://beam@db/beam?options=-c%20jit%3Doff");
            assert_eq!(login.password.as_deref(), Some("p@ss"));
        }
    }
}
