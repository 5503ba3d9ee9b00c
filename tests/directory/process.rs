//! The binary as an operator runs it: its own Postgres, its signals and its log.

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Database, OPERATOR_TOKEN, Process, eventually};

#[tokio::test]
async fn sigterm_finishes_what_is_in_flight_and_exits_with_0() {
    let database = Database::create().await;
    let flags = ["--database-url", database.url.as_str(), "--shutdown-grace=40s"];
    let mut server = Process::serve(&flags).await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let intent = alice.intent(&bob, json!({}));
    let reply = alice.send(&intent);
    socket.next_of("intent").await;

    server.signal(Signal::SIGTERM);
    eventually("it drains", async || server.get("/ready").await.status == 503).await;
    alice.send(alice.intent(&bob, json!({}))).await.refused(503, "UNAVAILABLE");
    socket.send_result(bob.result(&intent.nonce, json!({ "late": true }))).await;

    assert_eq!(reply.await.ok()["payload"]["late"], true);
    assert_eq!(socket.closed().await, Some(1001));
    assert_eq!(server.exited().await.code(), Some(0));
}

#[tokio::test]
async fn the_private_postgres_serves_one_server_and_survives_its_death() {
    let folder = TempDir::new().unwrap();
    let flags = ["--data-dir", folder.path().to_str().unwrap()];
    let mut first = Process::serve(&flags).await;
    let alice = first.agent("alice").await;

    let Err(why) = Process::try_serve(&flags).await else { panic!("a second server started") };
    assert!(why.contains(flags[1]), "{why}");

    first.signal(Signal::SIGKILL);
    first.exited().await;
    let mut second = Process::serve(&flags).await;
    alice.at(&second).get(&alice.path("/api-keys")).await.ok();

    second.signal(Signal::SIGINT);
    assert_eq!(second.exited().await.code(), Some(0));
}

#[tokio::test]
async fn the_log_shows_no_key_and_no_payload_at_any_level() {
    let database = Database::create().await;
    let mut server =
        Process::serve(&["--database-url", database.url.as_str(), "--log=trace"]).await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let (key, payload) = (alice.api_key(), json!({ "say": "confidential" }));

    server.get(&format!("/k/{key}/agents/search?apiKey={key}")).await.ok();
    server.get(&format!("/agents/{key}")).await.expect(400);
    server.get(&format!("/{key}")).await.expect(404);
    assert_eq!(server.operator().get("/metrics").await.status, 200);
    let address = format!("/ws?beamId={}&apiKey={}", bob.id(), bob.api_key());
    let mut socket = server.open_socket(&address).await.unwrap();
    let reply = alice.send(alice.intent(&bob, &payload));
    socket.answer_next(&bob, &payload).await;
    reply.await.ok();
    socket.send_intent(&payload).await;
    socket.next_of("error").await;
    drop(socket);
    server.signal(Signal::SIGTERM);
    server.exited().await;

    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    assert!(lines.iter().any(|line| line["route"] == "/intents/send"), "{log}");
    for secret in [key, bob.api_key(), OPERATOR_TOKEN, "confidential"] {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
}

#[test]
fn every_setting_is_documented() {
    let help = Process::command().args(["serve", "--help"]).output().unwrap().stdout;
    let help = String::from_utf8(help).unwrap();
    let (own, shared_with_clients) = help.split_once("Client options:").unwrap();
    assert!(own.contains("BEAM_LISTEN"));
    for (help, page) in [
        (own, include_str!("../../docs/configuration.md")),
        (shared_with_clients, include_str!("../../docs/command-line.md")),
    ] {
        let words = help.split(|c: char| !(c.is_ascii_alphabetic() || c == '-' || c == '_'));
        for setting in words.filter(|word| word.starts_with("--") || word.starts_with("BEAM_")) {
            assert!(setting == "--help" || page.contains(&format!("`{setting}`")), "{setting}");
        }
    }
}
