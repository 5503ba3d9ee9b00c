//! Loading a backup into an empty database: all of it or none.

use std::{io::ErrorKind, process::Stdio};

use anyhow::{Context, Result, ensure};
use sqlx::Executor;
use tokio::{
    io::{self, AsyncRead, AsyncReadExt},
    process::Command,
};

use super::store::{Location, Store, succeeded};
use crate::platform::database::monitor::NODE_LOCK;

const ARCHIVE_MAGIC: &[u8] = b"PGDMP";
const NOT_A_BACKUP: &str = "this is not a file that `beam-directory backup` wrote";

/// An archive begins with its table of contents, which is some tens of kilobytes.
const HEAD_BYTES: u64 = 4 << 20;

/// Loads `backup`, which is read once and so may be a pipe. Refuses a database that a server is
/// using, or that has any table.
pub async fn restore(location: &Location, mut backup: impl AsyncRead + Unpin) -> Result<()> {
    let mut head = Vec::new();
    let read = (&mut backup).take(HEAD_BYTES).read_to_end(&mut head).await;
    read.context("cannot read the backup")?;
    ensure!(head.starts_with(ARCHIVE_MAGIC), NOT_A_BACKUP);

    let mut store = Store::claim(location).await?;
    check_vacant(&mut store).await?;
    let mut list = store.program("pg_restore")?;
    let contents = feed(list.arg("--list").stdout(Stdio::piped()), head.as_slice()).await;
    let contents = contents.map_err(nothing_restored)?;
    ensure!(String::from_utf8_lossy(&contents).lines().any(is_the_directorys_key), NOT_A_BACKUP);

    let mut load = store.client("pg_restore")?;
    let loaded = feed(load.arg("--single-transaction"), head.as_slice().chain(backup)).await;
    loaded.map_err(nothing_restored)?;
    // An archive carries no statistics, and the first queries would be planned blind.
    store.connection.execute("ANALYZE").await?;
    Ok(())
}

/// `pg_restore` has one exit code for every failure, so only its words tell of a truncated file.
fn nothing_restored(error: anyhow::Error) -> anyhow::Error {
    let complaint = format!("{error:#}");
    if ["end of file", "file is too short"].iter().any(|words| complaint.contains(words)) {
        return error.context("the backup is incomplete, and nothing was restored");
    }
    error.context("nothing was restored")
}

/// Keeps the nodes' lock, so that none can start serving before the restore has ended.
async fn check_vacant(store: &mut Store) -> Result<()> {
    let (is_unused, has_tables): (bool, bool) = sqlx::query_as(
        "SELECT pg_try_advisory_lock($1),
                EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema())",
    )
    .bind(NODE_LOCK)
    .fetch_one(&mut store.connection)
    .await?;
    ensure!(is_unused, "a server is running on this database: stop every node first");
    ensure!(
        !has_tables,
        "the database is not empty, and a restore overwrites nothing: give it a new --data-dir or \
         a new database"
    );
    Ok(())
}

/// A line of the contents reads `3456; 0 16467 TABLE DATA public directory beam`.
fn is_the_directorys_key(entry: &str) -> bool {
    let table = entry.split_once(" TABLE DATA ").and_then(|(_, name)| name.split(' ').nth(1));
    table == Some("directory")
}

/// Runs `pg_restore` on `input`, and returns what it printed.
async fn feed(pg_restore: &mut Command, mut input: impl AsyncRead + Unpin) -> Result<Vec<u8>> {
    let mut child = pg_restore.stdin(Stdio::piped()).spawn().context("cannot run pg_restore")?;
    let mut pipe = child.stdin.take().context("pg_restore has no input")?;
    let write = async move {
        match io::copy(&mut input, &mut pipe).await {
            // It has read all that it needs, or its exit status will say why not.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            copied => copied.map(drop),
        }
    };
    let ((), output) =
        tokio::try_join!(write, child.wait_with_output()).context("cannot read the backup")?;
    succeeded("pg_restore", output)
}
