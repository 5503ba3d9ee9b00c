//! Mail is stored once, within its quotas, and delivered when its recipient comes.

use beam_protocol::Timestamp;
use futures_util::{StreamExt, stream};
use insta::assert_json_snapshot;
use serde_json::{Value, json};

use super::{mail, reaches};
use crate::support::{DAY, Directory, HOUR, eventually};

#[tokio::test]
async fn mail_outlives_a_restart_and_arrives_oldest_first() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let sent = [mail(&alice, &bob).await, mail(&alice, &bob).await, mail(&alice, &bob).await];

    directory.restart().await;
    let (mut bare, mut socket) = (bob.connect_unproven().await, bob.connect().await);
    for intent in &sent {
        assert_eq!(socket.answer_next(&bob, json!({})).await["frame"]["nonce"], intent.nonce);
        reaches("answered", intent, &alice).await;
    }
    bare.assert_quiet().await;
}

#[tokio::test]
async fn the_same_frame_gets_the_same_receipt_and_is_stored_once() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = alice.intent(&bob, json!({}));
    let receipt = directory.queue(&intent).await.expect(202);
    assert_json_snapshot!(receipt, { ".nonce" => "[nonce]", ".expiresAt" => "[time]" }, @r#"
    {
      "expiresAt": "[time]",
      "nonce": "[nonce]",
      "status": "queued"
    }
    "#);

    directory.clock.advance(HOUR);
    assert_eq!(directory.queue(&intent).await.expect(202), receipt);
    assert_eq!(directory.database.number("SELECT count(*) FROM mail").await, 1);
}

#[tokio::test]
async fn a_socket_can_queue_and_is_pushed_the_result() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (alice.connect().await, alice.intent(&bob, json!({})));
    socket.send(format!(r#"{{"type":"intent","queue":true,"frame":{intent}}}"#)).await;
    assert_eq!(socket.next_of("queued").await["nonce"], intent.nonce);

    let mut bobs = bob.connect().await;
    bobs.answer_next(&bob, json!({ "n": 1 })).await;
    assert_eq!(socket.next_of("result").await["frame"]["payload"]["n"], 1);
}

#[tokio::test]
async fn stale_mail_is_attested_with_a_fresh_timestamp() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = mail(&alice, &bob).await;

    directory.clock.advance(DAY);
    let delivery = bob.connect().await.next_of("intent").await;
    let timestamp: Timestamp = delivery["frame"]["timestamp"].as_str().unwrap().parse().unwrap();
    assert!(timestamp.check_fresh(directory.clock.now()).is_ok());
    assert_eq!(delivery["attestedBy"], "directory");
    assert_eq!(delivery["original"]["frame"], intent.text.parse::<Value>().unwrap());
}

#[tokio::test]
async fn a_frame_goes_live_or_by_mail_and_never_both() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let live = alice.echo(json!({}));
    alice.send(&live).await.ok();
    alice.queue(&live).await.refused(409, "ALREADY_SENT");

    let queued = mail(&alice, &bob).await;
    alice.send(&queued).await.refused(409, "IN_PROGRESS");
    let result = bob.result(&queued.nonce, json!({}));
    bob.post(&queued.path("/result"), &result).await.ok();
    assert_eq!(alice.send(&queued).await.text, result);
}

#[tokio::test]
async fn one_sender_cannot_fill_a_mailbox() {
    let directory = Directory::start().await;
    let [alice, bob, carol] = directory.agents(["alice", "bob", "carol"]).await;
    let oldest = mail(&alice, &bob).await;
    let attempts = stream::iter(0..1010).map(|_| alice.queue(alice.intent(&bob, "{}")));
    let replies: Vec<_> = attempts.buffer_unordered(32).collect().await;

    let refused: Vec<_> = replies.iter().filter(|reply| reply.status != 202).collect();
    assert_eq!(1 + replies.len() - refused.len(), 1000);
    refused[0].refused(429, "MAILBOX_FULL");
    alice.queue(&oldest).await.expect(202);
    mail(&carol, &bob).await;

    bob.post(&oldest.path("/result"), bob.result(&oldest.nonce, "{}")).await.ok();
    mail(&alice, &bob).await;
}

#[tokio::test]
async fn a_full_directory_takes_no_more_mail() {
    let directory = Directory::with_flags(&["--max-stored-bytes=10KiB"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let bulky = || alice.intent(&bob, json!({ "bulk": "x".repeat(4000) }));
    alice.queue(bulky()).await.expect(202);
    eventually("it is full", async || alice.queue(bulky()).await.status != 202).await;
    alice.queue(bulky()).await.refused(429, "STORAGE_FULL");
}
