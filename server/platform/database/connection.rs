//! A connection borrowed from a [`Pool`]. Every wait on it has a deadline, its return included,
//! and the rows that it fetches count towards the caller's memory.

use std::{
    fmt, io,
    time::{Duration, Instant},
};

use async_stream::try_stream;
use futures_util::{TryStreamExt, future::BoxFuture, stream::BoxStream};
use sqlx::{
    Connection as _, Describe, Either, Execute, Executor, PgConnection, Postgres, Row, SqlStr,
    pool::PoolConnection,
    postgres::{PgQueryResult, PgRow, PgStatement, PgTypeInfo},
};
use tokio::{
    runtime::Handle,
    time::{self, error::Elapsed, timeout, timeout_at},
};

use super::Pool;
use crate::platform::{call, limits::Address, turns::Turn};

/// Longer than Postgres lets an abandoned search or a wait for a lock go on.
const RETURN_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    InTransaction,
    /// It has not answered, so nobody else may use it.
    Unknown,
}

pub struct Connection {
    /// `None` only while it is dropped.
    pooled: Option<PoolConnection<Postgres>>,
    state: State,
    pool: Pool,
    borrowed_at: Instant,
    turn: Option<Turn<Address>>,
}

impl Connection {
    pub(super) fn new(
        pooled: PoolConnection<Postgres>,
        pool: &Pool,
        turn: Option<Turn<Address>>,
    ) -> Self {
        let (pool, borrowed_at) = (pool.clone(), Instant::now());
        Self { pooled: Some(pooled), state: State::Idle, pool, borrowed_at, turn }
    }

    /// The transaction is rolled back unless it is [committed](Self::commit).
    pub(super) async fn begin(mut self) -> sqlx::Result<Self> {
        self.state = State::InTransaction;
        self.execute("BEGIN").await?;
        Ok(self)
    }

    pub(in crate::platform) async fn commit(self) -> sqlx::Result<()> {
        self.commit_by("COMMIT").await
    }

    /// The `statements` start with `COMMIT`, and are sent as one message.
    pub(in crate::platform) async fn commit_by(
        mut self,
        statements: &'static str,
    ) -> sqlx::Result<()> {
        self.state = State::Unknown;
        self.execute(statements).await?;
        self.state = State::Idle;
        Ok(())
    }

    /// Starts the time that one statement may take.
    fn timed(&mut self) -> (&mut PgConnection, Deadline<'_>) {
        let pooled = self.pooled.as_mut().expect("it is there until the drop");
        (pooled, Deadline { at: time::Instant::now() + self.pool.patience, state: &mut self.state })
    }
}

struct Deadline<'a> {
    at: time::Instant,
    state: &'a mut State,
}

impl Deadline<'_> {
    async fn meet<T>(&mut self, step: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
        let outcome = timeout_at(self.at, step).await;
        outcome.inspect_err(|_| *self.state = State::Unknown).map_err(no_answer)?
    }
}

pub(super) fn no_answer(_: Elapsed) -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, "Postgres did not answer in time").into()
}

/// Twice its size: once as it came, and once decoded.
fn count_row(row: &PgRow) {
    let size = |column| Some(row.try_get_raw(column).ok()?.as_bytes().ok()?.len());
    call::count(|| 2 * (0..row.len()).filter_map(size).sum::<usize>());
}

impl Drop for Connection {
    /// sqlx would return it by itself, after a ping with no time-out. On a silent connection that
    /// keeps a place in the pool for as long as TCP keeps trying.
    fn drop(&mut self) {
        let Some(mut pooled) = self.pooled.take() else { return };
        let (state, turn) = (self.state, self.turn.take());
        let is_sound =
            state != State::Unknown && !self.pool.outages.any_within(self.borrowed_at.elapsed());
        let Some(runtime) = Handle::try_current().ok().filter(|_| is_sound) else {
            return drop(pooled.detach());
        };
        runtime.spawn(async move {
            // An abandoned statement still occupies the connection, and so keeps its turn.
            let _turn = turn;
            if state == State::InTransaction
                && !matches!(timeout(RETURN_TIMEOUT, pooled.execute("ROLLBACK")).await, Ok(Ok(_)))
            {
                return drop(pooled.detach());
            }
            pooled.shrink_buffers();
            // Given up, this closes the connection and frees its place.
            let _ = timeout(RETURN_TIMEOUT, pooled.return_to_pool()).await;
        });
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("state", &self.state).finish_non_exhaustive()
    }
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E: Execute<'q, Postgres> + 'q>(
        self,
        query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'c: 'e,
    {
        let (connection, mut deadline) = self.timed();
        let mut steps = connection.fetch_many(query);
        Box::pin(try_stream! {
            while let Some(step) = deadline.meet(steps.try_next()).await? {
                step.as_ref().right().into_iter().for_each(count_row);
                yield step;
            }
        })
    }

    fn fetch_optional<'e, 'q: 'e, E: Execute<'q, Postgres> + 'q>(
        self,
        query: E,
    ) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'c: 'e,
    {
        let (connection, mut deadline) = self.timed();
        Box::pin(async move {
            Ok(deadline.meet(connection.fetch_optional(query)).await?.inspect(count_row))
        })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [PgTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'c: 'e,
    {
        let (connection, mut deadline) = self.timed();
        Box::pin(async move { deadline.meet(connection.prepare_with(sql, parameters)).await })
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<Describe<Postgres>>>
    where
        'c: 'e,
    {
        let (connection, mut deadline) = self.timed();
        Box::pin(async move { deadline.meet(connection.describe(sql)).await })
    }
}
