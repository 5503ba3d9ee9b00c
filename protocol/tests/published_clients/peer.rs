//! A published client, running in its own interpreter.

use std::{
    env,
    ffi::OsString,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use beam_protocol::PublicKey;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{RECIPIENT, cases::Case};

/// An intent and a result as they go on the wire, and the key that signed them.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignedFrames {
    pub public_key: PublicKey,
    pub intent: String,
    pub result: String,
}

pub struct Peer {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    pub fn python() -> Self {
        Self::run(required_variable("BEAM_TEST_PYTHON"), "peer.py")
    }

    pub fn node() -> Self {
        // The script reads it, but would not explain its absence.
        required_variable("BEAM_TEST_NODE_MODULES");
        Self::run("node".into(), "peer.mjs")
    }

    fn run(interpreter: OsString, script: &str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/published_clients");
        let mut process = Command::new(&interpreter)
            .arg(folder.join(script))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| {
                panic!("cannot run {interpreter:?} ({error}): use scripts/test")
            });
        let answers = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Self { process, answers }
    }

    pub fn sign(&mut self, case: &Case) -> SignedFrames {
        self.ask(&json!({
            "operation": "sign",
            "to": RECIPIENT,
            "name": case.name,
            "payload": case.payload,
            "text": case.error_text,
            "success": case.success,
            "integerKeys": case.python_has_integer_keys,
            "asciiOnly": case.python_sends_ascii,
        }))
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> T {
        // Node's line reader also breaks at these two, which JSON leaves unescaped.
        let line =
            request.to_string().replace('\u{2028}', r"\u2028").replace('\u{2029}', r"\u2029");
        let requests = self.process.stdin.as_mut().expect("stdin is piped");
        writeln!(requests, "{line}").expect("the client has exited");

        let mut answer = String::new();
        self.answers.read_line(&mut answer).expect("the answer is not UTF-8");
        serde_json::from_str(&answer)
            .unwrap_or_else(|error| panic!("no usable answer to {line}: {error}"))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}

fn required_variable(name: &str) -> OsString {
    env::var_os(name)
        .unwrap_or_else(|| panic!("{name} is not set: run the tests with scripts/test"))
}
