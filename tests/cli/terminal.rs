//! A folder of one's own in which to run programs against a directory.

use std::{
    fs,
    path::PathBuf,
    process::{ExitStatus, Output, Stdio},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use tokio::process::{Child, Command};

use crate::support::{Agent, Caller, Process, eventually, patiently};

pub const IDENTITY_FILE: &str = "beam.identity.json";

pub struct Terminal {
    folder: TempDir,
    /// What programs get as `BEAM_URL`.
    pub url: String,
}

impl Terminal {
    pub fn at(directory: &Caller) -> Self {
        Self { folder: TempDir::new().unwrap(), url: format!("http://{}", directory.address) }
    }

    /// One whose folder has the identity file of `agent`.
    pub fn of(agent: &Agent) -> Self {
        let terminal = Self::at(agent);
        let identity = serde_json::to_string(&agent.identity).unwrap();
        fs::write(terminal.path(IDENTITY_FILE), identity).unwrap();
        terminal
    }

    /// Puts the agent's API key in the URL, as the published clients need it.
    pub fn with_key_of(self, agent: &Agent) -> Self {
        Self { url: format!("{}/k/{}", self.url, agent.api_key()), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Sets any program up to run here.
    pub fn prepare(&self, mut command: Command) -> Command {
        command.current_dir(&self.folder).env("BEAM_URL", &self.url).env_remove("BEAM_IDENTITY");
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// `beam-directory` with these arguments.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.prepare(Process::command().into());
        command.args(arguments);
        command
    }

    /// The stdout of a command that must succeed.
    pub async fn run(&self, arguments: &[&str]) -> String {
        succeed(&mut self.command(arguments)).await
    }

    /// The same with `--json`.
    pub async fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&succeed(self.command(arguments).arg("--json")).await).unwrap()
    }

    /// The stderr of a command that must fail.
    pub async fn fail(&self, arguments: &[&str]) -> String {
        let output = finish(&mut self.command(arguments)).await;
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

pub async fn succeed(command: &mut Command) -> String {
    let output = finish(command).await;
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

async fn finish(command: &mut Command) -> Output {
    patiently("the program ends", command.output()).await.unwrap()
}

/// A program that runs beside the test and does not outlive it.
pub struct Background {
    child: Child,
    log: NamedTempFile,
}

impl Background {
    /// Returns once it has printed `ready`.
    pub async fn start(command: &mut Command, ready: &str) -> Self {
        let log = NamedTempFile::new().unwrap();
        let stream = || log.as_file().try_clone().unwrap();
        let child = command.stdout(stream()).stderr(stream()).spawn().unwrap();
        let mut program = Self { child, log };
        program.printed(ready).await;
        program
    }

    /// Its stdout and stderr so far.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub async fn printed(&mut self, text: &str) {
        let settled =
            async || self.child.try_wait().unwrap().is_some() || self.log().contains(text);
        eventually(&format!("it prints {text:?}"), settled).await;
        assert!(self.log().contains(text), "it ended without printing {text:?}: {}", self.log());
    }

    pub fn interrupt(&self) {
        self.signal(Signal::SIGINT);
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().unwrap().cast_signed()), signal).unwrap();
    }

    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    pub async fn exited(&mut self) -> ExitStatus {
        patiently("the program ends", self.child.wait()).await.unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
