//! A directory that runs inside the test.

use std::{net::SocketAddr, ops::Deref, sync::Arc};

use beam_directory::{Clock, Config, Server};

use super::{Agent, Caller, Database, Dns, OPERATOR_TOKEN, Proxy};

/// One node. It derefs to a stranger who calls it.
pub struct Directory {
    /// `None` while it is stopped.
    server: Option<Server>,
    stranger: Caller,
    flags: Vec<String>,
    pub database: Arc<Database>,
    /// The only DNS server that it asks.
    pub dns: Arc<Dns>,
}

impl Directory {
    pub async fn start() -> Self {
        Self::with_flags(&[]).await
    }

    /// `flags` are those of `serve`, and override the harness's own.
    pub async fn with_flags(flags: &[&str]) -> Self {
        Self::on(Database::create().await, flags).await
    }

    /// A directory that reaches its database through a proxy, which the test can cut.
    pub async fn behind_proxy(flags: &[&str]) -> (Self, Proxy) {
        let database = Database::create().await;
        let (proxy, url) = Proxy::before_postgres(&database.url).await;
        (Self::on(database, &[&["--database-url", url.as_str()], flags].concat()).await, proxy)
    }

    /// Another node with this one's database, DNS, clock and flags, and `flags` on top.
    pub async fn second_node(&self, flags: &[&str]) -> anyhow::Result<Self> {
        let flags = [self.flags.clone(), owned(flags)].concat();
        Self::launch(flags, self.clock.clone(), self.database.clone(), self.dns.clone()).await
    }

    /// Another directory, with a database of its own, and this one's DNS and clock.
    pub async fn neighbour(&self) -> Self {
        let database = Arc::new(Database::create().await);
        let flags = [base_flags(&self.dns), owned(&["--database-url", database.url.as_str()])];
        Self::launch(flags.concat(), self.clock.clone(), database, self.dns.clone()).await.unwrap()
    }

    /// Takes `agent` through the whole proof of `domain`, and leaves the record published.
    pub async fn verify_domain(&self, agent: &Agent, domain: &str) {
        agent.verify_domain(domain, &self.dns).await;
    }

    pub fn beacon_udp_address(&self) -> Option<SocketAddr> {
        self.server.as_ref()?.beacon_udp_address()
    }

    /// Shuts down in good order. [`restart`](Self::restart) brings it back.
    pub async fn stop(&mut self) {
        if let Some(server) = self.server.take() {
            server.stop().await;
        }
    }

    /// Stops if it runs, and starts on the same database and address, so its agents carry on.
    pub async fn restart(&mut self) {
        self.restart_with(&[]).await;
    }

    pub async fn restart_with(&mut self, flags: &[&str]) {
        self.stop().await;
        self.flags.extend(owned(flags));
        let mut config = Config::from_flags(&self.flags).unwrap();
        config.listen = self.address;
        self.server = Some(Server::start_with_clock(config, self.clock.clone()).await.unwrap());
    }

    pub async fn on(database: Database, flags: &[&str]) -> Self {
        let dns = Dns::start().await;
        let own = [base_flags(&dns), owned(&["--database-url", database.url.as_str()])].concat();
        let flags = [own, owned(flags)].concat();
        Self::launch(flags, Clock::default(), Arc::new(database), Arc::new(dns)).await.unwrap()
    }

    async fn launch(
        flags: Vec<String>,
        clock: Clock,
        database: Arc<Database>,
        dns: Arc<Dns>,
    ) -> anyhow::Result<Self> {
        let server = Server::start_with_clock(Config::from_flags(&flags)?, clock.clone()).await?;
        let stranger = Caller::new(server.address(), clock);
        Ok(Self { server: Some(server), stranger, flags, database, dns })
    }
}

impl Deref for Directory {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.stranger
    }
}

fn base_flags(dns: &Dns) -> Vec<String> {
    vec![
        "--listen=127.0.0.1:0".to_owned(),
        format!("--dns-server={}", dns.address),
        format!("--admin-token={OPERATOR_TOKEN}"),
        // Many tests share one Postgres and its limit.
        "--database-connections=4".to_owned(),
        // A socket that a test is not reading answers no ping.
        "--ping-interval=3650d".to_owned(),
    ]
}

fn owned(flags: &[&str]) -> Vec<String> {
    flags.iter().map(|&flag| flag.to_owned()).collect()
}
