//! An intent goes to its recipient, and the result comes back to whoever asked.

use insta::assert_json_snapshot;
use serde_json::{Value, json};

use crate::support::{Directory, eventually};

#[tokio::test]
async fn frames_pass_through_unchanged_both_ways() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;

    let intent = alice.intent(&bob, json!({ "city": "Köln" }));
    let reply = directory.send(&intent);
    let frame: Value = intent.text.parse().unwrap();
    let key = alice.identity.public_key();
    let mut delivery = socket.next().await;
    assert!(delivery.as_object_mut().unwrap().remove("deadline").is_some());
    assert_eq!(delivery, json!({ "type": "intent", "frame": frame, "senderPublicKey": key }));

    let result = bob.result(&intent.nonce, r#"{"price":1.0}"#);
    socket.send_result(&result).await;
    let reply = reply.await;
    assert_eq!((reply.status, reply.text), (200, result));

    eventually("it is counted", async || bob.record().await["intentsHandled"] == 1).await;
    assert_eq!(directory.get("/stats").await.ok()["intentsProcessed"], 1);
}

#[tokio::test]
async fn a_failed_and_unsigned_result_is_still_an_answer() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let intent = alice.intent(&bob, json!({}));
    let reply = alice.send(&intent);
    socket.next_of("intent").await;

    let result = json!({
        "v": "1",
        "success": false,
        "nonce": intent.nonce,
        "timestamp": directory.clock.now(),
        "errorCode": "SOLD_OUT",
    });
    socket.send_result(&result).await;
    assert_eq!(reply.await.ok(), result);
}

#[tokio::test]
async fn echo_answers_with_the_payload() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let result = directory.send(alice.echo(json!({ "say": "hello" }))).await.ok();
    assert_json_snapshot!(result, {
        ".nonce" => "[nonce]", ".timestamp" => "[time]", ".signature" => "[signature]",
    }, @r#"
    {
      "nonce": "[nonce]",
      "payload": {
        "say": "hello"
      },
      "signature": "[signature]",
      "success": true,
      "timestamp": "[time]",
      "v": "1"
    }
    "#);
}

#[tokio::test]
async fn many_intents_share_a_socket_and_results_go_to_the_one_that_asked() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut asking, mut bystander) = (alice.connect_unproven().await, alice.connect().await);
    let mut answering = bob.connect().await;

    let intents: Vec<_> =
        (0..20).map(|number| alice.intent(&bob, json!({ "n": number }))).collect();
    for intent in &intents {
        asking.send_intent(intent).await;
    }
    for _ in &intents {
        answering.next_of("intent").await;
    }
    for (number, intent) in intents.iter().enumerate().rev() {
        answering.send_result(bob.result(&intent.nonce, json!({ "n": number }))).await;
        let result = asking.next_of("result").await["frame"].take();
        assert_eq!(
            (&result["nonce"], &result["payload"]["n"]),
            (&json!(intent.nonce), &json!(number))
        );
    }
    bystander.assert_quiet().await;
}

#[tokio::test]
async fn an_intent_waits_on_for_a_sound_result_from_its_recipient() {
    let directory = Directory::start().await;
    let [alice, bob, eve] = directory.agents(["alice", "bob", "eve"]).await;
    let mut socket = bob.connect().await;
    let intent = alice.intent(&bob, json!({}));
    let reply = alice.send(&intent);
    socket.next_of("intent").await;

    let (his, hers) = (bob.result(&intent.nonce, "{}"), eve.result(&intent.nonce, "{}"));
    for (mut outsider, result) in
        [(eve.connect().await, &hers), (bob.connect_unproven().await, &his)]
    {
        outsider.send_result(result).await;
        outsider.next_of("error").await;
    }
    eve.post(&intent.path("/result"), &hers).await.refused(404, "NOT_FOUND");
    for unsound in [hers, json!({ "nonce": intent.nonce }).to_string()] {
        socket.send_result(unsound).await;
        assert_eq!(socket.next_of("error").await["errorCode"], "INVALID_RESULT");
    }

    bob.post(&intent.path("/result"), bob.result(&intent.nonce, json!({ "sound": true })))
        .await
        .ok();
    assert_eq!(reply.await.ok()["payload"]["sound"], true);
}
