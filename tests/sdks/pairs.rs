//! One scenario, for a caller in each language with a worker in each.
//!
//! A caller has its worker greet, fail in three ways, echo `awkward.json`, reverse a file, wait
//! until it is cancelled, and count aloud until there is a file `enough`. Then it writes what it
//! has seen to `seen.json`. The directory is killed while all nine pairs are counting.

use std::fs;

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::process::Command;

use super::{program, read};
use crate::{
    cli::terminal::{Background, Terminal, assert_has},
    client::worker::program as test_as_program,
    support::{Caller, Database, Process, eventually},
};

const LANGUAGES: [&str; 3] = ["python", "typescript", "rust"];
const FILE_BYTES: usize = 3_000_000;

/// What follows each number of the count. Some of it ends a line for one reader or another.
const SEPARATOR: &str = " 🌊\r\n\ndata: \u{2028}\u{85}\u{feff}\"\\";

#[tokio::test]
async fn every_sdk_works_with_every_other_and_outlives_the_directory() {
    let database = Database::create().await;
    let database_flag = format!("--database-url={}", database.url);
    let mut directory = Process::serve(&[&database_flag]).await;
    let workers = join_all(LANGUAGES.map(|language| Worker::start(&directory, language))).await;
    let pairs = workers.iter().flat_map(|worker| LANGUAGES.map(|language| (language, worker)));
    let pairs = pairs.map(|(language, worker)| Pair::start(&directory, language, worker));
    let pairs = join_all(pairs).await;

    directory.signal(Signal::SIGKILL);
    directory.exited().await;
    let directory =
        Process::serve(&[&database_flag, &format!("--listen={}", directory.address)]).await;
    for worker in &workers {
        worker.is_connected_to(&directory).await;
        fs::write(worker.home.path("enough"), "").unwrap();
    }

    for pair in pairs {
        pair.check().await;
    }
}

fn peer(home: &Terminal, language: &str, id: &str) -> Command {
    let mut command = match language {
        "python" => program(home, "peer.py", &read("tests/sdks/peer.py")),
        "typescript" => program(home, "peer.ts", &read("tests/sdks/peer.ts")),
        _ => test_as_program(home, "sdks::peer::main"),
    };
    command.env("ID", id).env_remove("WORKER");
    command
}

struct Worker {
    language: &'static str,
    id: String,
    program: Background,
    home: Terminal,
}

impl Worker {
    async fn start(directory: &Caller, language: &'static str) -> Self {
        let (home, id) = (Terminal::at(directory), format!("{language}@beam.directory"));
        let program = Background::start(&mut peer(&home, language, &id), "").await;
        let worker = Self { language, id, program, home };
        worker.is_connected_to(directory).await;
        worker
    }

    async fn is_connected_to(&self, directory: &Caller) {
        let path = format!("/agents/{}", self.id);
        let is_connected = async || directory.get(&path).await.json()["connected"] == true;
        eventually(&format!("{} is connected", self.id), is_connected).await;
    }
}

struct Pair<'a> {
    caller: String,
    worker: &'a Worker,
    upload: Vec<u8>,
    program: Background,
    home: Terminal,
}

impl<'a> Pair<'a> {
    /// Returns once the count has begun to arrive.
    async fn start(directory: &Caller, language: &str, worker: &'a Worker) -> Self {
        let home = Terminal::at(directory);
        let mut upload = vec![0; FILE_BYTES];
        rand::fill(&mut upload[..]);
        fs::write(home.path("upload.bin"), &upload).unwrap();
        fs::write(home.path("awkward.json"), read("tests/sdks/awkward.json")).unwrap();

        let caller = format!("{language}-to-{}@beam.directory", worker.language);
        let mut command = peer(&home, language, &caller);
        command.env("WORKER", &worker.id).env("SEPARATOR", SEPARATOR);
        let program = Background::start(&mut command, "streaming").await;
        let has_stopped = async || worker.program.log().contains(&format!("stopped for {caller}"));
        eventually(&format!("the cancel of {caller} stops its handler"), has_stopped).await;
        Self { caller, worker, upload, program, home }
    }

    async fn check(mut self) {
        let caller = &self.caller;
        // Shown if an assertion fails.
        println!("checking {caller}");
        assert!(self.program.exited().await.success(), "{}", self.program.log());
        let text = fs::read_to_string(self.home.path("seen.json")).unwrap();
        let seen: Value = serde_json::from_str(&text).unwrap();

        assert_eq!(seen["greeting"], json!({ "message": format!("Hello, {caller}!") }));
        assert_eq!(seen["refuse"], json!({ "code": "SOLD_OUT", "message": "none are left" }));
        assert_eq!(seen["crash"]["code"], "INTENT_HANDLER_ERROR");
        assert_eq!(seen["unknown"]["code"], "INTENT_NOT_FOUND");
        assert_has(seen["unknown"]["message"].as_str().unwrap(), "unknown");
        assert_eq!(seen["note"], "waiting");
        assert_eq!(seen["canceled"]["code"], "CANCELED");

        let Echoed { echo } = serde_json::from_str(&text).unwrap();
        assert_eq!(echo, serde_json::from_str(&read("tests/sdks/awkward.json")).unwrap());

        let download = fs::read(self.home.path("download.bin")).unwrap();
        assert!(download.iter().eq(self.upload.iter().rev()), "the file came back altered");

        let pieces = seen["counted"]["pieces"].as_u64().unwrap();
        let count: String = (0..pieces).map(|piece| format!("{piece}{SEPARATOR}")).collect();
        assert_eq!(seen["streamed"], count);
        assert_eq!(seen["counted"], json!({ "pieces": pieces, "message": count }));
        let runs = self.worker.program.log().matches(&format!("counting for {caller}")).count();
        assert_eq!(runs, 1);
    }
}

#[derive(Deserialize)]
struct Echoed {
    echo: Awkward,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Awkward {
    /// Sent as integers. In the files they are strings, which every reader of JSON keeps whole.
    integers: Vec<String>,
    values: Values,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Values {
    numbers: Vec<Number>,
    text: Value,
}

/// The nearest float, however it is spelled. serde_json's own parser may be one bit off.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(from = "Box<RawValue>")]
struct Number(f64);

impl From<Box<RawValue>> for Number {
    fn from(spelled: Box<RawValue>) -> Self {
        Self(spelled.get().parse().unwrap())
    }
}
