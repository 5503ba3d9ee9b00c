//! The one connection that a node keeps to itself. It hears other nodes' changes, notices an
//! outage, and holds the lock that keeps two unconnected nodes off one database.

use std::{iter, time::Duration};

use anyhow::{Context, bail};
use chrono::{DateTime, Utc};
use sqlx::{
    Executor,
    postgres::{PgListener, PgNotification, PgPoolOptions},
};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, sleep_until, timeout},
};

use super::connection::no_answer;
use crate::platform::{
    Platform,
    changes::{self, CHANNELS, Change},
    config::Secret,
    error::Result,
};

/// An arbitrary number that names our advisory lock: "beam" in ASCII.
pub const NODE_LOCK: i64 = 0x6265_616d;

/// Together these bound how long an outage goes unnoticed.
const PING_INTERVAL: Duration = Duration::from_secs(1);
const PING_TIMEOUT: Duration = Duration::from_millis(3500);

const RETRY_INTERVAL: Duration = Duration::from_millis(200);

/// How long a starting node waits for each answer of Postgres.
const START_PATIENCE: Duration = Duration::from_secs(30);

/// How long a starting node waits for Postgres to notice that its predecessor is dead.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

/// One session of Postgres. Its process ID alone could be another's by now.
#[derive(Clone, Copy, sqlx::FromRow)]
struct Backend {
    pid: i32,
    backend_start: DateTime<Utc>,
}

/// Postgres sends a session its notifications before it answers a ping.
#[derive(Default)]
pub(super) struct Pings {
    wanted: Notify,
    /// When the latest one that has been answered was sent.
    answered: watch::Sender<Option<Instant>>,
}

/// Resolves once this node has heard of every change whose commit another had finished before the
/// call. Callers share one ping. It does not resolve during an outage.
pub async fn hear_other_nodes(platform: &Platform) {
    if Secret::reveal(&platform.config.nats_url).is_some() {
        let (pings, now) = (&platform.db.pings, Some(Instant::now()));
        pings.wanted.notify_one();
        let _ = pings.answered.subscribe().wait_for(|sent_at| *sent_at >= now).await;
    }
}

/// Takes this node's place at the database, then watches it until the server stops.
pub async fn start(platform: &Platform) -> anyhow::Result<()> {
    let give_up_at = Instant::now() + LOCK_PATIENCE;
    let (mut listener, mut backend) = loop {
        match join(platform, None, START_PATIENCE).await.context("cannot listen to the database")? {
            Some(joined) => break joined,
            None if Instant::now() < give_up_at => sleep(RETRY_INTERVAL).await,
            None => bail!(
                "another node is using this database, and without NATS the two would split the \
                 directory: set NATS_URL on every node, or stop the other one"
            ),
        }
    };
    *platform.db.joined_at.lock() = platform.clock.instant();
    changes::start_repeating(platform);
    let platform = platform.clone();
    platform.clone().tasks.spawn_until_stopped(async move {
        loop {
            let error = listen(&platform, listener).await;
            tracing::error!(%error, "lost the database; refusing requests until it is back");
            platform.db.outages.begin();
            (listener, backend) = rejoin(&platform, backend).await;
            *platform.db.joined_at.lock() = platform.clock.instant();
            // The first drops the caches before any request is served from them. The second is
            // for sockets, which cannot check their proofs until the outage has ended.
            platform.changes.announce(&Change::Everything);
            platform.db.outages.end();
            platform.changes.announce(&Change::Everything);
            tracing::info!("the database is back");
        }
    });
    Ok(())
}

/// How many nodes hold the lock, this one included.
pub async fn count_nodes(platform: &Platform) -> Result<usize> {
    let select = sqlx::query_scalar(
        "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid::int8 = $1 AND granted
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
    );
    let nodes: i64 = select.bind(NODE_LOCK).fetch_one(platform.db.pool()).await?;
    Ok(nodes.unsigned_abs() as usize)
}

/// `None` when another session's lock is in the way. The `patience` is for each step: with one
/// limit on them all, a node that is busy refusing requests would start over again and again.
async fn join(
    platform: &Platform,
    former: Option<Backend>,
    patience: Duration,
) -> sqlx::Result<Option<(PgListener, Backend)>> {
    // The connection closes with this pool, which dies with the listener, and frees the lock.
    let options = platform.db.pool().connect_options();
    let pool = PgPoolOptions::new().max_connections(1).max_lifetime(None).idle_timeout(None);
    let pool = pool.connect_lazy_with(options);
    let mut listener = within(patience, PgListener::connect_with(&pool)).await?;
    listener.eager_reconnect(false);
    // Should this node vanish without a word, Postgres ends the session and frees the lock.
    within(patience, listener.execute("SET idle_session_timeout = '15s'")).await?;
    let lock = match Secret::reveal(&platform.config.nats_url) {
        Some(_) => "SELECT pg_try_advisory_lock_shared($1)",
        None => "SELECT pg_try_advisory_lock($1)",
    };
    let lock = sqlx::query_scalar::<_, bool>(lock).bind(NODE_LOCK);
    if !within(patience, lock.fetch_one(&mut listener)).await? {
        if let Some(former) = former {
            within(patience, end_if_locking(&mut listener, former)).await?;
        }
        return Ok(None);
    }
    within(patience, listener.listen_all(CHANNELS)).await?;
    let own = "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()";
    let backend = within(patience, sqlx::query_as(own).fetch_one(&mut listener)).await?;
    Ok(Some((listener, backend)))
}

async fn within<T>(
    patience: Duration,
    step: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    timeout(patience, step).await.map_err(no_answer)?
}

/// When the network falls silent, Postgres does not learn that this node has left its session.
async fn end_if_locking(listener: &mut PgListener, former: Backend) -> sqlx::Result<()> {
    let end = sqlx::query(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_locks USING (pid)
         WHERE pid = $1 AND backend_start = $2 AND locktype = 'advisory' AND objid::int8 = $3",
    );
    let end = end.bind(former.pid).bind(former.backend_start).bind(NODE_LOCK);
    end.execute(listener).await.map(drop)
}

async fn rejoin(platform: &Platform, former: Backend) -> (PgListener, Backend) {
    loop {
        // Shorter than the pool's own patience, whose back-off would delay the recovery.
        if let Ok(Some(joined)) = join(platform, Some(former), PING_TIMEOUT).await {
            return joined;
        }
        sleep(RETRY_INTERVAL).await;
    }
}

/// Passes notifications on until the connection fails.
async fn listen(platform: &Platform, mut listener: PgListener) -> anyhow::Error {
    let announce =
        |notice: PgNotification| platform.changes.hear(notice.channel(), notice.payload());
    let (pings, mut ping_at) = (&platform.db.pings, Instant::now() + PING_INTERVAL);
    loop {
        tokio::select! {
            heard = listener.try_recv() => match heard {
                Ok(Some(notice)) => {
                    announce(notice);
                    continue;
                }
                Ok(None) => return anyhow::anyhow!("the connection closed"),
                Err(error) => return error.into(),
            },
            () = sleep_until(ping_at) => {}
            () = pings.wanted.notified() => {}
        }
        let sent_at = Instant::now();
        match timeout(PING_TIMEOUT, listener.execute("")).await {
            Ok(Ok(_)) => iter::from_fn(|| listener.next_buffered()).for_each(announce),
            Ok(Err(error)) => return error.into(),
            Err(_) => return anyhow::anyhow!("it does not answer"),
        }
        pings.answered.send_replace(Some(sent_at));
        ping_at = Instant::now() + PING_INTERVAL;
    }
}
