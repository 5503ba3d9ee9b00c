//! The first connection, and the checks that Postgres is one that the directory can run on.

use std::time::Duration;

use anyhow::Context;
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, Row, postgres::PgConnectOptions};

use super::DatabaseUrl;

const OLDEST_POSTGRES: u32 = 14_00_00;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Connects to the first host of `url` that is up, and passes over standbys while others remain.
pub async fn connect_to(url: &DatabaseUrl) -> anyhow::Result<(PgConnection, PgConnectOptions)> {
    let mut hosts = url.hosts()?;
    let last = hosts.pop().context("DATABASE_URL names no host")?;
    for options in hosts {
        if let Ok(mut connection) = connect_checked(&options).await
            && !is_standby(&mut connection).await?
        {
            return Ok((connection, options));
        }
    }
    let connection = connect_checked(&last).await.map_err(|error| match url.unfollowed() {
        Some(name) => error.context(format!("`{name}` in DATABASE_URL is not followed")),
        None => error,
    })?;
    Ok((connection, last))
}

async fn is_standby(connection: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar("SELECT pg_is_in_recovery()").fetch_one(connection).await
}

/// How every connection of ours introduces itself.
pub(super) fn as_the_directory(options: PgConnectOptions) -> PgConnectOptions {
    // PgBouncer turns away a client that asks for float digits, and the default is exact anyway.
    options.application_name("beam-directory").extra_float_digits(None).disable_statement_logging()
}

/// Connects, and refuses a Postgres that the directory cannot run on.
pub async fn connect_checked(options: &PgConnectOptions) -> anyhow::Result<PgConnection> {
    let options = &as_the_directory(options.clone());
    let place = format!("{}:{}", host_of(options), options.get_port());
    let connect = async {
        let mut connection = options.connect().await?;
        let has_session = has_own_session(&mut connection, options).await?;
        anyhow::Ok((connection, has_session))
    };
    let (mut connection, has_session) = tokio::time::timeout(CONNECT_TIMEOUT, connect)
        .await
        .unwrap_or_else(|_| Err(anyhow::anyhow!("it does not answer")))
        .with_context(|| format!("cannot connect to Postgres at {place}: check DATABASE_URL"))?;
    anyhow::ensure!(
        has_session,
        "the pooler at {place} shares sessions between clients, which breaks LISTEN and locks: \
         set pool_mode = session, or connect to Postgres directly"
    );
    let version = connection.server_version_num().unwrap_or(OLDEST_POSTGRES);
    anyhow::ensure!(version >= OLDEST_POSTGRES, "Postgres 14 or later is needed at {place}");
    let encoding: String =
        sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut connection).await?;
    anyhow::ensure!(encoding == "UTF8", "the database is in {encoding}: create one in UTF8");
    Ok(connection)
}

/// A name, an address, or the folder of a socket.
pub fn host_of(options: &PgConnectOptions) -> String {
    let folder = options.get_socket().map(|folder| folder.display().to_string());
    folder.unwrap_or_else(|| options.get_host().to_owned())
}

/// A pooler in transaction mode gives two clients the same backend, or one client different ones.
async fn has_own_session(
    ours: &mut PgConnection,
    options: &PgConnectOptions,
) -> sqlx::Result<bool> {
    let first = backend(ours).await?;
    let mut other = options.connect().await?;
    let others = backend(&mut other).await?;
    let later = [backend(ours).await?, backend(ours).await?];
    other.close().await?;
    Ok(others != first && later == [first; 2])
}

async fn backend(connection: &mut PgConnection) -> sqlx::Result<i32> {
    // Not a prepared statement, which such a pooler would lose.
    connection.fetch_one("SELECT pg_backend_pid()").await?.try_get(0)
}
