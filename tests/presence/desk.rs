//! A user's machine: a home, a repository, and a port on which the clients start their daemon.

use std::{
    env, fs,
    path::PathBuf,
    process::{self, Output, Stdio},
};

use beam_presence::{
    client::Client,
    wire::{Activity, Filter, Report},
};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, process::Command};

use crate::{cli::terminal::succeed, operations::daemon::Port, support::patiently};

pub struct Desk {
    pub home: PathBuf,
    /// The repository in which commands run.
    pub shop: PathBuf,
    pub port: Port,
    _folder: TempDir,
}

impl Desk {
    pub async fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let desk = Self { shop: home.join("shop"), home, port: Port::reserve(), _folder: folder };
        for repository in ["shop", "shop2"].map(|name| desk.home.join(name)) {
            fs::create_dir_all(repository.join("src")).unwrap();
            succeed(desk.program("git").args(["init", "--quiet"]).arg(repository)).await;
        }
        desk
    }

    /// The absolute path of a file in the repository.
    pub fn file(&self, name: &str) -> String {
        self.shop.join(name).display().to_string()
    }

    /// All that a program here has in its environment.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("PATH", env::var("PATH").unwrap()),
            ("HOME", self.home.display().to_string()),
            ("BEACON_PORT", self.port.address.port().to_string()),
            // So that a busy machine does not make the hook give up.
            ("BEACON_HOOK_TIMEOUT_MS", "600000".to_owned()),
        ]
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(&self.shop).env_clear().envs(self.variables());
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// `beam-directory presence` with these arguments.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_beam-directory"));
        command.arg("presence").args(arguments);
        command
    }

    /// The stdout of a command that must succeed.
    pub async fn run(&self, arguments: &[&str]) -> String {
        succeed(&mut self.command(arguments)).await
    }

    /// A command's exit code and stderr.
    pub async fn outcome(&self, arguments: &[&str]) -> (i32, String) {
        let output = feed(&mut self.command(arguments), "").await;
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// What Claude Code tells its hooks before a tool runs.
    pub fn event(&self, session: &str, tool: &str, input: Value) -> String {
        let event = json!({
            "hook_event_name": "PreToolUse",
            "session_id": session,
            "cwd": self.shop,
            "tool_name": tool,
            "tool_input": input,
        });
        event.to_string()
    }

    pub fn client(&self) -> Client {
        Client::new(self.port.address.port())
    }

    pub async fn activities(&self) -> Vec<Activity> {
        self.client().activities(&Filter::default()).await.unwrap()
    }

    /// Starts the daemon, and has somebody else edit `target`.
    pub async fn edited_by(&self, actor: &str, target: &str) {
        self.run(&["start"]).await;
        let (actor, action, target) = (actor.to_owned(), "editing".to_owned(), target.to_owned());
        self.client().report(&Report { actor, action, target, ..Report::default() }).await.unwrap();
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if self.home.join(".beacon/daemon.pid").exists() {
            let _ = process::Command::output(self.command(&["stop"]).as_std_mut());
        }
    }
}

/// Runs a command with `input` on its stdin, which it need not read.
pub async fn feed(command: &mut Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let writing = async move { stdin.write_all(input.as_bytes()).await };
    let both = async { tokio::join!(child.wait_with_output(), writing) };
    patiently("the program ends", both).await.0.unwrap()
}
