//! Each way in which a live intent can fail.

use serde_json::{Value, json};

use crate::support::{Agent, Directory, MINUTE};

#[tokio::test]
async fn a_malformed_or_altered_frame_is_invalid() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let sound = alice.echo(json!({ "n": 1 }));

    for (field, value) in [
        ("payload", json!({ "n": 2 })),
        ("payload", json!([1])),
        ("params", json!({ "n": 1 })),
        ("v", json!("2")),
        ("intent", json!("i".repeat(201))),
        ("nonce", json!("no spaces")),
        ("timestamp", json!("yesterday")),
        ("signature", json!("AAAA")),
        ("to", Value::Null),
    ] {
        let mut frame: Value = sound.text.parse().unwrap();
        frame[field] = value;
        directory.send(frame).await.refused(400, "INVALID_INTENT");
    }
    let repeated_key = sound.text.replace(r#"{"n":1}"#, r#"{"n":2,"n":1}"#);
    directory.send(repeated_key).await.refused(400, "INVALID_INTENT");
    directory.send(&sound).await.ok();
}

#[tokio::test]
async fn a_stale_frame_is_told_by_how_much() {
    let directory = Directory::start().await;
    let intent = directory.agent("alice").await.echo(json!({}));
    directory.clock.advance(10 * MINUTE);
    let why = directory.send(intent).await.refused(400, "INVALID_INTENT");
    let seconds = why.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
    assert!(seconds.max() >= Some(600_u32), "{why}");
}

#[tokio::test]
async fn both_ends_must_be_registered() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let nobody = Agent { identity: Agent::identity("nobody"), caller: directory.without_key() };
    directory.send(alice.intent(&nobody, json!({}))).await.refused(404, "NOT_FOUND");
    directory.send(nobody.intent(&alice, json!({}))).await.refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn a_socket_sends_only_as_its_agent_and_hears_of_a_refusal_twice() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.echo(json!({})));
    socket.send_intent(&intent).await;

    let error = socket.next_of("error").await;
    let result = socket.next_of("result").await["frame"].take();
    for message in [&error, &result] {
        assert_eq!([&message["errorCode"], &message["nonce"]], ["FORBIDDEN", &intent.nonce]);
    }
    assert_eq!(result["success"], false);
    directory.send(&intent).await.ok();
}

#[tokio::test]
async fn a_frame_that_could_not_be_delivered_may_be_sent_again() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = alice.intent(&bob, json!({ "bulk": "x".repeat(5000) }));
    alice.send(&intent).await.refused(503, "OFFLINE");

    let _narrow = bob.connect().await;
    alice.send(&intent).await.refused(413, "TOO_LARGE_FOR_RECIPIENT");

    let mut wide = bob.connect_with("&maxFrame=10000").await;
    let reply = alice.send(&intent);
    wide.answer_next(&bob, json!({})).await;
    reply.await.ok();
}

#[tokio::test]
async fn a_recipient_that_hangs_up_fails_the_intent_for_good() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, json!({})));
    let reply = alice.send(&intent);
    socket.next_of("intent").await;
    drop(socket);
    reply.await.refused(502, "DELIVERY_FAILED");

    let mut socket = bob.connect().await;
    alice.send(&intent).await.refused(502, "DELIVERY_FAILED");
    socket.assert_quiet().await;
}

#[tokio::test]
async fn a_recipient_that_keeps_silent_times_out_and_cannot_answer_later() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, json!({})));
    let reply = alice.send(&intent);
    socket.next_of("intent").await;
    directory.clock.advance(MINUTE);
    reply.await.refused(504, "TIMEOUT");

    socket.send_result(bob.result(&intent.nonce, json!({}))).await;
    socket.next_of("error").await;
    alice.send(&intent).await.refused(504, "TIMEOUT");
}

#[tokio::test]
async fn a_rule_or_a_suspension_refuses_a_frame_without_using_it_up() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, json!({})));

    let deny = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": "*", "effect": "deny" });
    let rule = bob.post("/acl", deny).await.expect(201);
    directory.send(&intent).await.refused(403, "FORBIDDEN");
    bob.delete(&format!("/acl/{}", rule["id"].as_str().unwrap())).await.expect(204);

    let operator = directory.operator();
    operator.post(&format!("/admin{}", alice.path("/suspend")), "").await.expect(204);
    directory.send(&intent).await.refused(403, "FORBIDDEN");
    operator.post(&format!("/admin{}", alice.path("/restore")), "").await.expect(204);

    let reply = directory.send(&intent);
    socket.answer_next(&bob, json!({})).await;
    reply.await.ok();
}
