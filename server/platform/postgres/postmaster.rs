//! One run of the postmaster, Postgres's main process.

use std::{
    collections::VecDeque,
    fs,
    io::{self, BufRead, BufReader, PipeReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, getpgid},
};

use super::{
    error::{PostgresError, cannot},
    folder::POLL_INTERVAL,
};

pub(super) const PID_FILE: &str = "postmaster.pid";

/// Disconnects clients and writes a checkpoint.
const FAST_SHUTDOWN: Signal = Signal::SIGINT;
/// Skips the checkpoint. The next start replays the log, so no commit is lost.
const IMMEDIATE_SHUTDOWN: Signal = Signal::SIGQUIT;
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(20);
const LOG_LINES_KEPT: usize = 10;

/// A postmaster that is our child. Dropping the value stops it.
#[derive(Debug)]
pub(super) struct Postmaster(Child);

impl Postmaster {
    /// Runs `postgres` until it accepts connections. There is no deadline, because recovery from
    /// a crash takes as long as it takes.
    pub(super) fn start(mut postgres: Command, data: &Path) -> Result<Self, PostgresError> {
        let program = PathBuf::from(postgres.get_program());
        let (log, log_writer) = io::pipe().map_err(cannot("run", &program))?;
        let child = postgres.stdout(Stdio::null()).stderr(log_writer).spawn();
        let mut postmaster = Self(child.map_err(cannot("run", &program))?);
        // The command holds our copies of the log's writing end and of Postgres's lock.
        drop(postgres);
        let log = thread::Builder::new()
            .name("postgres-log".into())
            .spawn(move || forward_log(log))
            .map_err(cannot("follow the log of", &program))?;

        while postmaster.is_running() {
            if PidFile::read(data).is_some_and(|file| file.is_ready) {
                return Ok(postmaster);
            }
            thread::sleep(POLL_INTERVAL);
        }
        Err(PostgresError::Failed { program: "postgres", output: log.join().unwrap_or_default() })
    }

    pub(super) fn is_running(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Postmaster {
    fn drop(&mut self) {
        let pid = Pid::from_raw(self.0.id().cast_signed());
        for signal in [FAST_SHUTDOWN, IMMEDIATE_SHUTDOWN, Signal::SIGKILL] {
            // Once the child has been reaped, its ID may be someone else's.
            if !self.is_running() {
                return;
            }
            send(signal, pid);
            let deadline = Instant::now() + SHUTDOWN_PATIENCE;
            while self.is_running() && Instant::now() < deadline {
                thread::sleep(POLL_INTERVAL);
            }
        }
    }
}

/// What a postmaster says about itself in its data folder.
#[derive(Debug)]
pub(super) struct PidFile {
    pub(super) pid: Pid,
    is_ready: bool,
}

impl PidFile {
    pub(super) fn read(data: &Path) -> Option<Self> {
        const STATUS_LINE: usize = 7;
        let text = fs::read_to_string(data.join(PID_FILE)).ok()?;
        // To `kill`, zero and below mean whole groups of processes.
        let pid = text.lines().next()?.parse().ok().filter(|&pid| pid > 1)?;
        let is_ready = text.lines().nth(STATUS_LINE).map(str::trim) == Some("ready");
        Some(Self { pid: Pid::from_raw(pid), is_ready })
    }

    /// Asks the postmaster to stop, unless its ID no longer leads a process group as ours do.
    pub(super) fn request_shutdown(&self) {
        if getpgid(Some(self.pid)) == Ok(self.pid) {
            send(FAST_SHUTDOWN, self.pid);
        }
    }
}

fn send(signal: Signal, pid: Pid) {
    if let Err(error) = kill(pid, signal) {
        tracing::warn!(%error, %signal, %pid, "could not signal Postgres");
    }
}

/// Copies Postgres's log into ours until it ends, and returns its last lines.
fn forward_log(log: PipeReader) -> String {
    let mut last_lines = VecDeque::with_capacity(LOG_LINES_KEPT);
    for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line).into_owned();
        match line.split_once(':') {
            Some(("PANIC", _)) => tracing::error!(target: "postgres", "{line}"),
            // What it says to each client that is still there when we stop it.
            Some(("FATAL" | "WARNING", cause)) if !cause.ends_with("administrator command") => {
                tracing::warn!(target: "postgres", "{line}");
            }
            // An `ERROR` also reaches whoever ran the statement, who knows whether it matters.
            _ => tracing::debug!(target: "postgres", "{line}"),
        }
        if last_lines.len() == LOG_LINES_KEPT {
            last_lines.pop_front();
        }
        last_lines.push_back(line);
    }
    Vec::from(last_lines).join("\n")
}
