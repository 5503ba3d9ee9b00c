//! Receiving without a socket, by webhook.

use axum::http::StatusCode;
use base64::{Engine, engine::general_purpose::STANDARD};
use beam_protocol::MAX_MESSAGE_BYTES;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::{
    mail, reaches,
    receiver::{ALLOW_LOOPBACK, Post, Receiver},
};
use crate::support::{Agent, Directory, HOUR, eventually, patiently};

/// Alice, and Bob with a webhook.
async fn start() -> (Directory, [Agent; 2], Receiver) {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let (agents, receiver) = (directory.agents(["alice", "bob"]).await, Receiver::start().await);
    receiver.serve(&agents[1]).await;
    (directory, agents, receiver)
}

fn is_signed_with(secret: &str, post: &Post) -> bool {
    let key = STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
    let signature = post.header("webhook-signature").strip_prefix("v1,").unwrap();
    let text = [post.header("webhook-id"), post.header("webhook-timestamp"), &post.body].join(".");
    let mac = Hmac::<Sha256>::new_from_slice(&key).unwrap().chain_update(text);
    mac.verify_slice(&STANDARD.decode(signature).unwrap()).is_ok()
}

#[tokio::test]
async fn a_post_is_signed_with_the_newest_secret_and_its_reply_answers() {
    let (_directory, [alice, bob], mut receiver) = start().await;
    let (older, newer) = (receiver.serve(&bob).await, receiver.serve(&bob).await);

    let reply = alice.send(alice.intent(&bob, json!({})));
    let post = receiver.next().await;
    assert!(is_signed_with(&newer, &post) && !is_signed_with(&older, &post));
    post.answer(&bob);
    assert_eq!(reply.await.ok()["payload"]["by"], "webhook");
}

#[tokio::test]
async fn a_reply_without_a_result_leaves_the_intent_to_be_answered_later() {
    let (_directory, [alice, bob], mut receiver) = start().await;
    let intent = alice.intent(&bob, json!({}));
    let reply = alice.send(&intent);
    receiver.next().await.reply((StatusCode::ACCEPTED, "thanks"));
    bob.post(&intent.path("/result"), bob.result(&intent.nonce, json!({ "n": 1 }))).await.ok();
    assert_eq!(reply.await.ok()["payload"]["n"], 1);
}

#[tokio::test]
async fn a_failure_reaches_the_sender_without_the_url() {
    let (_directory, [alice, bob], mut receiver) = start().await;
    let oversized = " ".repeat(MAX_MESSAGE_BYTES + 1);
    for (status, body, cause) in [(500, String::new(), "500"), (200, oversized, "bytes")] {
        let reply = alice.send(alice.intent(&bob, json!({})));
        receiver.next().await.reply((StatusCode::from_u16(status).unwrap(), body));
        let why = reply.await.refused(502, "DELIVERY_FAILED");
        assert!(why.contains(cause) && !why.contains("127.0.0.1"), "{why}");
    }
}

#[tokio::test]
async fn mail_is_posted_again_under_the_same_id_after_a_restart_too() {
    let (mut directory, [alice, bob], mut receiver) = start().await;
    let intent = mail(&alice, &bob).await;
    let first = receiver.next().await;
    let id = first.header("webhook-id").to_owned();
    first.reply(StatusCode::SERVICE_UNAVAILABLE);

    directory.stop().await;
    directory.clock.advance(HOUR);
    directory.restart().await;
    let second = receiver.next().await;
    assert_eq!(second.header("webhook-id"), id);
    second.answer(&bob);
    reaches("answered", &intent, &alice).await;
}

#[tokio::test]
async fn a_new_webhook_gets_the_mail_that_was_waiting() {
    let (_directory, [alice, bob], mut receiver) = start().await;
    let intent = mail(&bob, &alice).await;
    receiver.serve(&alice).await;
    assert_eq!(receiver.next().await.nonce(), intent.nonce);
}

#[tokio::test]
async fn a_socket_goes_before_a_webhook() {
    let (_directory, [alice, bob], receiver) = start().await;
    let mut socket = bob.connect().await;
    let reply = alice.send(alice.intent(&bob, json!({})));
    socket.answer_next(&bob, json!({})).await;
    reply.await.ok();
    let intent = mail(&alice, &bob).await;
    socket.answer_next(&bob, json!({})).await;
    reaches("answered", &intent, &alice).await;
    assert!(receiver.is_untouched());
}

#[tokio::test]
async fn a_slow_webhook_holds_only_its_share_of_posts() {
    let (_directory, [alice, bob], mut receiver) = start().await;
    let (mut held, mut reply) = (Vec::new(), alice.send(alice.intent(&bob, json!({}))));
    let fill = async {
        loop {
            tokio::select! {
                post = receiver.next() => held.push(post),
                refusal = &mut reply => return refusal,
            }
            reply = alice.send(alice.intent(&bob, json!({})));
        }
    };
    patiently("bob is busy", fill).await.refused(429, "RECIPIENT_BUSY");

    receiver.serve(&alice).await;
    let reply = bob.send(bob.intent(&alice, json!({})));
    receiver.next().await.answer(&alice);
    reply.await.ok();
}

#[tokio::test]
async fn only_a_full_key_changes_a_webhook_and_the_audit_log_shows_just_its_origin() {
    let (directory, [alice, bob], receiver) = start().await;
    let (webhook, runner) =
        (bob.path("/webhook"), bob.with_new_key(json!({ "scope": "run" })).await);
    runner.put(&webhook, json!({ "url": receiver.url() })).await.refused(403, "FORBIDDEN");
    runner.delete(&webhook).await.refused(403, "FORBIDDEN");

    for _ in 0..2 {
        bob.delete(&webhook).await.expect(204);
    }
    alice.send(alice.intent(&bob, json!({}))).await.refused(503, "OFFLINE");

    let select = "SELECT detail FROM audit_log WHERE action LIKE 'webhook.%' ORDER BY id";
    let mut database = directory.database.connect().await;
    let details: Vec<Value> = sqlx::query_scalar(select).fetch_all(&mut database).await.unwrap();
    assert_eq!(details, [json!({ "origin": format!("http://{}", receiver.address) }), json!({})]);
}

#[tokio::test]
async fn a_deleted_agent_comes_back_without_its_webhook() {
    let (directory, [alice, bob], _receiver) = start().await;
    bob.delete(&bob.path("")).await.expect(204);
    let registration = Agent::registration(&bob.identity, json!({}));
    directory.post("/agents/register", registration).await.expect(201);
    alice.send(alice.intent(&bob, json!({}))).await.refused(503, "OFFLINE");
}

#[tokio::test]
async fn a_webhook_that_is_gone_is_removed_and_its_mail_waits() {
    let (directory, [alice, bob], mut receiver) = start().await;
    let intent = mail(&alice, &bob).await;
    receiver.next().await.reply(StatusCode::GONE);
    eventually("it is removed", async || bob.record().await["reachableBy"].is_null()).await;

    alice.send(alice.intent(&bob, json!({}))).await.refused(503, "OFFLINE");
    let audit = directory.operator().get("/admin/audit").await.ok();
    assert_eq!(audit["entries"][0]["action"], "webhook.remove");
    directory.clock.advance(HOUR);
    assert_eq!(bob.connect().await.next_of("intent").await["frame"]["nonce"], intent.nonce);
    assert!(receiver.is_untouched());
}

#[tokio::test]
async fn a_webhook_is_left_alone_for_as_long_as_it_asks_also_after_a_restart() {
    let (mut directory, [alice, bob], mut receiver) = start().await;
    let live = || alice.send(alice.intent(&bob, json!({})));
    let reply = live();
    receiver.next().await.reply((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "7200")]));
    assert_eq!(reply.await.header("retry-after"), Some("7200"));

    let intent = mail(&alice, &bob).await;
    directory.restart().await;
    let refusal = live().await;
    refusal.refused(429, "RECIPIENT_BUSY");
    assert!(
        (6600..=7200).contains(&refusal.header("retry-after").unwrap().parse::<u32>().unwrap())
    );
    directory.clock.advance(HOUR);
    live().await.refused(429, "RECIPIENT_BUSY");
    assert_eq!(directory.database.number("SELECT sum(attempts) FROM mail").await, 0);

    directory.clock.advance(HOUR);
    assert_eq!(receiver.next().await.nonce(), intent.nonce);
}

#[tokio::test]
async fn setting_a_webhook_again_ends_its_pause() {
    let (_directory, [alice, bob], mut receiver) = start().await;
    let reply = alice.send(alice.intent(&bob, json!({})));
    receiver.next().await.reply((StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "7200")]));
    reply.await.refused(502, "DELIVERY_FAILED");
    let intent = mail(&alice, &bob).await;

    receiver.serve(&bob).await;
    assert_eq!(receiver.next().await.nonce(), intent.nonce);
}
