//! This program's `serve` as a child process that federates, with a Postgres of its own.

use std::{
    env,
    fs::{self, File},
    net::{SocketAddr, TcpListener},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tempfile::TempDir;
use uuid::Uuid;

use crate::bench::target::{PATIENCE, Target, succeed};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct Server {
    pub target: Target,
    pub admin_token: String,
    address: SocketAddr,
    dns: SocketAddr,
    folder: TempDir,
    /// `None` while it is stopped.
    process: Option<Child>,
}

impl Server {
    /// It is not started yet. Its port stays the same, because peers pin its URL.
    pub fn new(dns: SocketAddr) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        Ok(Self {
            target: Target::new(&format!("http://{address}"))?,
            admin_token: Uuid::new_v4().to_string(),
            address,
            dns,
            folder: TempDir::with_prefix("beam-bench-").context("cannot make a folder")?,
            process: None,
        })
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.as_ref().map(Child::id)
    }

    /// Returns once it answers.
    pub async fn start(&mut self) -> Result<()> {
        let log = self.folder.path().join("serve.log");
        let spawned = self.command()?.stderr(File::create(&log)?).spawn();
        let process = self.process.insert(spawned.context("cannot start a directory")?);
        let deadline = Instant::now() + PATIENCE;
        while succeed(self.target.get("/health")).await.is_err() {
            ensure!(
                process.try_wait()?.is_none() && Instant::now() < deadline,
                "a directory did not start:\n{}",
                fs::read_to_string(&log)?
            );
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// In good order, so that it takes its Postgres with it.
    pub fn stop(&mut self) {
        // The ID of one that has been waited for may be another process's by now.
        if let Some(mut process) = self.process.take()
            && let Ok(None) = process.try_wait()
        {
            let _ = kill(Pid::from_raw(process.id().cast_signed()), Signal::SIGTERM);
            let _ = process.wait();
        }
    }

    fn command(&self) -> Result<Command> {
        // The user's own settings could lead it to a database that is in use.
        let is_setting = |name: &str| match name {
            "BEAM_POSTGRES_BIN" => false,
            "DATABASE_URL" | "NATS_URL" => true,
            _ => name.starts_with("BEAM_"),
        };
        let inherited = env::vars_os().filter(|(name, _)| !is_setting(&name.to_string_lossy()));
        let mut command = Command::new(env::current_exe()?);
        command
            .env_clear()
            .envs(inherited)
            .env("BEAM_ADMIN_TOKEN", &self.admin_token)
            .args(["serve", "--rate-limits=off", "--shutdown-grace=1"])
            .args(["--federation=open", "--federation-allow=127.0.0.1/32"])
            .arg(format!("--listen={}", self.address))
            .arg(format!("--public-url=http://{}", self.address))
            .arg(format!("--dns-server={}", self.dns))
            .arg("--data-dir")
            .arg(self.folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        Ok(command)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}
