//! A client in Python or JavaScript that a test steers: a line of JSON goes in, and one comes back.

use std::{env, path::Path, process::Stdio, time::Duration};

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout, Command},
    time::timeout,
};

/// On a busy machine, Python takes long just to import these libraries.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Puppet {
    orders: ChildStdin,
    reports: Lines<BufReader<ChildStdout>>,
    _process: Child,
}

/// The interpreter that has the pinned packages, in this folder and deaf to any proxy setting.
pub fn python() -> Command {
    let interpreter = env::var_os("BEAM_TEST_PYTHON").expect("scripts/test sets BEAM_TEST_PYTHON");
    let mut python = Command::new(interpreter);
    python.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doors"));
    python.env("no_proxy", "*").kill_on_drop(true);
    python
}

/// The scripts find their packages through `BEAM_TEST_NODE_MODULES`.
fn node() -> Command {
    let mut node = Command::new("node");
    node.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doors")).kill_on_drop(true);
    node
}

fn command_for(script: &str) -> Command {
    let mut interpreter = if script.ends_with(".mjs") { node() } else { python() };
    interpreter.arg(script);
    interpreter
}

impl Puppet {
    pub fn start(script: &str) -> Self {
        Self::spawn(&mut command_for(script))
    }

    /// One that trusts the certificate authority in the file `root`.
    pub fn start_trusting(root: &Path, script: &str) -> Self {
        Self::spawn(command_for(script).env("SSL_CERT_FILE", root).env("NODE_EXTRA_CA_CERTS", root))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (orders, reports) = (process.stdin.take().unwrap(), process.stdout.take().unwrap());
        Self { orders, reports: BufReader::new(reports).lines(), _process: process }
    }

    pub async fn ask(&mut self, order: Value) -> Value {
        self.orders.write_all(format!("{order}\n").as_bytes()).await.unwrap();
        let report = timeout(PATIENCE, self.reports.next_line()).await.expect("the client hangs");
        report.unwrap().expect("the client has crashed: see its stderr").parse().unwrap()
    }
}
