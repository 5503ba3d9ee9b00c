//! What became of an intent, for its sender and its recipient only.

use insta::assert_json_snapshot;
use serde_json::json;

use super::{mail, reaches};
use crate::support::{DAY, Directory, eventually};

#[tokio::test]
async fn a_timeline_follows_mail_from_the_queue_to_its_answer() {
    let directory = Directory::start().await;
    let [alice, bob, eve] = directory.agents(["alice", "bob", "eve"]).await;
    let intent = mail(&alice, &bob).await;
    assert_eq!(bob.get(&intent.path("")).await.ok()["status"], "queued");
    eve.get(&intent.path("")).await.refused(404, "NOT_FOUND");

    let mut socket = bob.connect().await;
    socket.next_of("intent").await;
    reaches("delivered", &intent, &alice).await;

    let waiting = alice.get(&intent.path("?wait=30"));
    socket.send_result(bob.result(&intent.nonce, json!({ "n": 1 }))).await;
    assert_json_snapshot!(waiting.await.ok(), {
        ".**.nonce" => "[nonce]",
        ".**.at" => "[time]",
        ".result.timestamp" => "[time]",
        ".result.signature" => "[signature]",
    }, @r#"
    {
      "from": "alice@acme.beam.directory",
      "intent": "test.ask",
      "nonce": "[nonce]",
      "queued": true,
      "result": {
        "nonce": "[nonce]",
        "payload": {
          "n": 1
        },
        "signature": "[signature]",
        "success": true,
        "timestamp": "[time]",
        "v": "1"
      },
      "status": "answered",
      "success": true,
      "timeline": [
        {
          "at": "[time]",
          "status": "queued"
        },
        {
          "at": "[time]",
          "status": "delivered"
        },
        {
          "at": "[time]",
          "status": "answered"
        }
      ],
      "to": "bob@acme.beam.directory"
    }
    "#);
}

#[tokio::test]
async fn both_ends_list_their_intents_live_ones_too() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let live = alice.echo(json!({}));
    alice.send(&live).await.ok();
    let queued = mail(&alice, &bob).await;

    let newest = alice.get(&alice.path("/intents?limit=1")).await.ok();
    assert_eq!(newest["intents"][0]["nonce"], queued.nonce);
    let rest = format!("/intents?cursor={}", newest["nextCursor"].as_str().unwrap());
    let older = alice.get(&alice.path(&rest)).await.ok()["intents"][0].take();
    assert_eq!([&older["nonce"], &older["status"]], [&live.nonce, "answered"]);

    let bobs = bob.get(&bob.path("/intents")).await.ok();
    assert_eq!(bobs["intents"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn the_result_of_mail_is_kept_for_seven_days() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = mail(&alice, &bob).await;
    bob.post(&intent.path("/result"), bob.result(&intent.nonce, "{}")).await.ok();
    let state = async || alice.get(&intent.path("")).await.ok();

    directory.clock.advance(6 * DAY);
    assert_eq!(state().await["result"]["success"], true);
    directory.clock.advance(2 * DAY);
    eventually("the result is gone", async || state().await["result"].is_null()).await;
    assert_eq!(state().await["status"], "answered");
}
