//! Several sockets of one agent, and sockets that misbehave.

use beam_protocol::MAX_MESSAGE_BYTES;
use futures_util::{SinkExt, future::join_all};
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use crate::support::{Directory, eventually, patiently};

#[tokio::test]
async fn the_newest_proven_socket_wins_and_the_older_ones_exit_does_not_unseat_it() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut older, mut newer) = (bob.connect().await, bob.connect().await);

    assert_eq!(older.next_of("error").await["errorCode"], "REPLACED");
    assert_eq!(older.closed().await, Some(4000));
    drop(older);

    let reply = alice.send(alice.intent(&bob, json!({})));
    newer.answer_next(&bob, json!({})).await;
    reply.await.ok();
    assert_eq!(directory.get("/health").await.ok()["connectedAgents"], 1);
}

#[tokio::test]
async fn a_pool_shares_the_work_and_each_intent_goes_to_one_socket() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let pooled = bob.with_new_key(json!({ "shared": true })).await;
    let mut pool = [bob.connect_with("&shared=1").await, pooled.connect().await];

    let intents: Vec<_> = (0..30).map(|_| alice.intent(&bob, json!({}))).collect();
    let replies: Vec<_> = intents.iter().map(|intent| alice.send(intent)).collect();
    let mut shares = [0, 0];
    for _ in &intents {
        let [first, second] = &mut pool;
        let (member, delivery) = tokio::select! {
            delivery = first.next_of("intent") => (0, delivery),
            delivery = second.next_of("intent") => (1, delivery),
        };
        shares[member] += 1;
        pool[member]
            .send_result(bob.result(delivery["frame"]["nonce"].as_str().unwrap(), "{}"))
            .await;
    }

    assert!(join_all(replies).await.iter().all(|reply| reply.status == 200));
    assert!(!shares.contains(&0), "{shares:?}");
    for socket in &mut pool {
        socket.assert_quiet().await;
    }
}

#[tokio::test]
async fn a_bad_message_gets_an_error_and_the_socket_stays_open() {
    let directory = Directory::start().await;
    let mut socket = directory.agent("alice").await.connect().await;
    for text in ["{", "[]", "{}", r#"{"type":"dance"}"#, r#"{"type":"intent","frame":7}"#] {
        socket.send(text).await;
        let error = socket.next_of("error").await;
        assert!(error["error"].is_string() && error["errorCode"].is_string(), "{error}");
    }
    socket.stream.send(Message::binary(vec![0xff])).await.unwrap();
    socket.next_of("error").await;
    socket.assert_quiet().await;
}

#[tokio::test]
async fn a_message_over_the_limit_closes_the_socket() {
    let directory = Directory::start().await;
    let mut socket = directory.agent("alice").await.connect().await;
    socket.send(" ".repeat(MAX_MESSAGE_BYTES + 1)).await;
    assert_eq!(socket.closed().await, Some(1009));
}

#[tokio::test]
async fn a_socket_that_answers_no_pings_is_dropped() {
    let directory = Directory::with_flags(&["--ping-interval=0.5"]).await;
    let alice = directory.agent("alice").await;
    let _unread = alice.connect().await;
    eventually("she is offline", async || alice.record().await["connected"] == false).await;
}

#[tokio::test]
async fn a_recipient_that_stops_reading_is_closed_and_holds_up_nobody() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let [alice, bob, stalled] = directory.agents(["alice", "bob", "stalled"]).await;
    let mut unread = stalled.connect_with(&format!("&maxFrame={MAX_MESSAGE_BYTES}")).await;
    let mut socket = bob.connect().await;

    let bulk = json!({ "bulk": "x".repeat(200_000) });
    let flood = async {
        while stalled.record().await["connected"] == true {
            drop(alice.send(alice.intent(&stalled, &bulk)));
            let reply = alice.send(alice.intent(&bob, json!({})));
            socket.answer_next(&bob, json!({})).await;
            reply.await.ok();
        }
    };
    patiently("the stalled recipient is dropped", flood).await;
    assert_eq!(unread.closed().await, Some(1013));
}

#[tokio::test]
async fn a_socket_closes_with_the_key_that_proved_it() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut socket = alice.connect().await;
    alice.with_new_key(json!({ "revokeOthers": true })).await;
    assert_eq!(socket.closed().await, Some(4001));
}
