//! Tasks whose two ends are at different nodes, and live ones whose node has gone.

use serde_json::json;

use super::{SECOND, mail, progress_message, report};
use crate::support::{Agent, Directory, MINUTE, Nats, eventually, patiently};

/// Alice at the first node, and Bob at the second.
async fn start() -> (Nats, [Directory; 2], [Agent; 2]) {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    east.clock.advance(15 * SECOND);
    let agents = [east.agent("alice").await, west.agent("bob").await];
    (nats, [east, west], agents)
}

#[tokio::test]
async fn progress_and_a_cancel_cross_nodes() {
    let (_nats, _nodes, [alice, bob]) = start().await;
    let (task, mut socket) = (mail(&alice, &bob).await, bob.connect().await);
    let mut follower = alice.follow(&task.nonce).await;
    socket.next_of("intent").await;
    let stream = async {
        for seq in 1..=20 {
            socket.send(progress_message(&task, seq, json!({ "text": "piece" }))).await;
            socket.next_of("progressed").await;
            assert_eq!(follower.next_of("progress").await["seq"], seq);
        }
    };
    patiently("each report has woken the follower, without a wait for its keep-alive", stream)
        .await;
    alice.post(&task.path("/cancel"), "").await.ok();
    assert_eq!(socket.next_of("cancel").await["nonce"], task.nonce);
}

#[tokio::test]
async fn a_follower_catches_up_at_its_keep_alive_when_wake_ups_are_lost() {
    let (mut nats, [east, _west], [alice, bob]) = start().await;
    let task = mail(&alice, &bob).await;
    let mut follower = alice.follow(&task.nonce).await;
    nats.kill().await;
    super::write(&bob, &task, 1, "late").await;
    super::answer(&bob, &task).await;
    east.clock.advance(15 * SECOND);
    assert_eq!(follower.rest().await.0, "late");
}

#[tokio::test]
async fn a_node_that_has_just_started_accepts_the_run_that_another_has_delivered_to() {
    let (_nats, [east, mut west], [alice, bob]) = start().await;
    let task = mail(&alice, &bob).await;
    report(&bob, &task, 1, json!({ "lease": 5 })).await.ok();
    east.clock.advance(6 * SECOND);
    west.restart().await;
    assert_eq!(bob.at(&east).connect().await.next_of("intent").await["frame"]["nonce"], task.nonce);
    report(&bob, &task, 1, json!({ "run": "b" })).await.ok();
}

#[tokio::test]
async fn a_forwarded_intent_keeps_its_deadline_and_can_be_cancelled() {
    let (_nats, [east, _west], [alice, bob]) = start().await;
    let (mut socket, task) = (bob.connect().await, alice.intent(&bob, "{}"));
    eventually("the other node knows", async || bob.at(&east).record().await["connected"] == true)
        .await;
    let reply = alice.post("/intents/send?timeout=600", &task);
    socket.next_of("intent").await;
    east.clock.advance(5 * MINUTE);
    assert_eq!(alice.get(&task.path("")).await.ok()["status"], "delivered");
    alice.post(&task.path("/cancel"), "").await.ok();
    reply.await.refused(409, "CANCELED");
    socket.next_of("cancel").await;
}

#[tokio::test]
async fn a_long_live_intent_that_no_node_waits_for_fails_before_its_deadline() {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, task) = (bob.connect().await, alice.intent(&bob, "{}"));
    let reply = alice.post("/intents/send?timeout=3600", &task);
    socket.next_of("intent").await;
    proxy.cut();
    reply.await.refused(503, "UNAVAILABLE");
    proxy.restore();
    eventually("the database is back", async || alice.get(&task.path("")).await.status == 200)
        .await;

    let mut follower = alice.follow(&task.nonce).await;
    directory.clock.advance(MINUTE);
    assert_eq!(follower.next_of("end").await["errorCode"], "DELIVERY_FAILED");
    alice.send(&task).await.refused(502, "DELIVERY_FAILED");
}
