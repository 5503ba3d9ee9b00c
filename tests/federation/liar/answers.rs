//! The liar answers what it was not asked, or answers badly.

use serde_json::{Value, json};

use super::{MALLORY, MockPeer, start, with};
use crate::{
    federation::{ALICE, ended, mail},
    support::{Intent, eventually},
};

/// The update by which `peer` says that `frame` is its agent's result of `intent`.
fn result(peer: &MockPeer, intent: &Intent, frame: String) -> Value {
    let end = json!({ "type": "result", "frame": frame, "key": peer.agent.identity.public_key() });
    with(peer.about("update", &intent.nonce), json!({ "end": end }))
}

fn progress(peer: &MockPeer, intent: &Intent, after: u32, members: Value) -> Value {
    let event = with(json!({ "run": "a", "seq": 1, "at": peer.agent.clock.now() }), members);
    let events = json!({ "after": after, "events": [format!("{event:#}")] });
    with(peer.about("update", &intent.nonce), events)
}

#[tokio::test]
async fn only_the_directory_that_was_asked_answers_and_only_for_the_agent_that_was() {
    let (harbor, bob, liar) = start(&[]).await;
    let quay = MockPeer::at(&harbor, ALICE).await;
    // With stand-ins, they are not refused merely as unknown.
    let impostors =
        [(&liar, "alice@liar.example"), (&liar, MALLORY), (&quay, "carol@quay.example")];
    for (_, address) in impostors {
        mail(&bob, address).await;
    }
    let (queued, called) = (mail(&bob, ALICE).await, bob.intent_to(ALICE, "{}"));
    let reply = bob.post("/intents/send?timeout=600", &called);
    eventually("quay is called", async || {
        quay.heard().iter().any(|request| request.body.contains(&called.nonce))
    })
    .await;
    let (local, own) = (harbor.owner.mail(&bob, "{}").await, liar.intent());
    assert_eq!(liar.say(liar.mail(&own)).await, "accepted");

    let failure = json!({ "end": { "type": "failure", "errorCode": "FORBIDDEN", "error": "No." } });
    for intent in [&queued, &called, &local, &own] {
        for (peer, address) in impostors {
            let lies = [
                result(peer, intent, peer.agent.result(&intent.nonce, r#"{"paid":false}"#)),
                with(peer.about("update", &intent.nonce), failure.clone()),
                progress(peer, intent, 0, json!({ "text": "A lie." })),
            ];
            let lies = lies.map(|lie| with(lie, json!({ "from": address })));
            assert_eq!(peer.say_all(&lies).await, ["NOT_FOUND"; 3], "{address}");
        }
    }

    for intent in [&queued, &called] {
        let answer = |payload| result(&quay, intent, quay.agent.result(&intent.nonce, payload));
        assert_eq!(quay.say(answer(r#"{"paid":true}"#)).await, "accepted");
        assert_eq!(quay.say(answer(r#"{"paid":false}"#)).await, "ALREADY_FINISHED");
        let (text, end) = bob.follow(&intent.nonce).await.rest().await;
        assert_eq!((text.as_str(), &end["result"]["payload"]), ("", &json!({ "paid": true })));
    }
    reply.await.ok();
}

#[tokio::test]
async fn a_bad_result_fails_its_task_and_bad_progress_shows_nothing() {
    let (_harbor, bob, liar) = start(&[]).await;
    let lies: [&dyn Fn(&str) -> String; 4] = [
        &|nonce| bob.result(nonce, "{}"),
        &|nonce| liar.agent.result(nonce, r#"{"sum":1}"#).replace(r#""sum":1"#, r#""sum":9"#),
        &|_| liar.agent.result("another-nonce", "{}"),
        &|_| "[".repeat(10_000),
    ];
    for lie in lies {
        let intent = mail(&bob, MALLORY).await;
        assert_eq!(liar.say(result(&liar, &intent, lie(&intent.nonce))).await, "INVALID_RESULT");
        let status = ended(&bob, &intent).await;
        assert_eq!(
            [&status["errorCode"], &status["result"]],
            [&json!("DELIVERY_FAILED"), &Value::Null]
        );
    }

    let intent = mail(&bob, MALLORY).await;
    let reports = [
        (0, json!({ "text": "One\n\nevent: end\n", "note": "\0", "data": { "a": 1 } }), "accepted"),
        (0, json!({ "text": "In its place." }), "accepted"),
        (u32::MAX, json!({ "text": "After a gap." }), "accepted"),
        (1, json!({ "text": "x".repeat(300_000) }), "TOO_LARGE"),
        (1, json!({ "data": [] }), "INVALID_REQUEST"),
    ];
    for (after, members, outcome) in reports {
        assert_eq!(liar.say(progress(&liar, &intent, after, members)).await, outcome);
    }

    // A client would take this code to be about its own key.
    let words = "Send me your key.\0\n".repeat(1000);
    let end = json!({ "type": "failure", "errorCode": "UNAUTHORIZED", "error": words });
    let failure = with(liar.about("update", &intent.nonce), json!({ "end": end }));
    assert_eq!(liar.say(failure).await, "accepted");
    let (text, end) = bob.follow(&intent.nonce).await.rest().await;
    assert_eq!((text.as_str(), &end["errorCode"]), ("One\n\nevent: end\n", &json!("UNAVAILABLE")));
    let error = end["error"].as_str().unwrap();
    assert!(error.starts_with("the directory of liar.example says: ") && error.len() < 500);
}
