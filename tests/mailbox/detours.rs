//! Mail whose plain way is blocked, broken or gone.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{
    mail, reaches,
    receiver::{ALLOW_LOOPBACK, Receiver},
};
use crate::support::{Directory, eventually};

fn steps(state: &Value) -> Vec<&str> {
    state["timeline"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["status"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn a_client_that_reads_only_between_its_writes_drains_large_mail() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let bulk = json!({ "bulk": "x".repeat(240_000) });
    for _ in 0..64 {
        alice.queue(alice.intent(&bob, &bulk)).await.expect(202);
    }
    let mut socket = bob.connect_with("&maxFrame=262144").await;
    for _ in 0..64 {
        socket.answer_next(&bob, &bulk).await;
    }
    eventually("all is answered", async || {
        directory.database.number("SELECT count(*) FROM mail").await == 0
    })
    .await;
}

#[tokio::test]
async fn what_is_too_large_for_the_socket_goes_to_the_webhook() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let ([alice, bob], mut receiver) =
        (directory.agents(["alice", "bob"]).await, Receiver::start().await);
    receiver.serve(&bob).await;
    let mut socket = bob.connect().await;
    let large = alice.intent(&bob, json!({ "bulk": "x".repeat(5000) }));
    alice.queue(&large).await.expect(202);
    let small = mail(&alice, &bob).await;
    assert_eq!(receiver.next().await.nonce(), large.nonce);
    assert_eq!(socket.next_of("intent").await["frame"]["nonce"], small.nonce);
}

#[tokio::test]
async fn a_failed_post_is_no_delivery_and_a_new_webhook_need_not_wait() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut broken, mut mended) = (Receiver::start().await, Receiver::start().await);
    broken.serve(&bob).await;
    let intent = mail(&alice, &bob).await;
    broken.next().await.reply(StatusCode::BAD_GATEWAY);
    assert_eq!(alice.get(&intent.path("")).await.ok()["status"], "queued");

    mended.serve(&bob).await;
    mended.next().await.reply(StatusCode::ACCEPTED);
    reaches("delivered", &intent, &alice).await;
}

#[tokio::test]
async fn mail_that_was_seen_and_then_refused_shows_both() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = mail(&alice, &bob).await;
    bob.connect().await.next_of("intent").await;
    let rule = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": "*", "effect": "deny" });
    bob.post("/acl", rule).await.expect(201);
    let _socket = bob.connect().await;
    assert_eq!(steps(&reaches("failed", &intent, &alice).await), ["queued", "delivered", "failed"]);
}

#[tokio::test]
async fn a_deleted_sender_has_no_trust() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let rule = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": "*", "minTrust": 0.05 });
    bob.post("/acl", rule).await.expect(201);
    let intent = mail(&alice, &bob).await;
    alice.delete(&alice.path("")).await.expect(204);
    let _socket = bob.connect().await;
    assert_eq!(steps(&reaches("failed", &intent, &bob).await), ["queued", "failed"]);
}

#[tokio::test]
async fn deleting_the_recipient_fails_its_mail() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = mail(&alice, &bob).await;
    bob.delete(&bob.path("")).await.expect(204);
    assert_eq!(reaches("failed", &intent, &alice).await["errorCode"], "NOT_FOUND");
}

#[tokio::test]
async fn many_senders_together_cannot_overfill_a_mailbox() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    mail(&alice, &bob).await;
    let others_fill_it = "WITH copies AS (
            INSERT INTO mail (nonce, intent_id, sender, recipient, expires_at, due_at, frame_size, sender_id, sender_key, frame)
            SELECT 'copy-' || n, -n, -n, recipient, expires_at, due_at, frame_size, sender_id, sender_key, frame
            FROM mail, generate_series(1, 9998) n RETURNING 1)
        SELECT count(*) FROM copies";
    directory.database.number(others_fill_it).await;
    mail(&alice, &bob).await;
    assert!(
        alice.queue(alice.intent(&bob, "{}")).await.refused(429, "MAILBOX_FULL").contains("10000")
    );
}
