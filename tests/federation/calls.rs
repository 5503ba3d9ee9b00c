//! Live intents from one directory to another.

use serde_json::{Value, json};

use super::{ALICE, ALICES_STAND_IN, BOB, BOBS_STAND_IN, SECOND, arrived, outcome, start};
use crate::support::{Zone, eventually};

#[tokio::test]
async fn a_call_crosses_with_its_senders_own_frame_beside_it() {
    let (_companies, [alice, bob]) = start(&[]).await;
    let mut socket = bob.connect().await;

    let names = [(alice.id().as_str(), BOB), (ALICE, BOB), (alice.id().as_str(), BOBS_STAND_IN)];
    for (from, to) in names {
        let intent = alice.intent_between(from, to, r#"{"price":1.0}"#);
        let reply = alice.without_key().send(&intent);
        let delivery = socket.answer_next(&bob, json!({ "paid": true })).await;
        assert_eq!(reply.await.ok()["payload"], json!({ "paid": true }));

        let own: Value = serde_json::from_str(&intent.text).unwrap();
        let key = alice.identity.public_key();
        assert_eq!(
            delivery["remote"],
            json!({ "address": ALICE, "frame": own, "senderPublicKey": key })
        );
        for frame in [&delivery["frame"], &delivery["original"]["frame"]] {
            assert_eq!((&frame["from"], &frame["to"]), (&json!(ALICES_STAND_IN), &json!(bob.id())));
        }
        assert_eq!(delivery["original"]["frame"]["signature"], Value::Null);

        // The same frame again gets the stored result.
        assert_eq!(alice.send(&intent).await.ok()["nonce"], intent.nonce);
        let status = alice.get(&intent.path("")).await.ok();
        assert_eq!(
            [&status["to"], &status["fromAddress"], &status["toAddress"]],
            [BOBS_STAND_IN, ALICE, BOB]
        );
    }
    socket.assert_quiet().await;
    let listed = bob.get(&bob.path(&format!("/intents?from={ALICE}&to={BOB}"))).await.ok();
    assert_eq!(listed["intents"].as_array().unwrap().len(), names.len());
}

#[tokio::test]
async fn a_peers_refusal_keeps_its_code_and_leaves_the_nonce_free() {
    let (_companies, [alice, bob]) = start(&[]).await;
    let intent = alice.intent_to(BOB, "{}");
    assert!(alice.send(&intent).await.refused(503, "OFFLINE").contains("harbor.example"));
    alice.get(&intent.path("")).await.refused(404, "NOT_FOUND");

    let mut socket = bob.connect().await;
    let reply = alice.send(&intent);
    socket.answer_next(&bob, "{}").await;
    reply.await.ok();

    let large = alice.intent_to(BOB, json!({ "text": "x".repeat(5000) }));
    alice.send(large).await.refused(413, "TOO_LARGE_FOR_RECIPIENT");
    assert_eq!(outcome(&alice, "nobody@harbor.example").await, "NOT_FOUND");
}

#[tokio::test]
async fn a_domain_that_is_unknown_differs_from_one_that_is_down() {
    let ([quay, mut harbor], [alice, _]) = start(&[]).await;
    let unknown = alice.send(alice.intent_to("bob@nowhere.example", "{}")).await;
    assert!(unknown.refused(404, "NOT_FOUND").contains("_beam.nowhere.example"));

    quay.dns.set("_beam.broken.example", Zone::ServFail);
    assert_eq!(outcome(&alice, "bob@broken.example").await, "UNAVAILABLE");

    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let terms = json!({ "effect": "allow", "url": format!("http://{closed}"), "key": alice.identity.public_key() });
    quay.operator().put("/admin/peers/down.example", terms).await.ok();
    assert_eq!(outcome(&alice, "bob@down.example").await, "UNAVAILABLE");
    assert!(
        quay.peer("down.example").await["lastError"]
            .as_str()
            .unwrap()
            .contains("could not be reached")
    );

    harbor.directory.restart_with(&["--federation=off"]).await;
    eventually("it says so", async || outcome(&alice, BOB).await == "FORBIDDEN").await;
}

#[tokio::test]
async fn a_long_call_has_its_deadline_at_both_and_can_be_cancelled() {
    let (_companies, [alice, bob]) = start(&[]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent_to(BOB, "{}"));
    let reply = alice.post("/intents/send?timeout=600", &intent);
    let deadline = socket.next_of("intent").await["deadline"]
        .as_str()
        .unwrap()
        .parse::<chrono::DateTime<chrono::Utc>>();
    assert!((500..=600).contains(&(deadline.unwrap() - alice.clock.now()).num_seconds()));

    bob.post(&intent.path("/progress"), json!({ "run": "a", "seq": 1, "text": "So" })).await.ok();
    assert_eq!(alice.follow(&intent.nonce).await.next_of("progress").await["text"], "So");

    alice.post(&intent.path("/cancel"), "").await.ok();
    reply.await.refused(409, "CANCELED");
    assert_eq!(socket.next_of("cancel").await["nonce"], intent.nonce);
}

#[tokio::test]
async fn a_call_ends_when_the_other_directory_has_restarted_without_it() {
    let ([quay, mut harbor], [alice, bob]) = start(&[]).await;
    let (_socket, intent) = (bob.connect().await, alice.intent_to(BOB, "{}"));
    let reply = alice.post("/intents/send?timeout=3600", &intent);
    arrived(&bob, &intent).await;

    quay.link.cut();
    harbor.directory.restart().await;
    quay.link.restore();
    eventually("a reminder has found that out", async || {
        quay.clock.advance(10 * SECOND);
        alice.get(&intent.path("")).await.ok()["status"] == "failed"
    })
    .await;
    reply.await.refused(502, "DELIVERY_FAILED");
}
