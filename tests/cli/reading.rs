//! `lookup`, `search`, `trust`, `stats` and `verify-domain`.

use std::env;

use serde_json::json;
use tokio::process::Command;

use super::{
    Terminal,
    terminal::{Background, assert_has, succeed},
};
use crate::support::{Directory, Zone, patiently};

#[tokio::test]
async fn agents_are_found_and_shown_in_tables() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    terminal.run(&["identity", "new", "clara@acme.beam.directory"]).await;
    terminal.run(&["register", "--name", "Clara", "--capability", "translate"]).await;
    directory.agent("bob").await;

    assert_eq!(
        terminal.run(&["search", "--capability", "translate"]).await,
        "ID                         TRUST  STATE    NAME   CAPABILITIES\n\
         clara@acme.beam.directory  0.10   offline  Clara  translate\n"
    );
    assert_eq!(terminal.run(&["search", "no", "such", "thing"]).await, "No agent matches.\n");
    assert_has(&terminal.run(&["search", "--limit", "1"]).await, "--cursor");
    assert_has(&terminal.run(&["lookup"]).await, "Clara");
    assert_has(&terminal.run(&["trust"]).await, "has trust 0.10");
    assert_has(&terminal.fail(&["lookup", "nobody@beam.directory"]).await, "not registered");
    assert_eq!(terminal.json(&["stats"]).await["totalAgents"], 2);
}

/// What `beam-directory` shows on a pseudo-terminal.
async fn on_a_screen(terminal: &Terminal, arguments: &[&str]) -> String {
    let mut python = terminal.prepare(Command::new(env::var_os("BEAM_TEST_PYTHON").unwrap()));
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]);
    succeed(python.arg(env!("CARGO_BIN_EXE_beam-directory")).args(arguments)).await
}

#[tokio::test]
async fn a_need_finds_an_agent_by_its_examples_and_only_people_get_it_unasked() {
    let directory = Directory::start().await;
    let (terminal, id) = (Terminal::at(&directory), "sky@acme.beam.directory");
    terminal.run(&["identity", "new", id]).await;
    terminal.run(&["register", "--example", "Rain, or snow?", "--example", "How warm?"]).await;
    let record = terminal.run(&["lookup"]).await;
    assert_has(&record, "Rain, or snow?");
    assert_has(&record, "How warm?");

    let table = terminal.run(&["search", "--need", "raining outside"]).await;
    assert!(table.starts_with("RELEVANCE  ID") && table.contains(id), "{table}");
    let words = ["search", "raining", "outside"];
    assert_eq!(terminal.run(&words).await, "No agent matches.\n");
    let screen = on_a_screen(&terminal, &words).await;
    assert!(screen.contains("--need") && screen.contains(id), "{screen}");
    let json = on_a_screen(&terminal, &["search", "raining", "outside", "--json"]).await;
    assert_has(&json, r#""items":[]"#);

    terminal.run(&["register", "--example", ""]).await;
    assert_eq!(terminal.json(&["lookup"]).await["examples"], json!([]));
}

#[tokio::test]
async fn another_agents_text_cannot_steer_the_terminal() {
    let directory = Directory::start().await;
    let hostile = "\x1b[2J\u{9b}0m\nID  forged@beam.directory";
    let mallory = directory.agent_with("mallory", json!({ "description": hostile })).await;
    let (terminal, id) = (Terminal::of(&mallory), mallory.id().as_str());
    terminal.run(&["send", id, hostile, &json!({ "text": hostile }).to_string(), "--queue"]).await;

    for arguments in [&["lookup", id][..], &["lookup", id, "--json"], &["inbox"], &["status"]] {
        let printed = terminal.run(arguments).await;
        assert_has(&printed, r"\u001b[2J\u009b0m");
        assert!(!printed.contains(['\x1b', '\u{9b}']) && !printed.contains("\nID  forged"));
    }
    assert_eq!(terminal.json(&["lookup", id]).await["description"], hostile);
}

#[tokio::test]
async fn verifying_a_domain_says_what_to_add_and_what_dns_shows() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let (terminal, name) = (Terminal::of(&bob), "_beam-verify.bob.example");
    let refusal = terminal.fail(&["verify-domain", "bob.example"]).await;
    assert_has(&refusal, "has no TXT record");
    assert_has(&refusal, "may repeat this answer for up to 30m");

    directory.dns.set(name, Zone::txt(&["typo"]));
    let mut command = terminal.command(&["verify-domain", "https://Bob.Example/", "--wait"]);
    let mut waiting = Background::start(&mut command, r#"has only ["typo"]"#).await;
    let log = waiting.log();
    let value = log.split_whitespace().find(|word| word.starts_with("beam-verify=")).unwrap();
    directory.dns.set(name, Zone::txt(&[value]));

    assert!(waiting.exited().await.success());
    assert_eq!(bob.record().await["domain"], "bob.example");
}

#[tokio::test]
async fn the_record_is_printed_before_dns_is_asked() {
    let dns = tokio::net::UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let flag = format!("--dns-server={}", dns.local_addr().unwrap());
    let directory = Directory::with_flags(&[&flag]).await;
    let terminal = Terminal::of(&directory.agent("bob").await);

    let running =
        Background::start(&mut terminal.command(&["verify-domain", "bob.example"]), "").await;
    patiently("DNS is asked", dns.recv(&mut [0; 512])).await.unwrap();

    assert_has(&running.log(), "beam-verify=");
}
