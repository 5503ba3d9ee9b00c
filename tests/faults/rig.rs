//! The real processes, and the ways to break them.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use parking_lot::Mutex;
use rand::seq::IteratorRandom;
use sqlx::{Connection, PgConnection};
use tokio::time::sleep;

use crate::support::{Database, Nats, Process, Proxy, eventually};

/// Where the nodes that are running listen, as a balancer would know it.
#[derive(Clone, Default)]
pub struct Addresses(Arc<Mutex<Vec<SocketAddr>>>);

impl Addresses {
    pub async fn any(&self) -> SocketAddr {
        loop {
            if let Some(address) = self.0.lock().iter().choose(&mut rand::rng()) {
                return *address;
            }
            sleep(Duration::from_millis(20)).await;
        }
    }
}

struct Node {
    process: Process,
    flags: Vec<String>,
    to_postgres: Proxy,
}

pub struct Rig {
    nodes: Vec<Node>,
    nats: Option<Nats>,
    pub addresses: Addresses,
    pub database: Database,
}

impl Rig {
    pub async fn start(nodes: usize) -> Self {
        let nats = if nodes > 1 { Some(Nats::start().await) } else { None };
        let database = Database::create_private().await;
        let mut rig = Self { nodes: Vec::new(), nats, addresses: Addresses::default(), database };
        for _ in 0..nodes {
            let (to_postgres, url) = Proxy::before_postgres(&rig.database.url).await;
            let mut flags = vec![format!("--database-url={url}")];
            flags.extend(
                ["--rate-limits=off", "--intent-timeout=2", "--shutdown-grace=1"].map(String::from),
            );
            flags.extend(rig.nats.as_ref().map(Nats::flag));
            let process = rig.launch(&flags).await;
            rig.nodes.push(Node { process, flags, to_postgres });
        }
        rig
    }

    pub fn node(&self, index: usize) -> &Process {
        &self.nodes[index].process
    }

    pub async fn kill_node(&mut self, index: usize, lasts: Duration) {
        let process = &mut self.nodes[index].process;
        process.signal(Signal::SIGKILL);
        self.addresses.0.lock().retain(|address| *address != process.address);
        process.exited().await;
        sleep(lasts).await;
        self.nodes[index].process = self.launch(&self.nodes[index].flags).await;
    }

    /// SIGQUIT is Postgres's immediate mode: no checkpoint, and a recovery at the next start.
    pub async fn crash_postgres(&self) {
        const POSTMASTER: &str =
            r"SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int8";
        let before = self.database.number(POSTMASTER).await;
        kill(Pid::from_raw(before as i32), Signal::SIGQUIT).unwrap();
        eventually("another Postgres is up", async || {
            let Ok(mut connection) = PgConnection::connect(self.database.url.as_str()).await else {
                return false;
            };
            sqlx::query_scalar(POSTMASTER)
                .fetch_one(&mut connection)
                .await
                .is_ok_and(|now: i64| now != before)
        })
        .await;
    }

    pub async fn cut_postgres(&self, index: usize, silently: bool, lasts: Duration) {
        let proxy = &self.nodes[index].to_postgres;
        if silently {
            proxy.freeze()
        } else {
            proxy.cut()
        }
        sleep(lasts).await;
        proxy.restore();
    }

    pub async fn kill_nats(&mut self, lasts: Duration) {
        let nats = self.nats.as_mut().unwrap();
        nats.kill().await;
        sleep(lasts).await;
        nats.restart().await;
    }

    async fn launch(&self, flags: &[String]) -> Process {
        let process = Process::serve(&flags.iter().map(String::as_str).collect::<Vec<_>>()).await;
        self.addresses.0.lock().push(process.address);
        process
    }
}
