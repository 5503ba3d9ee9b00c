//! The daemon: it keeps this machine's activities and answers on a loopback port.

pub(crate) mod board;
mod journal;
pub(crate) mod log;
mod record;
mod routes;
mod service;
mod tenancy;

use std::{
    convert, io,
    net::{self, Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use beam_client::Client;
pub use log::LogLevel;
pub use record::MAX_TTL;
use tokio::{net::TcpListener, task::JoinHandle, time::timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::{service::Service, tenancy::Tenancy};
use crate::{home::Home, wire::DEFAULT_PORT};

/// How long a stop waits for answers that are under way.
const STOP_PATIENCE: Duration = Duration::from_secs(2);

/// How a daemon runs.
pub struct Config {
    /// Where it keeps its files.
    pub home: Home,
    /// The port on 127.0.0.1. With 0, the system picks one.
    pub port: u16,
    /// How long an activity lasts if its report does not say.
    pub default_ttl: Duration,
    /// The least severe level that is logged.
    pub log_level: LogLevel,
    /// The agent through whose directory it shares with the agent's org. Without one, nothing
    /// leaves the machine.
    pub share_as: Option<Client>,
}

impl Config {
    /// How long an activity lasts unless something says otherwise.
    pub const DEFAULT_TTL: Duration = Duration::from_secs(15 * 60);

    /// The defaults.
    pub fn new(home: Home) -> Self {
        let (port, default_ttl) = (DEFAULT_PORT, Self::DEFAULT_TTL);
        Self { home, port, default_ttl, log_level: LogLevel::Info, share_as: None }
    }
}

/// Why a daemon did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// Usually another daemon has the port.
    #[error("cannot listen on 127.0.0.1:{0}: is a daemon running? BEACON_PORT names another port")]
    Port(u16, #[source] io::Error),
    /// Two daemons would overwrite each other's journal.
    #[error("a daemon on another port uses {0}: stop it, or give this one its own BEACON_HOME")]
    HomeTaken(PathBuf),
    /// The home cannot be read or written.
    #[error("cannot use {0}: BEACON_HOME names another directory")]
    Home(PathBuf, #[source] io::Error),
}

/// What a client has asked of the daemon's process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// `POST /shutdown`.
    Shutdown,
    /// `POST /restart`.
    Restart,
}

/// Holds a port on 127.0.0.1 for a daemon that is yet to start. Its callers wait meanwhile.
pub async fn open_port(port: u16) -> Result<net::TcpListener, StartError> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    listener.and_then(TcpListener::into_std).map_err(|error| StartError::Port(port, error))
}

/// A running daemon. Dropping it stops it abruptly; [`stop`](Self::stop) is the gentle way.
pub struct Daemon {
    address: SocketAddr,
    /// A second handle on the listener, which can outlast the server.
    port: net::TcpListener,
    service: Arc<Service>,
    tenancy: Tenancy,
    server: JoinHandle<io::Result<()>>,
    sharing: Option<JoinHandle<()>>,
    stop_sharing: DropGuard,
    stop_serving: DropGuard,
}

impl Daemon {
    /// Restores the activities, and returns once requests are being served.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        // The port first: a second daemon must leave the first one's files alone.
        Self::take_over(open_port(config.port).await?, config).await
    }

    /// The same, on a port from [`open_port`] or [`hand_over`](Self::hand_over).
    pub async fn take_over(port: net::TcpListener, config: Config) -> Result<Self, StartError> {
        let no_port = |error| StartError::Port(config.port, error);
        let address = port.local_addr().map_err(no_port)?;
        let listener = port.try_clone().and_then(TcpListener::from_std).map_err(no_port)?;
        let tenancy = Tenancy::take(&config.home)?;
        let home = config.home.path().to_owned();
        let service = Service::open(config).await.map_err(|error| StartError::Home(home, error))?;

        let (serving, stop_sharing) = (service.stopping.clone(), CancellationToken::new());
        let sharing = service.sharing.as_ref().map(|sharing| sharing.start(stop_sharing.clone()));
        tokio::spawn(serving.clone().run_until_cancelled_owned(service.clone().expire()));
        let server = axum::serve(listener, routes::router(service.clone()))
            .with_graceful_shutdown(serving.clone().cancelled_owned());
        service.log.info(format_args!("listening on http://{address}"));
        Ok(Self {
            address,
            port,
            service,
            tenancy,
            server: tokio::spawn(server.into_future()),
            sharing,
            stop_sharing: stop_sharing.drop_guard(),
            stop_serving: serving.drop_guard(),
        })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Resolves once a client has asked it to end. It serves until [`stop`](Self::stop).
    pub async fn asked_to_end(&self) -> Ending {
        let mut ending = self.service.ending.subscribe();
        let asked = ending.wait_for(Option::is_some).await;
        asked.ok().and_then(|ending| *ending).unwrap_or(Ending::Shutdown)
    }

    /// Activities and leases stay in force, for the next daemon to take up.
    pub async fn stop(self) {
        self.end(drop).await;
    }

    /// Stops, and keeps the port for a successor. Callers wait for that one meanwhile, and so none
    /// of them starts a daemon of its own.
    pub async fn hand_over(self) -> net::TcpListener {
        self.end(convert::identity).await
    }

    async fn end<T>(self, dispose_of: impl FnOnce(net::TcpListener) -> T) -> T {
        drop(self.stop_sharing);
        if let Some(sharing) = self.sharing {
            let _ = sharing.await;
        }
        self.service.log.info(format_args!("stopped"));
        // The home before the port, so that a successor that finds the port free can start.
        drop(self.tenancy);
        let port = dispose_of(self.port);
        drop(self.stop_serving);
        let _ = timeout(STOP_PATIENCE, self.server).await;
        port
    }
}
