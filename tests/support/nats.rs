//! A real NATS server on loopback, which a test can kill and bring back.

use std::{fs, net::SocketAddr, process::Stdio};

use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

use super::{eventually, patiently};

pub struct Nats {
    pub address: SocketAddr,
    process: Child,
}

impl Nats {
    pub async fn start() -> Self {
        Self::with_flags(&[]).await
    }

    pub async fn with_login(user: &str, password: &str) -> Self {
        Self::with_flags(&["--user", user, "--pass", password]).await
    }

    pub async fn with_flags(flags: &[&str]) -> Self {
        Self::try_start("-1", flags).await.expect("NATS starts on a port of its choice")
    }

    /// The flag that has a node use it.
    pub fn flag(&self) -> String {
        format!("--nats-url=nats://{}", self.address)
    }

    pub async fn kill(&mut self) {
        self.process.kill().await.unwrap();
    }

    pub async fn restart(&mut self) {
        // Another test's connection may be holding the port for a moment.
        let port = self.address.port().to_string();
        *self = patiently("NATS has its port back", async {
            loop {
                if let Some(nats) = Self::try_start(&port, &[]).await {
                    break nats;
                }
            }
        })
        .await;
    }

    async fn try_start(port: &str, flags: &[&str]) -> Option<Self> {
        let log = NamedTempFile::new().unwrap();
        let mut process = Command::new("nats-server")
            .args(["--addr", "127.0.0.1", "--port", port])
            .args(flags)
            .stdin(Stdio::null())
            .stderr(log.reopen().unwrap())
            .kill_on_drop(true)
            .spawn()
            .expect("nats-server is installed: scripts/test does that");
        let address = || {
            let text = fs::read_to_string(&log).unwrap();
            let (_, rest) = text.split_once("Listening for client connections on ")?;
            rest.split_once('\n')?.0.parse().ok()
        };
        let settled = async || address().is_some() || process.try_wait().unwrap().is_some();
        eventually("NATS listens or exits", settled).await;
        Some(Self { address: address()?, process })
    }
}
