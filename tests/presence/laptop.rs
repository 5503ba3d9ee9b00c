//! A machine of its own: the real `presence serve`, with a home and a clone.

#[path = "../../presence/tests/daemon/git.rs"]
mod git;

use std::{ops::Deref, path::PathBuf};

use beam_directory::Clock;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    cli::terminal::{Background, IDENTITY_FILE, Terminal},
    support::{Agent, Caller, eventually},
};

/// It derefs to a client of its daemon.
pub struct Laptop {
    pub terminal: Terminal,
    pub daemon: Background,
    /// A clone of `git.example.com/acme/shop`.
    pub shop: PathBuf,
    client: Caller,
}

impl Laptop {
    /// One that shares nothing.
    pub async fn alone() -> Self {
        let no_directory = Caller::new(([127, 0, 0, 1], 0).into(), Clock::default());
        Self::start(Terminal::at(&no_directory), &[]).await
    }

    /// One that shares as `agent` through the directory at `url`, once it has tried to.
    pub async fn sharing(agent: &Agent, url: &str) -> Self {
        Self::sharing_from(Terminal::of(agent), url).await
    }

    pub async fn sharing_from(terminal: Terminal, url: &str) -> Self {
        let laptop = Self::start(terminal, &["--url", url, "--identity", IDENTITY_FILE]).await;
        let has_tried = async || {
            let sharing = laptop.sharing_status().await;
            sharing["connected"] == true || sharing["error"].is_string()
        };
        eventually("the daemon has called the directory", has_tried).await;
        laptop
    }

    pub async fn start(terminal: Terminal, flags: &[&str]) -> Self {
        let shop = terminal.path("shop");
        git::repository(&shop);
        git::git(&shop, &["remote", "add", "origin", "git@git.example.com:acme/shop.git"]);
        let (daemon, client) = listening(&mut serve(&terminal, flags)).await;
        Self { terminal, daemon, shop, client }
    }

    /// Kills the daemon with SIGKILL, and starts another in the same home.
    pub async fn crash_and_start(&mut self, flags: &[&str]) {
        self.daemon.kill().await;
        (self.daemon, self.client) = listening(&mut serve(&self.terminal, flags)).await;
    }

    pub fn set_remote(&self, url: &str) {
        git::git(&self.shop, &["remote", "set-url", "origin", url]);
    }

    /// Reports from the clone, for the actor `session` unless `fields` name another.
    pub async fn report(&self, action: &str, path: &str, fields: Value) -> Value {
        let mut report = json!({
            "actor": "session", "action": action, "target": self.shop.join(path), "cwd": self.shop,
        });
        report.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap());
        self.post("/report", report).await.ok()
    }

    pub async fn edit(&self, path: &str) -> Value {
        self.report("editing", path, json!({})).await
    }

    /// Asks again for as long as a slow machine leaves the answer open.
    pub async fn lease(&self, path: &str) -> Value {
        let mut answer = Value::Null;
        let is_decided = async || {
            answer = self.report("editing", path, json!({ "exclusive": true })).await;
            answer["lease"] != "unconfirmed"
        };
        eventually("the lease is decided", is_decided).await;
        answer
    }

    pub async fn activities(&self) -> Vec<Value> {
        serde_json::from_value(self.get("/activity").await.ok()["activities"].take()).unwrap()
    }

    /// Waits until exactly these paths are being worked on elsewhere.
    pub async fn sees_elsewhere(&self, paths: &[&str]) {
        let sees = async || {
            let activities = self.activities().await;
            let remote = activities.iter().filter(|activity| activity["machine"].is_string());
            remote.map(|activity| &activity["target"]).eq(paths)
        };
        eventually(&format!("the daemon sees {paths:?} elsewhere"), sees).await;
    }

    pub async fn sharing_status(&self) -> Value {
        self.get("/health").await.ok()["sharing"].take()
    }
}

impl Deref for Laptop {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.client
    }
}

/// On a free port, unless `flags` name one.
pub fn serve(terminal: &Terminal, flags: &[&str]) -> Command {
    let mut command = terminal.command(&["presence", "serve"]);
    command.args(flags).env("BEACON_HOME", terminal.path("home"));
    if !flags.contains(&"--port") {
        command.args(["--port", "0"]);
    }
    command.env_remove("BEACON_TTL_MS").env_remove("BEACON_LOG_LEVEL");
    command
}

/// Runs `serve`, and returns it with a client.
pub async fn listening(serve: &mut Command) -> (Background, Caller) {
    let mut daemon = Background::start(serve, "listening on").await;
    daemon.printed("\n").await;
    let client = last_announced(&daemon.log());
    (daemon, client)
}

/// A client of the address that the daemon has printed last.
pub fn last_announced(log: &str) -> Caller {
    let (_, rest) = log.rsplit_once("listening on http://").unwrap();
    Caller::new(rest.split_once(',').unwrap().0.parse().unwrap(), Clock::default())
}
