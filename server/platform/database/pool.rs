//! A pool of connections that no caller can empty, and that no silent connection can block.

use std::{fmt, sync::Arc, time::Duration};

use async_stream::try_stream;
use futures_util::{TryStreamExt, future::BoxFuture, stream::BoxStream};
use sqlx::{
    Connection as _, Describe, Either, Execute, Executor, PgPool, Postgres, SqlStr,
    postgres::{PgConnectOptions, PgPoolOptions, PgQueryResult, PgRow, PgStatement, PgTypeInfo},
};
use tokio::time::timeout;

use super::{Connection, connection::no_answer, failure::carrying, outages::Outages};
use crate::platform::{
    call,
    error::{Because, ErrorCode},
    limits::Address,
    turns::{Turn, Turns},
};

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(4);
/// A connection in steady use needs no ping to show that it is alive.
const TRUSTED_IDLE_TIME: Duration = Duration::from_millis(200);
const PING_TIMEOUT: Duration = Duration::from_secs(1);
/// Postgres's own time-outs are shorter, so this ends only a wait for a backend that is frozen.
const PATIENCE: Duration = Duration::from_secs(10);
const LONG_PATIENCE: Duration = Duration::from_secs(120);

/// Runs statements as an sqlx pool does. Cheap to clone.
#[derive(Clone)]
pub struct Pool {
    connections: PgPool,
    /// Half of the connections, for each address. `None` while the rate limits are off.
    turns: Option<Arc<Turns<Address>>>,
    pub(super) outages: Arc<Outages>,
    /// How long a statement may take.
    pub(super) patience: Duration,
}

/// What a pool is built from.
pub(super) struct PoolParts {
    pub options: PgConnectOptions,
    pub size: u32,
    /// Statements that each new connection runs.
    pub settings: &'static str,
    pub has_shares: bool,
    pub outages: Arc<Outages>,
}

impl Pool {
    pub(super) fn new(parts: PoolParts) -> Self {
        let PoolParts { options, size, settings, has_shares, outages } = parts;
        let history = outages.clone();
        let connections = PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(move |connection, state| {
                // After a failover, an older connection may lead nowhere or to the old primary.
                let is_current = !history.any_within(state.age);
                Box::pin(async move {
                    if is_current && state.idle_for > TRUSTED_IDLE_TIME {
                        timeout(PING_TIMEOUT, connection.ping()).await.map_err(no_answer)??;
                    }
                    Ok(is_current)
                })
            })
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
            .connect_lazy_with(options);
        let turns = has_shares.then(|| Turns::new(size.div_ceil(2) as usize));
        Self { connections, turns, outages, patience: PATIENCE }
    }

    /// The same pool, for background statements that may go through much of a table.
    pub fn patient(&self) -> Self {
        Self { patience: LONG_PATIENCE, ..self.clone() }
    }

    pub(super) fn connect_options(&self) -> PgConnectOptions {
        self.connections.connect_options().as_ref().clone()
    }

    pub(super) async fn close(&self) {
        self.connections.close().await;
    }

    pub(super) async fn acquire(&self) -> sqlx::Result<Connection> {
        let turn = self.callers_turn().await?;
        let connection = Connection::new(self.connections.acquire().await?, self, turn);
        // The share is checked last, once the rows of the caller's earlier statements are counted.
        call::check_share().map_err(carrying)?;
        Ok(connection)
    }

    async fn callers_turn(&self) -> sqlx::Result<Option<Turn<Address>>> {
        let (Some(turns), Some(address)) = (&self.turns, call::address()) else { return Ok(None) };
        timeout(ACQUIRE_TIMEOUT, turns.take(address)).await.map(Some).map_err(|_| {
            let message = "this address has too many slow requests under way: send fewer at once";
            carrying(ErrorCode::RateLimited.because(message).retry_after(ACQUIRE_TIMEOUT))
        })
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.connections.fmt(f)
    }
}

impl<'p> Executor<'p> for &'p Pool {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E: Execute<'q, Postgres> + 'q>(
        self,
        query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'p: 'e,
    {
        Box::pin(try_stream! {
            let mut connection = self.acquire().await?;
            let mut steps = connection.fetch_many(query);
            while let Some(step) = steps.try_next().await? {
                yield step;
            }
        })
    }

    fn fetch_optional<'e, 'q: 'e, E: Execute<'q, Postgres> + 'q>(
        self,
        query: E,
    ) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'p: 'e,
    {
        Box::pin(async move { self.acquire().await?.fetch_optional(query).await })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [PgTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'p: 'e,
    {
        Box::pin(async move { self.acquire().await?.prepare_with(sql, parameters).await })
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<Describe<Postgres>>>
    where
        'p: 'e,
    {
        Box::pin(async move { self.acquire().await?.describe(sql).await })
    }
}
