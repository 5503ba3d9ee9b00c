//! The thread that keeps Postgres running.

use std::{
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::Duration,
};

use super::{
    cluster::DataDirectory,
    error::{PostgresError, cannot},
    postmaster::Postmaster,
};

const CHECK_INTERVAL: Duration = Duration::from_millis(200);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(10);

/// Restarts Postgres whenever it dies. Dropping the value stops both, and waits for that.
#[derive(Debug)]
pub(super) struct Supervisor {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Supervisor {
    pub(super) fn start(cluster: DataDirectory) -> Result<Self, PostgresError> {
        let postmaster = cluster.launch()?;
        let program = cluster.programs().path("postgres");
        let (stop, stop_requests) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("postgres-watch".into())
            .spawn(move || supervise(&cluster, postmaster, &stop_requests))
            .map_err(cannot("supervise", &program))?;
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // Either step fails only if the thread panicked, which also stopped Postgres.
        let _ = self.stop.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn supervise(cluster: &DataDirectory, mut postmaster: Postmaster, stop_requests: &Receiver<()>) {
    let mut pause = CHECK_INTERVAL;
    while stop_requests.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        if postmaster.is_running() {
            continue;
        }
        tracing::warn!("Postgres has stopped; restarting it");
        match cluster.launch() {
            Ok(restarted) => {
                tracing::info!("Postgres is back");
                postmaster = restarted;
                pause = CHECK_INTERVAL;
            }
            Err(error) => {
                tracing::error!(%error, "could not restart Postgres");
                pause = LONGEST_RETRY_PAUSE.min(pause * 2);
            }
        }
    }
}
