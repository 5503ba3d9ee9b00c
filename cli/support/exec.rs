//! Answering an intent with a program.

use std::{
    fs::Permissions,
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    pin::pin,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use beam_client::{BeamId, Failure, Intent, MAX_MESSAGE_BYTES, Task};
use chrono::Utc;
use clap::Args;
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use serde_json::value::{RawValue, to_raw_value};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
};

use crate::support::{input, output};

const SHELL: &str = "/bin/sh";

const MAX_LOG_LINE_BYTES: u64 = 4096;

/// What all the files of one intent may take of the disk.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Without `--timeout`, a program has until shortly before its intent's deadline, so that the
/// sender still hears why it was ended. That is held between these: mail may wait for days.
const DEFAULT_TIMEOUTS: [Duration; 2] = [Duration::from_secs(55), Duration::from_secs(3600)];
const DEADLINE_MARGIN: Duration = Duration::from_secs(5);

/// How long the pipes are read after the exit. A child in the background may never close them.
const DRAIN: Duration = Duration::from_millis(250);

/// A program that acts on strangers' words could be talked into revealing these.
const SECRETS: [&str; 4] = ["BEAM_ADMIN_TOKEN", "BEAM_API_KEY", "DATABASE_URL", "NATS_URL"];

#[derive(Args)]
pub struct Exec {
    /// The shell command that answers; nothing that a sender wrote becomes part of it
    #[arg(long, value_name = "CMD")]
    exec: Option<String>,

    /// Report the command's output as it comes; all of it is then text, and becomes `message`
    #[arg(long, requires = "exec")]
    stream: bool,

    /// Download the files that an intent lists, and give the command their paths as "$@"
    #[arg(long, requires = "exec")]
    files: bool,

    /// How long the command may run for one intent [default: what its sender allows, up to 1h]
    #[arg(long, value_name = "TIME", value_parser = input::span)]
    timeout: Option<Duration>,
}

impl Exec {
    pub fn program(self, recipient: &BeamId) -> Option<Program> {
        let Self { exec, stream, files, timeout } = self;
        Some(Program { command: exec?, recipient: recipient.clone(), stream, files, timeout })
    }
}

pub struct Program {
    command: String,
    recipient: BeamId,
    stream: bool,
    files: bool,
    timeout: Option<Duration>,
}

impl Program {
    /// Dropping the future kills the program, and removes its files.
    pub async fn answer(&self, task: &Task) -> Result<Box<RawValue>, Failure> {
        let timeout = self.timeout.unwrap_or_else(|| default_timeout(task.intent()));
        let too_slow = || format!("the program did not finish within {timeout:?}");
        let stdout = tokio::time::timeout(timeout, self.run(task))
            .await
            .map_err(|_| Failure::handler_error(too_slow()))??;
        let answer = match serde_json::from_str::<Box<RawValue>>(&stdout) {
            Ok(object) if stdout.starts_with('{') => Ok(object),
            _ if stdout.is_empty() => to_raw_value(&()),
            _ => to_raw_value(&stdout),
        };
        answer.map_err(Failure::handler_error)
    }

    /// Returns what the program has printed, unless that went to the task as it came.
    async fn run(&self, task: &Task) -> Result<String, Failure> {
        let intent = task.intent();
        let folder = self.files.then(private_folder).transpose().map_err(Failure::handler_error)?;
        let files = match &folder {
            Some(folder) => save_files(intent, folder.path()).await?,
            None => Vec::new(),
        };
        let mut group = ProcessGroup(self.spawn(intent, &files).map_err(Failure::handler_error)?);
        let (child, payload, mut stdout) = (&mut group.0, intent.payload_json(), Vec::new());
        let status = if self.stream {
            converse(child, payload, |pipe| forward(pipe, task)).await
        } else {
            converse(child, payload, |pipe| collect(pipe, &mut stdout)).await
        };
        let status = status.map_err(Failure::handler_error)?;
        let stdout = input::tidy(&String::from_utf8_lossy(&stdout)).to_owned();
        match (status.success(), stdout.is_empty()) {
            (true, _) => Ok(stdout),
            (false, true) => {
                Err(Failure::handler_error(format!("the program ended with {status}")))
            }
            (false, false) => Err(Failure::handler_error(stdout)),
        }
    }

    /// The shell is given only what its owner typed. The sender's words are data in variables.
    fn spawn(&self, intent: &Intent, files: &[PathBuf]) -> io::Result<Child> {
        let mut shell = Command::new(SHELL);
        for name in SECRETS {
            shell.env_remove(name);
        }
        shell
            .args(["-c", &self.command, SHELL])
            .args(files)
            .env("BEAM_INTENT", intent.name())
            .env("BEAM_FROM", intent.sender_name().to_string())
            .env("BEAM_TO", self.recipient.as_str())
            .env("BEAM_NONCE", intent.nonce().as_str())
            .env("BEAM_TIMESTAMP", output::time(intent.sent_at()))
            .env("BEAM_ON_BEHALF_OF", intent.on_behalf_of().map_or("", BeamId::as_str))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
    }
}

fn default_timeout(intent: &Intent) -> Duration {
    let [shortest, longest] = DEFAULT_TIMEOUTS;
    let left = intent.deadline().and_then(|deadline| (deadline - Utc::now()).to_std().ok());
    let whole_seconds = Duration::from_secs(left.unwrap_or_default().as_secs());
    whole_seconds.saturating_sub(DEADLINE_MARGIN).clamp(shortest, longest)
}

fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("beam-files-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
}

/// Kills a shell that is given up on, together with whatever it has started.
struct ProcessGroup(Child);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // There is an ID only until the shell is reaped, so it cannot be another process's yet.
        if let Some(leader) = self.0.id() {
            let _ = killpg(Pid::from_raw(leader.cast_signed()), Signal::SIGKILL);
        }
    }
}

/// Saves an intent's files in `folder` as 1, 2, 3…, since their names are the sender's words.
async fn save_files(intent: &Intent, folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let files = intent.files();
    if files.iter().fold(0, |sum, file| file.size().saturating_add(sum)) > MAX_FILE_BYTES {
        let why = format!("this agent takes {MAX_FILE_BYTES} bytes of files with one intent");
        return Err(Failure::new("TOO_LARGE", why));
    }
    let mut paths = Vec::new();
    for (number, file) in (1..).zip(files) {
        let path = folder.join(format!("{number}"));
        file.save(&path).await?;
        paths.push(path);
    }
    Ok(paths)
}

/// Serves the child's pipes until it has exited. `read` takes its stdout.
async fn converse<Reading: Future<Output = io::Result<()>>>(
    child: &mut Child,
    payload: &str,
    read: impl FnOnce(Option<ChildStdout>) -> Reading,
) -> io::Result<ExitStatus> {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    // All at once, since a program may fill one pipe before it empties another.
    let mut pipes =
        pin!(async { tokio::try_join!(feed(stdin, payload), read(stdout), relay(stderr)) });
    tokio::select! {
        closed = &mut pipes => {
            closed?;
            child.wait().await
        }
        status = child.wait() => {
            if let Ok(closed) = tokio::time::timeout(DRAIN, pipes).await {
                closed?;
            }
            status
        }
    }
}

async fn feed(stdin: Option<ChildStdin>, payload: &str) -> io::Result<()> {
    let Some(mut stdin) = stdin else { return Ok(()) };
    match stdin.write_all(format!("{payload}\n").as_bytes()).await {
        // A program need not read its input.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

async fn collect(stdout: Option<ChildStdout>, bytes: &mut Vec<u8>) -> io::Result<()> {
    if let Some(stdout) = stdout {
        stdout.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(bytes).await?;
    }
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(io::Error::other(format!("the program wrote over {MAX_MESSAGE_BYTES} bytes")));
    }
    Ok(())
}

async fn forward(stdout: Option<ChildStdout>, task: &Task) -> io::Result<()> {
    let Some(mut stdout) = stdout else { return Ok(()) };
    let mut bytes = Vec::with_capacity(8192);
    while stdout.read_buf(&mut bytes).await? > 0 {
        // A read can end within a character.
        let unfinished = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        task.write(String::from_utf8_lossy(bytes.drain(..bytes.len() - unfinished).as_slice()));
    }
    task.write(String::from_utf8_lossy(&bytes));
    Ok(())
}

/// Not simply inherited, because programs quote their input when they complain about it.
async fn relay(stderr: Option<ChildStderr>) -> io::Result<()> {
    let Some(mut stderr) = stderr.map(BufReader::new) else { return Ok(()) };
    let mut line = Vec::new();
    while (&mut stderr).take(MAX_LOG_LINE_BYTES).read_until(b'\n', &mut line).await? > 0 {
        output::note(String::from_utf8_lossy(&line).trim_end());
        line.clear();
    }
    Ok(())
}
