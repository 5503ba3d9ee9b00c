//! `send --queue`, `inbox`, `answer`, `discard`, `status` and `webhook`.

use std::fs::{self, File};

use super::{
    Terminal,
    terminal::{Background, assert_has, succeed},
};
use crate::{
    client::account,
    support::{Directory, eventually},
};

#[tokio::test]
async fn mail_is_read_answered_and_followed_with_numbers_as_written() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (sender, recipient) = (Terminal::of(&alice), Terminal::of(&bob));
    fs::write(sender.path("order.json"), "\u{feff}{\r\n  \"price\": 1.50\r\n}\r\n").unwrap();
    let mut send =
        sender.command(&["send", bob.id().as_str(), "order", "-", "--queue", "--nonce=n1"]);
    let receipt = succeed(send.stdin(File::open(sender.path("order.json")).unwrap())).await;
    assert_has(&receipt, "beam-directory status n1");

    assert_has(&recipient.run(&["inbox", "--wait", "--json"]).await, r#""payload":{"price":1.50}"#);
    let (status, _) = tokio::join!(
        sender.run(&["status", "n1", "--wait"]),
        recipient.run(&["answer", "n1", r#"{"total":3.00}"#]),
    );
    assert_has(&status, r#"{"total":3.00}"#);
    assert_has(&sender.run(&["status"]).await, "answered");
    assert_eq!(account(&alice).api_keys().await.unwrap().len(), 1);
}

#[tokio::test]
async fn mail_can_be_refused_or_discarded() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    for nonce in ["n1", "n2"] {
        terminal.run(&["send", bob.id().as_str(), "order", "--queue", "--nonce", nonce]).await;
    }
    terminal.run(&["inbox"]).await;
    let again = terminal.run(&["inbox"]).await;
    for part in ["hidden for a minute", "n1", "n2"] {
        assert_has(&again, part);
    }
    terminal.run(&["answer", "n1", "--fail", "sold out"]).await;
    terminal.run(&["discard", "n2"]).await;

    assert_has(&terminal.run(&["status", "n1"]).await, "sold out");
    assert_has(&terminal.run(&["status"]).await, "answered: failure");
    assert_has(&terminal.run(&["status", "n2"]).await, "discarded");
    assert_eq!(terminal.run(&["inbox"]).await, "The inbox is empty.\n");
}

#[tokio::test]
async fn a_poller_shows_as_online_and_leaves_no_key_behind_when_it_is_killed() {
    let directory = Directory::start().await;
    let [bob, _away] = directory.agents(["bob", "away"]).await;
    let terminal = Terminal::of(&bob);
    let mut waiting = Background::start(&mut terminal.command(&["inbox", "--wait"]), "").await;
    eventually("it polls", async || bob.record().await["reachableBy"] == "poll").await;

    let found = terminal.run(&["search", "--reachable"]).await;
    assert!(
        found.contains("bob@") && found.contains("online") && !found.contains("away@"),
        "{found}"
    );
    assert_has(&terminal.run(&["lookup"]).await, "poll");
    waiting.kill().await;
    assert_eq!(account(&bob).api_keys().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_webhook_is_set_and_removed() {
    let directory = Directory::with_flags(&["--webhook-allow=127.0.0.1/32"]).await;
    let bob = directory.agent("bob").await;
    let terminal = Terminal::of(&bob);
    let hook = format!("{}/hook", terminal.url);
    assert_has(&terminal.run(&["webhook", "set", &hook]).await, "whsec_");

    terminal.run(&["webhook", "remove"]).await;
    assert_has(&terminal.fail(&["send", bob.id().as_str(), "ask"]).await, "OFFLINE");
}
