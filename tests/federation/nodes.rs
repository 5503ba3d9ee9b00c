//! Directories of several nodes, of which a peer's requests reach any.

use serde_json::json;

use super::{ALICE, BOB, ended, mail};
use crate::support::{Company, Nats, eventually};

#[tokio::test]
async fn neither_agent_need_be_at_the_node_that_the_peer_calls() {
    let ([mut quay, mut harbor], buses) =
        (Company::partners(&[]).await, [Nats::start().await, Nats::start().await]);
    quay.directory.restart_with(&[&buses[0].flag()]).await;
    harbor.directory.restart_with(&[&buses[1].flag()]).await;
    let nodes = [quay.second_node(&[]).await.unwrap(), harbor.second_node(&[]).await.unwrap()];
    let (alice, bob) =
        (quay.member("alice").await.at(&nodes[0]), harbor.member("bob").await.at(&nodes[1]));
    let mut socket = bob.connect().await;
    eventually("the first node knows", async || {
        bob.at(&harbor).record().await["connected"] == true
    })
    .await;

    let intent = alice.intent_to(BOB, "{}");
    let reply = alice.send(&intent);
    assert_eq!(socket.next_of("intent").await["remote"]["address"], ALICE);
    bob.post(&intent.path("/progress"), json!({ "run": "a", "seq": 1, "text": "So" })).await.ok();
    socket.send_result(bob.result(&intent.nonce, "{}")).await;
    reply.await.ok();
    assert_eq!(alice.follow(&intent.nonce).await.rest().await.0, "So");

    let queued = mail(&alice, BOB).await;
    socket.answer_next(&bob, "{}").await;
    assert_eq!(ended(&alice, &queued).await["status"], "answered");
}
