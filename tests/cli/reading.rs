//! `lookup`, `search`, `trust`, `stats` and `verify-domain`.

use serde_json::json;

use super::{
    Terminal,
    terminal::{Background, assert_has},
};
use crate::support::{Directory, Zone};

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
    assert_has(&terminal.fail(&["verify-domain", "bob.example"]).await, "has no TXT record");

    directory.dns.set(name, Zone::txt(&["typo"]));
    let mut command = terminal.command(&["verify-domain", "https://Bob.Example/", "--wait"]);
    let mut waiting = Background::start(&mut command, r#"has only ["typo"]"#).await;
    let log = waiting.log();
    let value = log.split_whitespace().find(|word| word.starts_with("beam-verify=")).unwrap();
    directory.dns.set(name, Zone::txt(&[value]));

    assert!(waiting.exited().await.success());
    assert_eq!(bob.record().await["domain"], "bob.example");
}
