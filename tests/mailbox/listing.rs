//! Looking at waiting mail without taking it.

use serde_json::json;

use super::mail;
use crate::support::Directory;

#[tokio::test]
async fn a_look_delivers_nothing_and_hides_nothing() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let older = mail(&alice, &bob).await;
    let newer = alice.intent(&bob, r#"{"amount":1.50}"#);
    alice.queue(&newer).await.expect(202);

    let first = bob.get(&bob.path("/mail?limit=1")).await;
    assert!(first.text.contains(r#""payload":{"amount":1.50}"#), "{}", first.text);
    let cursor = first.ok()["nextCursor"].as_str().unwrap().to_owned();
    let second = bob.get(&bob.path(&format!("/mail?cursor={cursor}"))).await.ok();
    assert_eq!(second["mail"][0]["nonce"], older.nonce);
    assert_eq!(second["nextCursor"], json!(null));

    assert_eq!(alice.get(&older.path("")).await.ok()["status"], "queued");
    alice.send(alice.intent(&bob, "{}")).await.refused(503, "OFFLINE");
    let inbox = bob.get(&bob.path("/inbox")).await.ok();
    assert_eq!(inbox["intents"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn mail_that_would_not_be_delivered_is_not_shown() {
    let directory = Directory::start().await;
    let [alice, bob, eve] = directory.agents(["alice", "bob", "eve"]).await;
    let welcome = mail(&alice, &bob).await;
    mail(&eve, &bob).await;
    let rule = json!({
        "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": eve.id(), "effect": "deny",
    });
    bob.post("/acl", rule).await.expect(201);

    let list = bob.get(&bob.path("/mail")).await.ok();
    assert_eq!(list["mail"].as_array().unwrap().len(), 1);
    assert_eq!(list["mail"][0]["nonce"], welcome.nonce);
}
