//! One agent's machine: a home folder in which both implementations keep their key.

use std::{
    env, fs,
    io::{Seek, Write},
    net::SocketAddr,
    ops::Deref,
    path::PathBuf,
};

use beam_directory::Clock;
use beam_protocol::{
    SecretKey,
    beacon::{BeaconId, KeyFile},
};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    cli::terminal::{Background, Terminal, succeed},
    doors::python::python,
    support::{Caller, patiently},
};

pub struct Home(Terminal);

impl Home {
    /// One with no key, whose commands can reach no directory.
    pub fn empty() -> Self {
        let nowhere = SocketAddr::from(([127, 0, 0, 1], 0));
        Self(Terminal::at(&Caller::new(nowhere, Clock::default())))
    }

    pub fn with_key() -> Self {
        Self::empty().holding(&SecretKey::generate())
    }

    pub fn at(directory: &Caller) -> Self {
        Self::without_key(directory).holding(&SecretKey::generate())
    }

    pub fn without_key(directory: &Caller) -> Self {
        Self(Terminal::at(directory))
    }

    pub fn holding(self, key: &SecretKey) -> Self {
        self.write(".beacon/identity/agent.key", &json!(KeyFile::new(key, None)).to_string());
        self
    }

    pub fn key_file(&self) -> PathBuf {
        self.path(".beacon/identity/agent.key")
    }

    pub fn id(&self) -> String {
        let file: KeyFile = fs::read_to_string(self.key_file()).unwrap().parse().unwrap();
        BeaconId::of(&file.public_key()).to_string()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Sets any program up to run here, out of reach of the developer's own keys.
    pub fn settle(&self, command: Command) -> Command {
        let mut command = self.prepare(command);
        for (name, _) in env::vars_os() {
            let prefixes = ["BEACON_", "BOTTUBE_", "MOLTBOOK_", "RUSTCHAIN_"];
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        // Or a test that names no mock would reach the real sites.
        command.env("BOTTUBE_URL", &self.url).env("MOLTBOOK_URL", &self.url);
        command.env("HOME", self.path(""));
        command
    }

    /// `beam-directory beacon` with these arguments.
    pub fn ours(&self, arguments: &[&str]) -> Command {
        self.settle(self.command(&[&["beacon"], arguments].concat()))
    }

    /// `beacon-skill`'s `beacon` with these arguments.
    pub fn theirs(&self, arguments: &[&str]) -> Command {
        let mut command = self.settle(python());
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/beacon/beacon_skill_cli.py"));
        command.args(arguments);
        command
    }

    pub async fn we(&self, arguments: &[&str]) -> Value {
        succeed(self.ours(arguments).arg("--json")).await.parse().unwrap()
    }

    /// The same for the words of a shell's `line`.
    pub async fn we_type(&self, line: &str) -> Value {
        let words = shlex::split(line).unwrap();
        self.we(&words.iter().map(String::as_str).collect::<Vec<_>>()).await
    }

    pub async fn we_print(&self, arguments: &[&str]) -> String {
        succeed(&mut self.ours(arguments)).await
    }

    pub async fn we_fail(&self, arguments: &[&str]) -> String {
        failure(&mut self.ours(arguments)).await
    }

    pub async fn they(&self, arguments: &[&str]) -> Value {
        self.they_print(arguments).await.parse().unwrap()
    }

    pub async fn they_print(&self, arguments: &[&str]) -> String {
        succeed(&mut self.theirs(arguments)).await
    }

    /// `beacon-skill` sends heartbeats, proposals and maydays only where its settings say.
    pub fn point_their_udp_at(&self, address: SocketAddr) {
        let (host, port) = (address.ip(), address.port());
        let udp = json!({ "enabled": true, "host": host, "port": port, "broadcast": false });
        let settings = json!({ "beacon": { "agent_name": "Zoë" }, "udp": udp });
        self.write(".beacon/config.json", &settings.to_string());
    }
}

impl Deref for Home {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.0
    }
}

/// The stdout and stderr of a command that must fail.
pub async fn failure(command: &mut Command) -> String {
    let output = patiently("the program ends", command.output()).await.unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

pub fn fed(mut command: Command, input: &str) -> Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    command.stdin(file);
    command
}

/// A listener of either implementation, on a free port.
pub struct Listener {
    pub program: Background,
    pub address: SocketAddr,
}

impl Listener {
    pub async fn start(mut command: Command) -> Self {
        let program = Background::start(&mut command, " until ").await;
        let log = program.log();
        let (_, rest) = log.split_once("Listening on ").unwrap();
        let rest = rest.trim_start_matches("udp:").trim_start_matches("http://");
        Self { address: rest.split([' ', '/']).next().unwrap().parse().unwrap(), program }
    }

    /// Ours, by `udp` or `webhook`, until it has accepted `count` envelopes.
    pub async fn ours(home: &Home, transport: &str, count: usize) -> Self {
        let count = count.to_string();
        let arguments = [transport, "listen", "127.0.0.1:0", "--json", "--count", &count];
        Self::start(home.ours(&arguments)).await
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// What it printed about each envelope, once it has ended by itself.
    pub async fn sightings(mut self) -> Vec<Value> {
        assert!(self.program.exited().await.success(), "{}", self.program.log());
        self.program.log().lines().filter_map(|line| line.parse().ok()).collect()
    }
}
