//! The real binary as a child process, for what only a process has: signals, a log, an exit code.

use std::{
    env, fs,
    net::SocketAddr,
    ops::Deref,
    process::{Child, Command, ExitStatus, Stdio},
};

use beam_directory::Clock;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Caller, Dns, OPERATOR_TOKEN, eventually};

/// A running `beam-directory serve`, on the system's clock. It derefs to a stranger who calls it.
pub struct Process {
    child: Supervised,
    stranger: Caller,
    _dns: Dns,
}

impl Process {
    /// `flags` must name `--database-url` or `--data-dir`.
    pub async fn serve(flags: &[&str]) -> Self {
        Self::try_serve(flags).await.unwrap_or_else(|log| panic!("the server did not start: {log}"))
    }

    /// The error is the log of a server that exited with a failure instead of listening.
    pub async fn try_serve(flags: &[&str]) -> Result<Self, String> {
        Self::try_serve_with(Self::command(), flags).await
    }

    /// For a [`command`](Self::command) that has been given further variables.
    pub async fn try_serve_with(mut command: Command, flags: &[&str]) -> Result<Self, String> {
        let (dns, log) = (Dns::start().await, NamedTempFile::new().unwrap());
        // The harness's settings are variables, which the test's flags override.
        let process = command
            .arg("serve")
            .args(flags)
            .env("BEAM_LISTEN", "127.0.0.1:0")
            .env("BEAM_LOG_FORMAT", "json")
            .env("BEAM_ADMIN_TOKEN", OPERATOR_TOKEN)
            .env("BEAM_DNS_SERVER", dns.address.to_string())
            .env("BEAM_DATABASE_CONNECTIONS", "4")
            .stdin(Stdio::null())
            .stderr(log.reopen().unwrap())
            .spawn();
        let mut child = Supervised { process: process.unwrap(), log };
        let settled = async || child.address().is_some() || child.exit_status().is_some();
        eventually("the server listens or exits", settled).await;
        let Some(address) = child.address() else {
            assert!(!child.exit_status().unwrap().success(), "it gave up, yet exited with 0");
            return Err(child.log());
        };
        Ok(Self { child, stranger: Caller::new(address, Clock::default()), _dns: dns })
    }

    /// The binary, out of reach of the developer's own settings.
    pub fn command() -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_beam-directory"));
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("BEAM_") || text == "DATABASE_URL" || text == "NATS_URL" {
                command.env_remove(&name);
            }
        }
        command
    }

    pub fn signal(&mut self, signal: Signal) {
        self.child.signal(signal);
    }

    pub async fn exited(&mut self) -> ExitStatus {
        eventually("the server exits", async || self.child.exit_status().is_some()).await;
        self.child.exit_status().unwrap()
    }

    /// Everything that it has written to stderr.
    pub fn log(&self) -> String {
        self.child.log()
    }
}

impl Deref for Process {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.stranger
    }
}

/// A child that does not outlive its test.
struct Supervised {
    process: Child,
    log: NamedTempFile,
}

impl Supervised {
    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    fn address(&self) -> Option<SocketAddr> {
        let log = self.log();
        let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines.find(|line| line["message"] == "listening")?["address"].as_str()?.parse().ok()
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().unwrap()
    }

    fn signal(&mut self, signal: Signal) {
        // Once it has been waited for, its ID may be another process's.
        if self.exit_status().is_none() {
            kill(Pid::from_raw(self.process.id().cast_signed()), signal).unwrap();
        }
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        // Gently, so that it takes its private Postgres with it.
        self.signal(Signal::SIGCONT);
        self.signal(Signal::SIGTERM);
        let _ = self.process.wait();
    }
}
