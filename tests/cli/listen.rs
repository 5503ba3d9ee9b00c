//! `listen`, with and without a program.

use std::{fs, io, process::Stdio};

use serde_json::json;

use super::{
    Terminal,
    terminal::{Background, assert_has},
};
use crate::{
    client::{account, client},
    support::{Directory, MINUTE, eventually, patiently},
};

pub async fn listen(terminal: &Terminal, flags: &[&str]) -> Background {
    Background::start(terminal.command(&["listen"]).args(flags), "Listening").await
}

#[tokio::test]
async fn a_senders_words_reach_the_program_as_data_only() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let terminal = Terminal::of(&bob);
    let program = r#"printf '%s|%s|' "$BEAM_FROM" "$BEAM_INTENT"; cat; echo "$BEAM_INTENT" >&2"#;
    let listener = listen(&terminal, &["--exec", program]).await;

    let name = "$(touch marker); touch marker \x1b[2J";
    let sent = ["send", bob.id().as_str(), name, r#"{"price":1.0}"#];
    let message = format!(r#"{}|{name}|{{"price":1.0}}"#, alice.id());
    assert_eq!(Terminal::of(&alice).json(&sent).await["payload"], json!({ "message": message }));
    assert!(!terminal.path("marker").exists());
    assert!(!listener.log().contains('\x1b'));
}

#[tokio::test]
async fn a_program_that_goes_wrong_fails_its_intent_and_no_other() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let (terminal, id) = (Terminal::of(&bob), bob.id().as_str());
    let program = "case $BEAM_INTENT in
        refuse) echo sold out; echo private >&2; exit 1;;
        crash) exit 3;;
        flood) yes;;
        hang) sleep 600;;
    esac";
    let _listener = listen(&terminal, &["--exec", program, "--timeout", "3s"]).await;

    for (intent, reason) in [
        ("refuse", "answered: sold out (INTENT_HANDLER_ERROR)"),
        ("crash", "exit status: 3"),
        ("flood", "wrote over 262144 bytes"),
        ("hang", "did not finish within 3s"),
    ] {
        assert_has(&terminal.fail(&["send", id, intent]).await, reason);
    }
    let unread = json!({ "text": "x".repeat(100_000) }).to_string();
    assert_eq!(terminal.run(&["send", id, "ignore", &unread]).await, "{}\n");
}

#[tokio::test]
async fn a_child_in_the_background_neither_delays_the_answer_nor_is_killed() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    let child = "for _ in $(seq 600); do [ -e go ] && break; sleep 0.1; done; touch survived";
    let program = format!("({child}) & echo started");
    let _listener = listen(&terminal, &["--exec", &program, "--timeout", "10s"]).await;

    let answer = terminal.run(&["send", bob.id().as_str(), "start"]).await;
    assert_eq!(answer, "{\"message\":\"started\"}\n");
    fs::write(terminal.path("go"), "").unwrap();
    eventually("the child goes on", async || terminal.path("survived").exists()).await;
}

#[tokio::test]
async fn a_program_inherits_every_variable_but_the_secrets() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    let program = r#"echo "$BEAM_ADMIN_TOKEN$BEAM_API_KEY$DATABASE_URL$NATS_URL$COLOUR""#;
    let mut command = terminal.command(&["listen", "--exec", program]);
    command.envs(["BEAM_ADMIN_TOKEN", "DATABASE_URL", "NATS_URL"].map(|name| (name, "secret")));
    command.env("BEAM_API_KEY", bob.api_key()).env("COLOUR", "teal");
    let _listener = Background::start(&mut command, "Listening").await;

    let answer = terminal.run(&["send", bob.id().as_str(), "tell"]).await;
    assert_eq!(answer, "{\"message\":\"teal\"}\n");
}

#[tokio::test]
async fn it_outlives_a_restart_and_yields_to_a_newer_listener() {
    let mut directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    let mut older = listen(&terminal, &[]).await;

    directory.restart().await;
    older.printed("reconnected").await;
    let sent = ["send", bob.id().as_str(), "note", r#"{"n":1}"#];
    assert_eq!(terminal.run(&sent).await, "{\"received\":true}\n");
    assert_has(&older.log(), r#"note  {"n":1}"#);

    let _newer = listen(&terminal, &[]).await;
    assert_eq!(older.exited().await.code(), Some(1));
    assert_has(&older.log(), "REPLACED");
}

#[tokio::test]
async fn ctrl_c_lets_a_running_program_answer() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    let program = "echo started >&2; until [ -e go ]; do sleep 0.1; done; echo finished";
    let mut listener = listen(&terminal, &["--exec", program]).await;
    let queued = client(&bob).queue(bob.id(), "slow", &json!({})).await.unwrap();
    listener.printed("started").await;

    listener.interrupt();
    fs::write(terminal.path("go"), "").unwrap();
    assert!(listener.exited().await.success());
    let reply = account(&bob).status(&queued.nonce, MINUTE).await.unwrap().reply.unwrap();
    assert_eq!(reply.payload_json().unwrap(), r#"{"message":"finished"}"#);
}

#[tokio::test]
async fn mail_that_could_not_be_printed_is_not_acknowledged() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    client(&bob).queue(bob.id(), "precious", &json!({})).await.unwrap();

    let (_, closed) = io::pipe().unwrap();
    let child = terminal.command(&["listen"]).stdout(closed).stderr(Stdio::null()).spawn();
    assert!(patiently("it stops", child.unwrap().wait()).await.unwrap().success());
    let next = listen(&terminal, &[]).await;
    eventually("the mail comes again", async || next.log().contains("precious")).await;
}
