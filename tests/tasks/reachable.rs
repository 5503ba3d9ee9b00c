//! Who can be reached and how, and what mail waits for when its recipient cannot.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{SECOND, answer, fetched, mail, start};
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Agent, Directory, each, eventually},
};

async fn becomes(agent: &Agent, way: Value) {
    let holds = async || agent.record().await["reachableBy"] == way;
    eventually(&format!("it is reachable by {way}"), holds).await;
}

#[tokio::test]
async fn sockets_polls_and_webhooks_make_an_agent_reachable_and_only_sockets_online() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let agents = directory.agents(["away", "hook", "poll", "socket"]).await;
    let [away, hook, poll, socket] = &agents;
    let (_socket, receiver) = (socket.connect().await, Receiver::start().await);
    receiver.serve(hook).await;
    fetched(poll).await;
    for (agent, way) in
        agents.iter().zip([json!(null), json!("webhook"), json!("poll"), json!("socket")])
    {
        assert_eq!(agent.record().await.get("reachableBy"), Some(&way));
    }
    let found = async |query: &str| {
        each(
            &directory.get(&format!("/agents/search?sort=id&{query}")).await.ok()["agents"],
            "beamId",
        )
    };
    assert_eq!(found("reachable=true").await, json!([hook.id(), poll.id(), socket.id()]));
    assert_eq!(found("reachable=true&online=false&q=acme").await, json!([hook.id(), poll.id()]));
    assert_eq!(found("reachable=false").await, json!([away.id()]));

    directory.clock.advance(31 * SECOND);
    becomes(poll, json!(null)).await;
    hook.delete(&hook.path("/webhook")).await.expect(204);
    assert_eq!(found("reachable=true").await, json!([socket.id()]));
}

#[tokio::test]
async fn a_webhook_counts_unless_its_last_post_failed() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let ([alice, bob], mut receiver) =
        (directory.agents(["alice", "bob"]).await, Receiver::start().await);
    receiver.serve(&bob).await;
    let task = mail(&alice, &bob).await;
    receiver.next().await.reply(StatusCode::BAD_GATEWAY);
    becomes(&bob, json!(null)).await;
    let status = alice.get(&task.path("")).await.ok();
    assert!(status["waitingFor"].as_str().unwrap().contains("webhook"), "{status}");

    let reply = alice.send(alice.intent(&bob, "{}"));
    receiver.next().await.answer(&bob);
    reply.await.ok();
    becomes(&bob, json!("webhook")).await;
    eventually("its result was a heartbeat", async || !bob.record().await["lastSeen"].is_null())
        .await;
}

#[tokio::test]
async fn a_poll_and_a_result_count_as_heartbeats() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    fetched(&alice).await;
    answer(&bob, &task).await;
    for agent in [&alice, &bob] {
        eventually("it was seen", async || !agent.record().await["lastSeen"].is_null()).await;
    }
}

#[tokio::test]
async fn mail_says_what_it_waits_for() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let task = alice.intent(&bob, json!({ "text": "x".repeat(5000) }));
    alice.queue(&task).await.expect(202);
    let waiting_for = async || alice.get(&task.path("")).await.ok()["waitingFor"].clone();
    assert_eq!(waiting_for().await, "the recipient to connect");
    let _narrow = bob.connect().await;
    assert!(waiting_for().await.as_str().unwrap().contains("`maxFrame` is 4096"));
    let _wide = bob.connect_with("&maxFrame=8192").await;
    assert!(waiting_for().await.is_null());
}
