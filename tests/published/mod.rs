//! The published Python and TypeScript clients, unmodified, against the real server.

use std::{env, fs, os::unix::fs::symlink, path::Path};

use beam_client::{Handlers, Intent, Message};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    cli::terminal::{Background, Terminal, succeed},
    client::{account, client},
    support::{Directory, MINUTE, eventually},
};

/// Where the clients' ways of signing differ: key order, escapes, and the spelling of numbers.
pub fn awkward_payload() -> Value {
    json!({ "z": "Grüße 😀 \u{2028}", "10": [1.5, 1e-7, null], "9": { "b": true, "a": "\"\\" } })
}

/// Sets up a script of this repository, Python or TypeScript, to run in `terminal`.
pub fn script(terminal: &Terminal, path: &str) -> Command {
    let provided = |name| env::var_os(name).expect("scripts/test provides the published clients");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if path.ends_with(".py") {
        let mut python = terminal.prepare(Command::new(provided("BEAM_TEST_PYTHON")));
        python.arg(source);
        return python;
    }
    // Node looks for packages beside the script, so the script moves to where they are.
    let copy = terminal.path("script.mts");
    fs::copy(source, &copy).unwrap();
    if !terminal.path("node_modules").exists() {
        symlink(provided("BEAM_TEST_NODE_MODULES"), terminal.path("node_modules")).unwrap();
    }
    // Not the `tsx` command, whose child would survive it being killed.
    let mut node = terminal.prepare(Command::new("node"));
    node.args(["--import", "tsx"]).arg(copy);
    node
}

pub const PYTHON: &str = "tests/published/agent.py";
pub const TYPESCRIPT: &str = "tests/published/agent.ts";

pub async fn ask(terminal: &Terminal, agent: &str, arguments: &[&str]) -> Value {
    serde_json::from_str(&succeed(script(terminal, agent).args(arguments)).await).unwrap()
}

#[tokio::test]
async fn both_register_search_and_beat_and_the_prefix_makes_a_beat_count() {
    let directory = Directory::start().await;
    for (agent, id) in [(PYTHON, "py@acme.beam.directory"), (TYPESCRIPT, "ts@acme.beam.directory")]
    {
        let mut terminal = Terminal::at(&directory);
        terminal.run(&["identity", "new", id]).await;
        let seen = json!({ "lookedUp": id, "found": [id], "trust": 0.1, "missing": null });
        assert_eq!(ask(&terminal, agent, &["join", &id[..2]]).await, seen);
        assert_eq!(terminal.json(&["lookup"]).await["liveness"], "unknown");

        terminal.url = terminal.json(&["key"]).await["url"].as_str().unwrap().to_owned();
        ask(&terminal, agent, &["join", &id[..2]]).await;
        let healthy = async || terminal.json(&["lookup"]).await["liveness"] == "healthy";
        eventually("the beat counts", healthy).await;
    }
}

#[tokio::test]
async fn python_and_typescript_answer_each_other_and_rust() {
    let directory = Directory::start().await;
    let [py, ts, rust] = directory.agents(["py", "ts", "rust"]).await;
    let payload = awkward_payload();

    for (caller, calls_with, responder, responds_with) in
        [(&py, PYTHON, &ts, TYPESCRIPT), (&ts, TYPESCRIPT, &py, PYTHON)]
    {
        let home = Terminal::of(responder).with_key_of(responder);
        let _responding =
            Background::start(script(&home, responds_with).arg("respond"), "ready").await;

        // As mail first: once that is answered, a responder that polls is reachable too.
        let queued = client(&rust).queue(responder.id(), "repeat", &payload).await.unwrap();
        let reply = account(&rust).status(&queued.nonce, MINUTE).await.unwrap().reply.unwrap();
        assert!(reply.is_signed());
        assert_eq!(reply.payload::<Value>().unwrap(), json!({ "from": rust.id(), "got": payload }));

        let arguments = ["send", responder.id().as_str(), &payload.to_string()];
        let answer = ask(&Terminal::of(caller), calls_with, &arguments).await;
        assert_eq!(answer, json!({ "from": caller.id(), "got": payload }));
    }
}

#[tokio::test]
async fn rust_verifies_and_answers_what_both_send() {
    let directory = Directory::start().await;
    let [caller, rust] = directory.agents(["caller", "rust"]).await;
    let handlers = Handlers::new()
        .on("repeat", async |intent: Intent| intent.payload::<Value>())
        .on_talk(async |heard: Message, _| Ok(heard.text.to_uppercase().into()));
    let _rust = client(&rust).connect(handlers).await.unwrap();

    let (terminal, to, payload) = (Terminal::of(&caller), rust.id().as_str(), awkward_payload());
    for agent in [PYTHON, TYPESCRIPT] {
        assert_eq!(ask(&terminal, agent, &["send", to, &payload.to_string()]).await, payload);
        assert_eq!(ask(&terminal, agent, &["talk", to, "grüß"]).await, "GRÜSS");
    }
}

#[tokio::test]
async fn typescript_receives_without_a_key_once_it_has_written_to_echo() {
    let directory = Directory::start().await;
    let [ts, rust] = directory.agents(["ts", "rust"]).await;
    let home = Terminal::of(&ts);
    let _ts = Background::start(script(&home, TYPESCRIPT).arg("respond"), "ready").await;

    let reply = client(&rust).send(ts.id(), "repeat", &json!({})).await.unwrap();
    assert_eq!(reply.payload::<Value>().unwrap()["from"], rust.id().as_str());
}
