//! Starting and stopping the daemon. No process ID is ever signalled: the one in a stale file may
//! be a stranger's by now.

use std::{
    fmt::Display,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    time::Duration,
};

use hyper::Method;
use serde::de::IgnoredAny;
use tokio::{
    io::AsyncReadExt,
    process::Child,
    time::{Instant, sleep, timeout},
};

use super::{Client, Error};
use crate::wire::Health;

const PATIENCE: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

impl Client {
    /// Runs `daemon` in the background, and returns once a daemon answers. Its stdin is left as
    /// the caller has set it.
    pub async fn start(&self, mut daemon: Command) -> Result<(), Error> {
        // Whoever reads this process's output would wait for the daemon to close it too. A group
        // of its own spares the daemon the signals that are meant for its starter.
        daemon.stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let child = tokio::process::Command::from(daemon).spawn().map_err(not_started)?;
        timeout(PATIENCE, self.come_up(child)).await.map_err(|_| not_started("it is silent"))?
    }

    /// Returns once the daemon has let go of its port. False if none was running.
    pub async fn stop(&self) -> Result<bool, Error> {
        // A hook may start the next one at once.
        self.end("/shutdown", |old, now| now.is_none_or(|now| now.pid != old.pid)).await
    }

    /// Has the daemon start over with the settings that it has. False if none was running.
    pub async fn restart(&self) -> Result<bool, Error> {
        self.end("/restart", |_, now| now.is_some()).await
    }

    /// How the daemon is once it has had its first exchange with the directory, if it shares.
    pub async fn settled(&self) -> Result<Health, Error> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let health = self.health().await?.ok_or(Error::Absent(self.address))?;
            let has_tried =
                health.sharing.as_ref().is_none_or(|it| it.connected || it.error.is_some());
            if has_tried || Instant::now() > deadline {
                return Ok(health);
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    async fn end(
        &self,
        order: &str,
        is_done: fn(&Health, Option<Health>) -> bool,
    ) -> Result<bool, Error> {
        // Another program on this port might obey the same path.
        let Some(old) = self.health().await? else { return Ok(false) };
        // The old daemon may answer for a while yet. It has gone when it hangs up on this.
        let mut idle = self.connect().await?;
        self.call::<IgnoredAny>(Method::POST, order, "{}".to_owned()).await?;
        let done = async {
            let _ = idle.read_u8().await;
            while !self.health().await.is_ok_and(|now| is_done(&old, now)) {
                sleep(POLL_INTERVAL).await;
            }
        };
        timeout(PATIENCE, done).await.map_err(|_| Error::Stuck(self.address))?;
        Ok(true)
    }

    async fn come_up(&self, mut daemon: Child) -> Result<(), Error> {
        loop {
            // In this order, because it also exits when another daemon has won the port.
            let has_exited = daemon.try_wait().map_err(not_started)?.is_some();
            if matches!(self.health().await, Ok(Some(_))) {
                return Ok(());
            }
            if has_exited {
                let output = daemon.wait_with_output().await.map_err(not_started)?;
                return Err(match String::from_utf8_lossy(&output.stderr).trim() {
                    "" => not_started(output.status),
                    said => not_started(said.trim_start_matches("error: ")),
                });
            }
            sleep(POLL_INTERVAL).await;
        }
    }
}

pub(super) fn not_started(cause: impl Display) -> Error {
    Error::NotStarted(cause.to_string())
}
