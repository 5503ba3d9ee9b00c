//! Answering an intent with a program.

use std::{
    io,
    pin::pin,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use beam_client::{BeamId, Failure, Intent, MAX_MESSAGE_BYTES};
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
};

use crate::support::{input, output};

const MAX_LOG_LINE_BYTES: u64 = 4096;

/// How long the pipes are read after the exit. A child in the background may never close them.
const DRAIN: Duration = Duration::from_millis(250);

/// A program that acts on strangers' words could be talked into revealing these.
const SECRETS: [&str; 4] = ["BEAM_ADMIN_TOKEN", "BEAM_API_KEY", "DATABASE_URL", "NATS_URL"];

pub struct Program {
    command: String,
    recipient: BeamId,
    timeout: Duration,
}

impl Program {
    pub fn new(command: String, recipient: &BeamId, timeout: Duration) -> Self {
        Self { command, recipient: recipient.clone(), timeout }
    }

    pub async fn answer(&self, intent: &Intent) -> Result<Box<RawValue>, Failure> {
        let too_slow = || format!("the program did not finish within {:?}", self.timeout);
        let stdout = tokio::time::timeout(self.timeout, self.run(intent))
            .await
            .map_err(|_| Failure::handler_error(too_slow()))??;
        let answer = match serde_json::from_str::<Box<RawValue>>(&stdout) {
            Ok(object) if stdout.starts_with('{') => Ok(object),
            _ if stdout.is_empty() => to_raw_value(&json!({})),
            _ => to_raw_value(&json!({ "message": stdout })),
        };
        answer.map_err(Failure::handler_error)
    }

    async fn run(&self, intent: &Intent) -> Result<String, Failure> {
        let mut group = ProcessGroup(self.spawn(intent).map_err(Failure::handler_error)?);
        let mut stdout = Vec::new();
        let status = converse(&mut group.0, intent.payload_json(), &mut stdout).await;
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
    fn spawn(&self, intent: &Intent) -> io::Result<Child> {
        let mut shell = Command::new("/bin/sh");
        for name in SECRETS {
            shell.env_remove(name);
        }
        shell
            .args(["-c", &self.command])
            .env("BEAM_INTENT", intent.name())
            .env("BEAM_FROM", intent.sender().as_str())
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

/// Serves the child's pipes until it has exited, and leaves what it printed in `printed`.
async fn converse(
    child: &mut Child,
    payload: &str,
    printed: &mut Vec<u8>,
) -> io::Result<ExitStatus> {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    // All at once, since a program may fill one pipe before it empties another.
    let mut pipes = pin!(async {
        tokio::try_join!(feed(stdin, payload), collect(stdout, printed), relay(stderr))
    });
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
