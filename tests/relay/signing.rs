//! Both signing forms, and what a recipient is given to check.

use beam_protocol::{Nonce, PublicKey};
use serde_json::{Value, json};

use crate::support::{Agent, Directory};

/// A frame as the Python client signs it. `params` must be in sorted order and in ASCII.
fn python_frame(from: &Agent, to: &Agent, params: &str) -> String {
    let members = format!(
        r#""from":"{}","intent":"test.ask","nonce":"{}","params":{params},"timestamp":"{}","to":"{}","v":"1""#,
        from.id(),
        Nonce::random(),
        from.clock.now().format("%FT%T%.6f+00:00"),
        to.id(),
    );
    let signature = from.identity.sign(format!("{{{members}}}").as_bytes());
    format!(r#"{{{members},"signature":"{signature}"}}"#)
}

/// The TypeScript client's check, for a payload that JavaScript would print as we do.
fn passes_in_javascript(delivery: &Value) -> bool {
    let frame = &delivery["frame"];
    let fields = ["from", "to", "intent", "payload", "timestamp", "nonce"];
    let members = fields.map(|name| format!(r#""{name}":{}"#, frame[name])).join(",");
    let key: PublicKey = delivery["senderPublicKey"].as_str().unwrap().parse().unwrap();
    let signature = frame["signature"].as_str().unwrap().parse().unwrap();
    key.verifies(format!(r#"{{"type":"intent",{members}}}"#).as_bytes(), &signature)
}

#[tokio::test]
async fn a_sorted_frame_arrives_attested_with_its_original_beside_it() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;

    // httpx sends raw UTF-8 for a text that was signed with escapes.
    let frame = python_frame(&alice, &bob, r#"{"city":"K\u00f6ln"}"#).replace(r"\u00f6", "ö");
    let reply = directory.send(&frame);
    let delivery = socket.answer_next(&bob, json!({})).await;
    reply.await.ok();

    assert!(passes_in_javascript(&delivery));
    assert_eq!(delivery["frame"]["payload"], json!({ "city": "Köln" }));
    assert_eq!(delivery["attestedBy"], "directory");
    let description = directory.get("/.well-known/beam-directory.json").await.ok();
    assert_eq!(delivery["senderPublicKey"], description["publicKey"]);
    let (frame, key) = (frame.parse::<Value>().unwrap(), alice.identity.public_key());
    assert_eq!(delivery["original"], json!({ "frame": frame, "senderPublicKey": key }));
}

#[tokio::test]
async fn numbers_and_odd_text_are_relayed_as_written() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;

    let payload = r#"{"a":1.0,"b":1e-07,"c":12345678901234567890,"d":"\u0000\ud800"}"#;
    let _unanswered = directory.send(python_frame(&alice, &bob, payload));
    let delivery = socket.next_text().await;
    assert!(delivery.contains(&format!(r#""payload":{payload}"#)), "{delivery}");

    let echo = alice.echo(payload);
    for attempt in ["answered", "stored"] {
        let reply = directory.send(&echo).await;
        assert!(reply.text.contains(payload), "as {attempt}: {}", reply.text);
    }
}

#[tokio::test]
async fn fields_that_the_ordered_form_does_not_cover_are_dropped() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;

    let padded = alice.intent(&bob, json!({})).text.replacen('{', r#"{"approved":true,"#, 1);
    let reply = directory.send(padded);
    let delivery = socket.answer_next(&bob, json!({})).await;
    reply.await.ok();
    assert!(passes_in_javascript(&delivery));
    assert!(!delivery.to_string().contains("approved"), "{delivery}");
}

#[tokio::test]
async fn an_unsigned_intent_needs_its_senders_proof_and_arrives_attested() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let frame = alice.draft(bob.id(), json!({})).unsigned(alice.id()).unwrap();

    directory.send(&frame).await.refused(400, "INVALID_INTENT");
    bob.send(&frame).await.refused(400, "INVALID_INTENT");

    let reply = alice.send(&frame);
    let delivery = socket.answer_next(&bob, json!({})).await;
    reply.await.ok();
    assert!(passes_in_javascript(&delivery));
    assert_eq!(delivery["attestedBy"], "directory");
}
