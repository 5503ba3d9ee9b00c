//! A Python agent streams a long answer and a file to a TypeScript caller, and no operator reads it.

use std::fs;

use serde_json::{Value, json};
use uuid::Uuid;

use super::{Authority, BOB, Writer, records::holds, start};
use crate::{
    cli::terminal::{Background, Terminal, assert_has},
    federation::ALICE,
    sdks::program,
    support::{Agent, eventually},
};

#[tokio::test]
async fn a_sealed_answer_outlives_both_directories_and_neither_can_read_it() {
    let authority = Authority::new().await;
    let (mut sites, [alice, bob]) = start(&authority).await;
    let (secrets, writer) = (Secrets::new(), Writer::start(&bob, true).await);
    let reader = Reader::start(&alice, &secrets, true).await;

    // Also while the task is open, since its end removes the intent's payload.
    let mut records = String::new();
    for site in &mut sites {
        site.kill().await;
        let written = writer.pieces();
        records += &site.dump().await;
        eventually("the handler writes on", async || writer.pieces() > written + 5).await;

        site.start().await;
        let written = writer.pieces();
        eventually("the stream goes on", async || reader.pieces() > written).await;
    }
    writer.finish();
    reader.check(&secrets).await;
    assert_eq!(writer.runs(), 1);
    assert_has(&writer.program.log(), &format!("writing for {ALICE}"));

    for site in &sites {
        assert_has(&site.log(), r#""level":"DEBUG""#);
        records += &(site.dump().await + &site.log());
    }
    assert_eq!(secrets.found_in(&records).await, [""; 0]);
}

#[tokio::test]
async fn the_same_search_finds_everything_of_a_plain_call() {
    let authority = Authority::new().await;
    let ([quay, harbor], [alice, bob]) = start(&authority).await;
    let (secrets, writer) = (Secrets::new(), Writer::start(&bob, false).await);
    let reader = Reader::start(&alice, &secrets, false).await;

    let while_open = [quay.dump().await, harbor.dump().await];
    writer.finish();
    reader.check(&secrets).await;

    // A file is kept only by the directory of the agent that has uploaded it.
    for (site, earlier, file) in [(&quay, 0, "upload"), (&harbor, 1, "download")] {
        let records = site.dump().await + &while_open[earlier];
        assert_eq!(secrets.found_in(&records).await, ["text", "note", "file name", file]);
    }
}

/// Random words, of which everything that the two agents say is made.
struct Secrets {
    text: String,
    note: String,
    file_name: String,
    file: String,
}

impl Secrets {
    fn new() -> Self {
        let [text, note, file_name, file] = [(); 4].map(|()| Uuid::new_v4().simple().to_string());
        Self { text, note, file_name, file }
    }

    fn line(&self) -> String {
        format!("{} grüßt 🌊 ", self.text).repeat(20)
    }

    /// No text, and longer than one request between directories holds. Any part has its word.
    fn upload(&self) -> Vec<u8> {
        (0..16_000_u32)
            .flat_map(|n| [&n.to_be_bytes()[..], self.file.as_bytes()].concat())
            .collect()
    }

    async fn found_in(&self, records: &str) -> Vec<&'static str> {
        let mut found = Vec::new();
        for (name, word) in [
            ("text", &self.text),
            ("note", &self.note),
            ("file name", &self.file_name),
            ("upload", &self.file),
            ("download", &self.file.chars().rev().collect::<String>()),
        ] {
            found.extend(holds(records, word).await.then_some(name));
        }
        found
    }
}

/// `programs/reader.ts`, calling Bob.
struct Reader {
    program: Background,
    home: Terminal,
}

impl Reader {
    /// Returns once the answer has begun to arrive.
    async fn start(agent: &Agent, secrets: &Secrets, sealed: bool) -> Self {
        let (home, file) = (Terminal::of(agent), &secrets.file_name);
        let payload = json!({ "line": secrets.line(), "note": secrets.note });
        let ask = json!({
            "from": agent.id(), "to": BOB, "sealed": sealed, "payload": payload, "file": file,
        });
        fs::write(home.path("ask.json"), ask.to_string()).unwrap();
        fs::write(home.path(file), secrets.upload()).unwrap();
        let mut command = program(&home, "reader.ts", include_str!("programs/reader.ts"));
        Self { program: Background::start(&mut command, "streaming").await, home }
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.home.path(name)).unwrap()
    }

    fn pieces(&self) -> usize {
        self.read("streamed.txt").iter().filter(|&&byte| byte == b'\n').count()
    }

    /// Asserts that it ends with every piece once and in order, and with the whole file.
    async fn check(mut self, secrets: &Secrets) {
        assert!(self.program.exited().await.success(), "{}", self.program.log());
        let seen: Value = serde_json::from_slice(&self.read("seen.json")).unwrap();
        assert_eq!(seen["notes"], json!([secrets.note]));

        let (pieces, line) = (seen["pieces"].as_u64().unwrap(), secrets.line());
        let text: String = (0..pieces).map(|piece| format!("{piece} {line}\n")).collect();
        for name in ["streamed.txt", "answer.txt"] {
            assert!(self.read(name) == text.as_bytes(), "{name} is not what was written");
        }
        let is_whole = self.read("download.bin").iter().eq(secrets.upload().iter().rev());
        assert!(is_whole, "the file came back altered");
    }
}
