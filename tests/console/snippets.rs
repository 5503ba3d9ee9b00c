//! The code on an agent's page, run as it is shown.

use std::{env, path::Path};

use beam_client::{Handlers, Intent};
use serde_json::{Value, json};
use tokio::process::Command;

use super::browser::Browser;
use crate::{
    cli::terminal::{Terminal, assert_has, succeed},
    client::client,
    sdks::program,
    support::Directory,
};

const WAIT: &str = "Wait for the answer";

#[tokio::test]
async fn every_snippet_calls_the_agent_or_leaves_it_mail() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let crier = directory.agent_with("crier", json!({ "capabilities": ["text.shout"] })).await;
    let shout = async |intent: Intent| {
        Ok(json!({ "loud": intent.payload::<Value>()?["text"].to_string().to_uppercase() }))
    };
    let _crier = client(&crier).connect(Handlers::new().on("text.shout", shout)).await.unwrap();

    let terminal = Terminal::of(&alice);
    let shell = |script: &str| {
        let binaries = Path::new(env!("CARGO_BIN_EXE_beam-directory")).parent().unwrap();
        let mut shell = terminal.prepare(Command::new("sh"));
        shell.env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
        shell.env("MY_BEAM_ID", alice.id().as_str()).env("MY_API_KEY", alice.api_key());
        shell.args(["-c", script]);
        shell
    };

    let page = format!("/console/agents/{}", crier.id());
    let mut browser = Browser::visiting(&directory, &page).await;
    browser.sees("from beam_agent import Agent").await;
    let languages = ["Python", "TypeScript", "Command line", "curl"];
    for (way, language) in [WAIT, "Queue as mail"].map(|way| languages.map(|it| (way, it))).concat()
    {
        browser.click(way).await;
        browser.click(language).await;
        let snippet = browser.evaluate("document.querySelector('pre').textContent").await;
        let snippet = snippet.as_str().unwrap();
        let mut command = match language {
            "Python" => program(&terminal, "snippet.py", snippet),
            "TypeScript" => program(&terminal, "snippet.ts", snippet),
            _ => shell(snippet),
        };
        // The snippet itself must say where the directory is.
        let printed = succeed(command.env("BEAM_URL", "unset")).await;
        if way == WAIT {
            assert_has(&printed, "HELLO");
        }
    }
    let received = crier.get(&crier.path("/intents?limit=4")).await.ok();
    let received = received["intents"].as_array().unwrap();
    assert_eq!(received.iter().filter(|intent| intent["queued"] == true).count(), 4);
    browser.sees("Set MY_BEAM_ID to your agent's Beam ID").await;
    browser.finish().await;
}
