//! The pools, the migrations, and whether Postgres is there at all.

use std::time::Duration;

use anyhow::Context;
use sqlx::{
    ConnectOptions, Connection, Executor, PgConnection, PgPool, Row,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::error::{Refusal, Result};

const OLDEST_POSTGRES: u32 = 14_00_00;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(4);

/// A connection in steady use needs no ping to show that it is alive.
const TRUSTED_IDLE_TIME: Duration = Duration::from_millis(200);

/// These queries all have an index. Left to choose while a table is still empty, Postgres would
/// cache a plan that scans it, or that gathers and sorts all matches to return the first few.
/// The time-out frees the locks of a node that vanished.
const MAIN_SETTINGS: &str = "SET jit = off; SET enable_seqscan = off; SET enable_bitmapscan = off; \
     SET idle_in_transaction_session_timeout = '15s'";

/// Planning a search would take longer than running it.
const SEARCH_SETTINGS: &str = "SET jit = off; SET plan_cache_mode = force_generic_plan; \
     SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1; \
     SET statement_timeout = '4s'";

/// How many rows one statement of a clean-up job removes.
pub const SWEEP_BATCH: i64 = 5000;

/// It then rests this many times as long, which still deletes faster than intents can arrive.
const SWEEP_REST: u32 = 4;

pub struct Database {
    pool: PgPool,
    search_pool: PgPool,
    reachable: watch::Sender<bool>,
}

impl Database {
    /// Connects, and brings the schema up to date under a lock that other nodes wait for.
    pub async fn open(options: PgConnectOptions, connections: u32) -> anyhow::Result<Self> {
        let options = as_the_directory(options);
        let mut connection = connect_checked(&options).await?;
        // A node that is restarted in the middle of an upgrade meets tables newer than itself.
        // Migrations only add, so it can run on them.
        let mut migrator = sqlx::migrate!();
        migrator.set_ignore_missing(true);
        migrator.run(&mut connection).await.context("cannot migrate the database")?;
        connection.close().await?;

        Ok(Self {
            pool: pool(options.clone(), connections, MAIN_SETTINGS),
            search_pool: pool(options, connections / 2, SEARCH_SETTINGS),
            reachable: watch::Sender::new(true),
        })
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    /// For the open-ended queries that anyone may ask, so that they cannot crowd out delivery.
    pub fn search_pool(&self) -> &PgPool {
        &self.search_pool
    }

    pub fn is_reachable(&self) -> bool {
        *self.reachable.borrow()
    }

    pub(super) fn set_reachable(&self, reachable: bool) {
        self.reachable.send_replace(reachable);
    }

    /// Runs `work`, but gives up as soon as Postgres is known to be unreachable. A query to a silent
    /// host would otherwise hang for as long as TCP keeps trying.
    pub async fn cancel_on_outage<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        if !self.is_reachable() {
            return Err(Refusal::database_unreachable());
        }
        let outage = async { drop(self.reachable.subscribe().wait_for(|up| !up).await) };
        tokio::select! {
            biased;
            outcome = work => outcome,
            () = outage => Err(Refusal::database_unreachable()),
        }
    }

    pub async fn close(&self) {
        tokio::join!(self.pool.close(), self.search_pool.close());
    }
}

pub fn parse_url(url: &str) -> anyhow::Result<PgConnectOptions> {
    url.parse().context("DATABASE_URL must look like postgres://user:password@host/database")
}

/// How every connection of ours introduces itself.
pub fn as_the_directory(options: PgConnectOptions) -> PgConnectOptions {
    // PgBouncer turns away a client that asks for float digits, and the default is exact anyway.
    options.application_name("beam-directory").extra_float_digits(None).disable_statement_logging()
}

/// Connects, and refuses a Postgres that the directory cannot run on.
pub async fn connect_checked(options: &PgConnectOptions) -> anyhow::Result<PgConnection> {
    let place = format!("{}:{}", options.get_host(), options.get_port());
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

fn pool(options: PgConnectOptions, connections: u32, settings: &'static str) -> PgPool {
    PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .before_acquire(|connection, state| {
            Box::pin(async move {
                if state.idle_for > TRUSTED_IDLE_TIME {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(settings).await.map(drop) })
        })
        .connect_lazy_with(options)
}

/// Runs a `DELETE` that takes a cut-off as `$1` and [`SWEEP_BATCH`] as `$2`, until nothing is
/// left. Small statements keep locks and write bursts short.
pub async fn sweep<T>(pool: &PgPool, delete: &'static str, cutoff: T) -> Result<()>
where
    T: for<'q> sqlx::Encode<'q, sqlx::Postgres> + sqlx::Type<sqlx::Postgres> + Copy,
{
    loop {
        let started = Instant::now();
        let deleted = sqlx::query(delete).bind(cutoff).bind(SWEEP_BATCH).execute(pool).await?;
        if deleted.rows_affected() < SWEEP_BATCH.unsigned_abs() {
            return Ok(());
        }
        sleep(started.elapsed() * SWEEP_REST).await;
    }
}

/// One field of every row, as an array parameter for `unnest`.
pub fn column<'a, R: 'a, T>(
    rows: impl IntoIterator<Item = &'a R>,
    field: impl FnMut(&'a R) -> T,
) -> Vec<T> {
    rows.into_iter().map(field).collect()
}
