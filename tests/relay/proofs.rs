//! Only a socket that has proved its agent is handed intents.

use insta::assert_json_snapshot;
use serde_json::json;

use crate::support::{Agent, Directory, Socket, eventually};

async fn assert_receives(socket: &mut Socket, agent: &Agent, sender: &Agent) {
    let reply = sender.send(sender.intent(agent, json!({})));
    socket.answer_next(agent, json!({})).await;
    reply.await.ok();
}

#[tokio::test]
async fn an_unknown_agent_or_a_wrong_key_is_refused_before_the_upgrade() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let as_alice = format!("/ws?beamId={}", alice.id());

    let unknown = directory.open_socket("/ws?beamId=nobody@beam.directory").await;
    unknown.unwrap_err().refused(404, "NOT_FOUND");
    let wrong_key = directory.with_key("bk_wrong").open_socket(&as_alice).await;
    wrong_key.unwrap_err().refused(401, "UNAUTHORIZED");
    bob.open_socket(&as_alice).await.unwrap_err().refused(403, "FORBIDDEN");
    directory.open_socket("/ws").await.unwrap_err().refused(400, "INVALID_REQUEST");
    directory.get(&as_alice).await.refused(400, "INVALID_REQUEST");
}

#[tokio::test]
async fn a_bare_socket_gets_nothing_and_displaces_nobody() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut bare = bob.connect_unproven().await;
    assert_json_snapshot!(bare.greeting, { ".challenge" => "[challenge]" }, @r#"
    {
      "beamId": "bob@acme.beam.directory",
      "challenge": "[challenge]",
      "proven": false,
      "type": "connected"
    }
    "#);

    let record = bob.record().await;
    assert_eq!([&record["connected"], &record["unprovenSocket"]], [false, true]);
    let why = alice.send(alice.intent(&bob, json!({}))).await.refused(503, "OFFLINE");
    assert!(why.contains("unproven"), "{why}");

    let mut proven = bob.connect().await;
    let _later = bob.connect_unproven().await;
    assert_receives(&mut proven, &bob, &alice).await;
    bare.assert_quiet().await;
}

#[tokio::test]
async fn a_signed_hello_proves_once() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let hello = bob.signed_body(json!({ "type": "connected" }));
    let (mut first, mut second) = (bob.connect_unproven().await, bob.connect_unproven().await);

    first.send(&hello).await;
    assert_eq!(first.next_of("connected").await["proven"], true);
    second.send(&hello).await;
    assert_eq!(second.next_of("error").await["errorCode"], "UNAUTHORIZED");
    assert_receives(&mut first, &bob, &alice).await;
}

#[tokio::test]
async fn a_hello_with_a_challenge_proves_only_the_socket_that_was_given_it() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let (mut own, mut other) = (bob.connect_unproven().await, bob.connect_unproven().await);
    let hello =
        bob.signed_body(json!({ "type": "connected", "challenge": own.greeting["challenge"] }));

    other.send(&hello).await;
    assert_eq!(other.next_of("error").await["errorCode"], "UNAUTHORIZED");
    own.send(&hello).await;
    assert_eq!(own.next_of("connected").await["proven"], true);
}

#[tokio::test]
async fn a_fresh_intent_to_echo_proves_and_no_other_does() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, mut alices) = (bob.connect_unproven().await, alice.connect().await);

    socket.send_intent(bob.intent(&alice, json!({}))).await;
    alices.answer_next(&alice, json!({})).await;
    socket.next_of("result").await;
    let used = bob.echo(json!({}));
    directory.send(&used).await.ok();
    socket.send_intent(&used).await;
    socket.next_of("result").await;
    assert_eq!(bob.record().await["connected"], false);

    socket.send_intent(bob.echo(json!({}))).await;
    socket.next_of("result").await;
    assert_receives(&mut socket, &bob, &alice).await;
}

#[tokio::test]
async fn allow_unproven_ends_for_an_agent_with_its_first_proof() {
    let mut directory = Directory::with_flags(&["--allow-unproven"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    assert_receives(&mut bob.connect_unproven().await, &bob, &alice).await;

    drop(bob.connect().await);
    eventually("bob is away", async || bob.record().await["connected"] == false).await;
    assert_eq!(bob.connect_unproven().await.greeting["proven"], false);
    directory.restart().await;
    assert_eq!(bob.connect_unproven().await.greeting["proven"], false);
}
