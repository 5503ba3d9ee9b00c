//! The pools, the migrations, and whether Postgres is there at all.

mod connection;
mod failure;
pub mod monitor;
mod opening;
mod outages;
mod pool;
mod sweep;
mod url;

use std::{collections::BTreeSet, sync::Arc, time::Instant};

use anyhow::Context;
use parking_lot::Mutex;
use sqlx::{Connection as _, Executor, postgres::PgConnectOptions};

pub use self::{
    connection::Connection,
    opening::{connect_checked, connect_to, host_of},
    pool::Pool,
    sweep::{SWEEP_BATCH, rest_after, sweep},
    url::DatabaseUrl,
};
use self::{opening::as_the_directory, outages::Outages, pool::PoolParts};
use super::{
    config::Config,
    error::{Refusal, Result},
};

/// These queries all have an index. Left to choose while a table is still empty, Postgres would
/// cache a plan that scans it, or that gathers and sorts all matches to return the first few.
/// The time-outs refuse what waits behind a lock, and free the locks of a node that vanished.
/// A session that noticed its node's death could end between a commit and its notices.
const MAIN_SETTINGS: &str = "SET jit = off; SET enable_seqscan = off; SET enable_bitmapscan = off; \
    SET lock_timeout = '4s'; SET idle_in_transaction_session_timeout = '8s'; \
    SET client_connection_check_interval = 0";
/// Planning a search would take longer than running it.
const SEARCH_SETTINGS: &str = "SET jit = off; SET plan_cache_mode = force_generic_plan; \
     SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1; \
     SET statement_timeout = '4s'";

/// The first migration names a part of `pg_trgm`, which hosted services keep in a schema of its own.
const FIND_TRIGRAMS: &str = "SELECT set_config('search_path', concat_ws(', ', \
    nullif(current_setting('search_path'), ''), extnamespace::regnamespace), false) \
    FROM pg_extension WHERE extname = 'pg_trgm' AND current_schema() IS NOT NULL";

pub struct Database {
    pool: Pool,
    search_pool: Pool,
    outages: Arc<Outages>,
    /// The batchers whose statements do not get through, although Postgres answers.
    stuck: Mutex<BTreeSet<&'static str>>,
    joined_at: Mutex<Instant>,
    pings: monitor::Pings,
}

impl Database {
    /// Connects, and brings the schema up to date under a lock that other nodes wait for.
    pub async fn open(options: PgConnectOptions, config: &Config) -> anyhow::Result<Self> {
        let options = as_the_directory(options);
        let mut connection = connect_checked(&options).await?;
        connection.execute(FIND_TRIGRAMS).await?;
        // A node that is restarted in the middle of an upgrade meets tables newer than itself.
        // Migrations remove no table or column, so it can run on them.
        let mut migrator = sqlx::migrate!();
        migrator.set_ignore_missing(true);
        migrator.run(&mut connection).await.context("cannot migrate the database")?;
        connection.close().await?;

        failure::start_counting();
        let outages = Arc::<Outages>::default();
        let pool = |size, settings| {
            let (options, outages) = (options.clone(), outages.clone());
            Pool::new(PoolParts {
                options,
                size,
                settings,
                has_shares: config.rate_limits,
                outages,
            })
        };
        Ok(Self {
            pool: pool(config.database_connections, MAIN_SETTINGS),
            search_pool: pool(config.database_connections / 2, SEARCH_SETTINGS),
            outages,
            stuck: Mutex::default(),
            joined_at: Mutex::new(Instant::now()),
            pings: Default::default(),
        })
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// For the open-ended queries that anyone may ask, so that they cannot crowd out delivery.
    pub fn search_pool(&self) -> &Pool {
        &self.search_pool
    }

    pub(super) async fn begin(&self) -> Result<Connection> {
        Ok(self.pool.acquire().await?.begin().await?)
    }

    pub fn is_reachable(&self) -> bool {
        !self.outages.is_on()
    }

    /// When this node started on the database, or last got it back.
    pub fn joined_at(&self) -> Instant {
        *self.joined_at.lock()
    }

    /// Refuses while Postgres is away, or does not take the statements that delivery needs.
    pub fn check_working(&self) -> Result<()> {
        if !self.is_reachable() {
            return Err(Refusal::database_unreachable());
        }
        let stuck = "the directory's database does not take its writes: the node's log says why";
        self.stuck.lock().is_empty().then_some(()).ok_or_else(|| Refusal::unavailable(stuck))
    }

    pub(super) fn set_stuck(&self, batcher: &'static str, is_stuck: bool) {
        if is_stuck {
            tracing::error!(batcher, "statements do not get through; this node is not ready");
            self.stuck.lock().insert(batcher);
        } else {
            tracing::info!(batcher, "statements are no longer stuck");
            self.stuck.lock().remove(batcher);
        }
    }

    /// Runs `work`, but gives up as soon as Postgres is known to be unreachable. A query to a silent
    /// host would otherwise wait for its deadline.
    pub async fn cancel_on_outage<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let started = Instant::now();
        if !self.is_reachable() {
            return Err(Refusal::database_unreachable());
        }
        tokio::select! {
            biased;
            outcome = work => outcome,
            () = self.outages.began_after(started) => Err(Refusal::database_unreachable()),
        }
    }

    pub async fn close(&self) {
        tokio::join!(self.pool.close(), self.search_pool.close());
    }
}

/// One field of every row, as an array parameter for `unnest`.
pub fn column<'a, R: 'a, T>(
    rows: impl IntoIterator<Item = &'a R>,
    field: impl FnMut(&'a R) -> T,
) -> Vec<T> {
    rows.into_iter().map(field).collect()
}
