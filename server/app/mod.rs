//! Where the features are put together, started and stopped.

mod openapi;
mod refusals;
mod router;
mod services;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Context;
pub use openapi::openapi;
use sqlx::{Connection, postgres::PgConnectOptions};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::DropGuard;

use self::services::Services;
use crate::{
    platform::{
        PlatformParts,
        clock::Clock,
        config::{Config, Secret},
        database::{Database, DatabaseUrl, connect_to, monitor},
        directory_key::DirectoryKey,
        http,
        limits::Limits,
        memory::Memory,
        postgres::PrivatePostgres,
        tasks::Tasks,
        telemetry,
    },
    wings::social,
};

/// How long each stage of a shutdown after the drain may take.
const STAGE_PATIENCE: Duration = Duration::from_secs(3);

/// A running directory. Dropping it stops it abruptly; [`stop`](Self::stop) is the gentle way.
pub struct Server {
    address: SocketAddr,
    beacon_udp_address: Option<SocketAddr>,
    services: Services,
    _stop_on_drop: [DropGuard; 2],
    postgres: Option<PrivatePostgres>,
}

impl Server {
    /// Opens and migrates the database, and returns once requests are being served.
    pub async fn start(config: Config) -> anyhow::Result<Self> {
        Self::start_with_clock(config, Clock::default()).await
    }

    /// Like [`start`](Self::start), on a clock that the caller can move.
    pub async fn start_with_clock(config: Config, clock: Clock) -> anyhow::Result<Self> {
        config.check()?;
        config.quoted_settings().for_each(|warning| tracing::warn!("{warning}"));
        crate::platform::tls::install_provider();
        telemetry::install();
        let listener = http::bind(config.listen).with_context(|| {
            format!("cannot listen on {}: choose another --listen", config.listen)
        })?;
        let (options, postgres) = find_database(&config).await?;
        let db = Database::open(options, &config).await?;
        let tasks = Tasks::default();
        let stop_on_drop = [&tasks.closing, &tasks.stopped].map(|stage| stage.clone().drop_guard());
        let platform = Arc::new(PlatformParts {
            key: DirectoryKey::load_or_create(db.pool()).await?,
            limits: Limits::new(config.rate_limits, &clock),
            memory: Memory::new(&config),
            changes: Default::default(),
            config,
            clock,
            db,
            tasks,
        });
        monitor::start(&platform).await?;
        let services = Services::start(&platform).await?;

        let beacon_udp_address = match platform.config.beacon_udp {
            Some(udp) => {
                Some(social::udp::listen(&services.social.inbox, udp).await.with_context(|| {
                    format!("cannot listen on UDP {udp}: choose another --beacon-udp")
                })?)
            }
            None => None,
        };
        let address = listener.local_addr()?;
        let listener = TcpListener::from_std(listener)?;
        let serving = http::serve(platform.clone(), listener, router::router(&services));
        // Among the connections, so that the port is free once a shutdown has waited for those.
        platform.tasks.connections.spawn(platform.tasks.essential(serving));
        tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), "listening");
        Ok(Self { address, beacon_udp_address, services, _stop_on_drop: stop_on_drop, postgres })
    }

    /// The address that it listens on, with the real port if the configured one was 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The same for Beacon envelopes by UDP, if it takes them.
    pub fn beacon_udp_address(&self) -> Option<SocketAddr> {
        self.beacon_udp_address
    }

    /// Resolves if a fault of its own leaves the server unable to work. It is then no longer
    /// ready, and should be stopped and started again.
    pub async fn failed(&self) {
        self.services.platform.tasks.failed.cancelled().await;
    }

    /// Finishes what is in flight, closes the sockets, and writes what was only in memory.
    pub async fn stop(self) {
        let platform = &self.services.platform;
        let tasks = &platform.tasks;
        tracing::info!("shutting down");
        // Each stage is given up after its time, so that nothing can hold the process hostage.
        tasks.draining.cancel();
        let _ = timeout(platform.config.shutdown_grace, self.services.broker.drained()).await;
        tasks.abandoning.cancel();
        let _ = timeout(STAGE_PATIENCE, self.services.broker.drained()).await;
        tasks.closing.cancel();
        tasks.connections.close();
        let _ = timeout(STAGE_PATIENCE, tasks.connections.wait()).await;
        if !matches!(timeout(STAGE_PATIENCE, self.services.flush()).await, Ok(Ok(()))) {
            tracing::warn!("the last seconds of heartbeats and counts could not be written");
        }
        tasks.stopped.cancel();
        let _ = timeout(STAGE_PATIENCE, platform.db.close()).await;
        if let Some(postgres) = self.postgres {
            postgres.stop().await;
        }
        tracing::info!("stopped");
    }
}

/// The configured Postgres, or else the private one, started.
async fn find_database(
    config: &Config,
) -> anyhow::Result<(PgConnectOptions, Option<PrivatePostgres>)> {
    if let Some(url) = Secret::reveal(&config.database_url) {
        let (connection, options) = connect_to(&DatabaseUrl::parse(url)?).await?;
        connection.close().await?;
        return Ok((options, None));
    }
    let postgres = PrivatePostgres::start(&config.data_dir).await?;
    Ok((postgres.connect_options(), Some(postgres)))
}
