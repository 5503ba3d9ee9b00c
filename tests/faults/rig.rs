//! The real processes of one directory, and the ways to break them.

use std::{net::SocketAddr, sync::Arc, thread, time::Duration};

use beam_protocol::{Address, AgentName};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use parking_lot::Mutex;
use rand::seq::IteratorRandom;
use reqwest::Method;
use sqlx::{Connection, Executor, PgConnection};
use tokio::time::sleep;

use super::org::Org;
use crate::support::{
    Agent, BEHIND_PROXY, Caller, Database, Dns, Intent, Nats, Process, Proxy, SteppedClock,
    eventually,
};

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

    /// Posts to one node after another, until the reply has one of `statuses`, and returns that.
    pub async fn post_until(
        &self,
        statuses: &[u16],
        caller: &Caller,
        path: &str,
        body: &str,
    ) -> u16 {
        let mut caller = caller.clone();
        loop {
            caller.address = self.any().await;
            let reply = caller.request(Method::POST, path).body(body.to_owned()).send().await;
            match reply.map(|reply| reply.status().as_u16()) {
                Ok(status) if statuses.contains(&status) => return status,
                // A node whose clock is ahead refuses a frame as stale.
                Ok(400 | 429 | 503) | Err(_) => sleep(Duration::from_millis(100)).await,
                Ok(status) => panic!("{path} was answered with {status}"),
            }
        }
    }
}

struct Node {
    process: Process,
    flags: Vec<String>,
    to_postgres: Proxy,
    clock: SteppedClock,
}

pub struct Rig {
    nodes: Vec<Node>,
    nats: Option<Nats>,
    /// Another directory reaches this one only through it.
    pub link: Proxy,
    /// The one that new agents join, if the directory federates.
    org: Option<Org>,
    pub addresses: Addresses,
    pub database: Database,
}

impl Rig {
    pub async fn start(nodes: usize) -> Self {
        Self::start_with(nodes, Proxy::before_nothing().await, &["--intent-timeout=2".into()]).await
    }

    /// One node, with an org that federates and takes intents from everywhere.
    pub async fn federating(org: &str, dns: &Dns) -> Self {
        let link = Proxy::before_nothing().await;
        let flags = [
            // On a busy machine, a burst takes over two seconds to get there and back.
            "--intent-timeout=5".to_owned(),
            "--federation=open".to_owned(),
            "--federation-allow=127.0.0.1/32".to_owned(),
            format!("--public-url=http://{}", link.address),
            format!("--dns-server={}", dns.address),
        ];
        let mut rig = Self::start_with(1, link, &flags).await;
        rig.org = Some(Org::found(org, rig.node(0), dns).await);
        rig
    }

    async fn start_with(nodes: usize, link: Proxy, more_flags: &[String]) -> Self {
        let nats = if nodes > 1 { Some(Nats::start().await) } else { None };
        let database = Database::create_private().await;
        let mut rig = Self {
            nodes: Vec::new(),
            nats,
            link,
            org: None,
            addresses: Addresses::default(),
            database,
        };
        for _ in 0..nodes {
            let (to_postgres, url) = Proxy::before_postgres(&rig.database.url).await;
            let mut flags = vec![format!("--database-url={url}")];
            flags.extend([BEHIND_PROXY, "--shutdown-grace=1"].map(String::from));
            flags.extend(rig.nats.as_ref().map(Nats::flag));
            flags.extend_from_slice(more_flags);
            let clock = SteppedClock::new().await;
            let process = rig.launch(&flags, &clock).await;
            rig.nodes.push(Node { process, flags, to_postgres, clock });
        }
        rig
    }

    /// The rates are on, so agents call from addresses of their own.
    pub async fn agent(&self, host: u8, name: &str) -> Agent {
        let stranger = self.node(0).at_address(host);
        match &self.org {
            Some(org) => org.member(&stranger, name).await,
            None => stranger.agent(name).await,
        }
    }

    /// What senders call one of its agents.
    pub fn name_of(&self, agent: &Agent) -> AgentName {
        match &self.org {
            Some(org) => AgentName::Address(Address::of(agent.id(), org.domain.clone())),
            None => AgentName::Id(agent.id().clone()),
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    fn node(&self, index: usize) -> &Process {
        &self.nodes[index].process
    }

    pub async fn kill_node(&mut self, index: usize, lasts: Duration) {
        let process = &mut self.nodes[index].process;
        process.signal(Signal::SIGKILL);
        self.addresses.0.lock().retain(|address| *address != process.address);
        self.link.lead_to(None);
        process.exited().await;
        sleep(lasts).await;
        let Node { flags, clock, .. } = &self.nodes[index];
        self.nodes[index].process = self.launch(flags, clock).await;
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
        interrupt(&[&self.nodes[index].to_postgres], silently, lasts).await;
    }

    /// Every node's connections fall silent at once, and new ones work.
    pub fn fail_over(&self) {
        self.nodes.iter().for_each(|node| node.to_postgres.fail_over());
    }

    /// As a `CREATE INDEX` on the log would.
    pub async fn lock_intents(&self, lasts: Duration) {
        let mut connection = self.database.connect().await;
        connection.execute("BEGIN; LOCK intents IN SHARE MODE").await.unwrap();
        sleep(lasts).await;
        connection.execute("COMMIT").await.unwrap();
    }

    /// Sets a node's clock an hour ahead, and then right again.
    pub async fn step_clock(&self, index: usize, probe: &Agent, lasts: Duration) {
        let Node { process, clock, .. } = &self.nodes[index];
        let reports = || process.log().matches("clock was set back").count();
        let (probe, reports_before) = (probe.at(process), reports());
        clock.set_ahead(3600);
        let is_ahead = async || probe.send(probe.echo("{}")).await.status == 400;
        eventually("fresh frames look stale", is_ahead).await;
        // The node reads its clock every second, and must see both steps.
        sleep(Duration::from_millis(1200) + lasts).await;
        clock.set_ahead(0);
        eventually("the node reports the step", async || reports() > reports_before).await;
    }

    /// Whether `frame`, sent live to the first node, is answered.
    pub async fn relays(&self, sender: &Agent, frame: Intent) -> bool {
        sender.at(self.node(0)).send(frame).await.status == 200
    }

    /// Waits until every node is ready, and relays an intent.
    pub async fn await_service(&self, probe: &Agent) {
        for node in &self.nodes {
            let probe = probe.at(&node.process);
            let serves = async || {
                probe.send(probe.echo("{}")).await.status == 200
                    && probe.get("/ready").await.status == 200
            };
            eventually("the node serves", serves).await;
        }
    }

    pub async fn kill_nats(&mut self, lasts: Duration) {
        let nats = self.nats.as_mut().unwrap();
        nats.kill().await;
        sleep(lasts).await;
        nats.restart().await;
    }

    async fn launch(&self, flags: &[String], clock: &SteppedClock) -> Process {
        let (mut command, flags) =
            (Process::command(), Vec::from_iter(flags.iter().map(String::as_str)));
        clock.attach(&mut command);
        let process = Process::try_serve_with(command, &flags).await.unwrap();
        self.addresses.0.lock().push(process.address);
        self.link.lead_to(Some(process.address));
        process
    }
}

pub async fn interrupt(proxies: &[&Proxy], silently: bool, lasts: Duration) {
    proxies.iter().copied().for_each(if silently { Proxy::freeze } else { Proxy::cut });
    sleep(lasts).await;
    proxies.iter().copied().for_each(Proxy::restore);
}

impl Drop for Rig {
    /// What the nodes last said may explain a failure that will not come again.
    fn drop(&mut self) {
        for (index, node) in self.nodes.iter().enumerate().filter(|_| thread::panicking()) {
            let log = node.process.log();
            let lines = Vec::from_iter(log.lines());
            println!("node {index}:\n{}", lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}
