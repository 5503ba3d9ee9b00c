//! Loading a backup into an empty database: all of it or none.

mod script;

use std::io::ErrorKind;

use anyhow::{Context, Result, ensure};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::{
    io::{self, AsyncRead, AsyncReadExt, BufReader},
    process::Child,
};

use self::script::Schemas;
use super::{
    programs::{pg_restore, succeeded},
    store::{Location, Store},
};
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
    let contents = Contents::of(&head).await.map_err(nothing_restored)?.context(NOT_A_BACKUP)?;
    let loaded = load(&mut store.connection, &contents, head.as_slice().chain(backup)).await;
    loaded.map_err(nothing_restored)?;
    // An archive carries no statistics, and the first queries would be planned blind.
    store.connection.execute("ANALYZE").await?;
    Ok(())
}

/// What an archive's table of contents says.
struct Contents {
    /// The one that held the directory.
    schema: String,
    /// Only an operator's own tables in that schema can need them.
    extensions: Vec<String>,
}

impl Contents {
    /// `None` if the archive holds no directory.
    async fn of(head: &[u8]) -> Result<Option<Self>> {
        let list = pg_restore()?.arg("--list").spawn().context("cannot run pg_restore")?;
        let list = feed(list, head).await?;
        // Lines read `34; 0 164 TABLE DATA public directory beam` and `2; 3079 163 EXTENSION - citext`.
        let list = String::from_utf8_lossy(&list);
        let after = |kind| list.lines().filter_map(move |line| Some(line.split_once(kind)?.1));
        let schema = after(" TABLE DATA ").find_map(|table| table.split_once(" directory "));
        let extensions = after(" EXTENSION - ").map(str::trim).filter(|&name| name != "pg_trgm");
        let extensions = extensions.map(str::to_owned).collect();
        Ok(schema.map(|(schema, _)| Self { schema: schema.to_owned(), extensions }))
    }

    /// One that this Postgres lacks or keeps from the role is passed over: a table that needs it
    /// will say so.
    async fn create_extensions(&self, connection: &mut PgConnection) -> Result<()> {
        for name in &self.extensions {
            let create =
                format!("CREATE EXTENSION IF NOT EXISTS \"{}\"", name.replace('"', "\"\""));
            let mut attempt = connection.begin().await?;
            match attempt.execute(AssertSqlSafe(create)).await {
                Ok(_) => attempt.commit().await?,
                Err(_) => attempt.rollback().await?,
            }
        }
        Ok(())
    }
}

/// `pg_restore` only turns the archive into SQL. Run here, that can be fitted to this database.
async fn load(
    connection: &mut PgConnection,
    contents: &Contents,
    archive: impl AsyncRead + Unpin,
) -> Result<()> {
    let mut transaction = connection.begin().await?;
    contents.create_extensions(&mut transaction).await?;
    let schemas = Schemas::leaving(&contents.schema, &mut transaction).await?;
    let mut command = pg_restore()?;
    command.args([
        "--no-owner",
        "--no-privileges",
        "--no-comments",
        "--no-tablespaces",
        "--file=-",
    ]);
    let mut child =
        command.arg("--schema").arg(&contents.schema).spawn().context("cannot run pg_restore")?;
    let sql = BufReader::new(child.stdout.take().context("pg_restore has no output")?);

    let (read, ran) =
        tokio::join!(feed(child, archive), script::run(sql, &schemas, &mut transaction));
    // Postgres's refusal also ends `pg_restore`, and a truncated archive also ends the script.
    let ended_whole = ran?;
    read?;
    ensure!(ended_whole, "pg_restore stopped in the middle of a table");
    Ok(transaction.commit().await?)
}

/// `pg_restore` has one exit code for every failure, so only its words tell the cause.
fn nothing_restored(error: anyhow::Error) -> anyhow::Error {
    let complaint = format!("{error:#}");
    let says = |words: &str| complaint.contains(words);
    error.context(if says("end of file") || says("file is too short") {
        "the backup is incomplete, and nothing was restored"
    } else if says("unsupported version") {
        "a newer pg_dump wrote this backup: install that version's client programs, which can \
         restore to an older server too"
    } else {
        "nothing was restored"
    })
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

/// Gives `pg_restore` its input, and returns whatever it printed that nobody else reads.
async fn feed(mut child: Child, mut input: impl AsyncRead + Unpin) -> Result<Vec<u8>> {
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
