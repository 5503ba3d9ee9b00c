//! Connections, webhook posts, the database and rates are shared fairly.

use futures_util::future::select_all;
use serde_json::json;
use sqlx::Executor;
use tokio::net::TcpListener;

use super::{RawRequest, bulk};
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{BEHIND_PROXY, Directory, Nats, Zone, eventually},
};

#[tokio::test]
async fn neither_one_agent_nor_one_address_takes_every_connection() {
    let directory = Directory::with_flags(&["--max-connections=200", BEHIND_PROXY]).await;
    let agents = directory.agents(["hog", "accomplice"]).await;
    let mut sockets = Vec::new();
    for (agent, cause) in agents.iter().zip(["this agent", "this address"]) {
        let path = format!("/ws?beamId={}&shared=1", agent.id());
        let refusal = loop {
            match agent.open_socket(&path).await {
                Ok(socket) => sockets.push(socket),
                Err(refusal) => break refusal,
            }
        };
        assert!(refusal.refused(429, "RATE_LIMITED").contains(cause), "{refusal:?}");
    }
    assert!(sockets.len() > 170);
    directory.at_address(2).get("/ready").await.ok();
}

#[tokio::test]
async fn silent_webhooks_at_one_site_leave_room_for_others_there_and_elsewhere() {
    // Room for about 60 posts.
    let directory = Directory::with_flags(&["--max-memory=64MiB", ALLOW_LOOPBACK]).await;
    let [alice, healthy] = directory.agents(["alice", "healthy"]).await;
    let (mut receiver, hole) =
        (Receiver::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());

    let mut socket = alice.connect().await;
    for number in 0..10 {
        let (silent, host) =
            (directory.agent(&format!("silent{number}")).await, format!("n{number}.hole.test"));
        directory.dns.set(&host, Zone::A(vec![[127, 0, 0, 1].into()]));
        let url = format!("http://{host}:{}/", hole.local_addr().unwrap().port());
        silent.put(&silent.path("/webhook"), json!({ "url": url })).await.ok();
        for _ in 0..32 {
            socket.send_intent(alice.intent(&silent, "{}")).await;
        }
    }
    let last = alice.echo("{}");
    socket.send_intent(&last).await;
    assert_eq!(socket.next_of("error").await["errorCode"], "RECIPIENT_BUSY");
    while socket.next().await["frame"]["nonce"] != last.nonce {}

    let next_door = format!("http://n0.hole.test:{}/", receiver.address.port());
    for (url, payload) in [(receiver.url(), bulk(100_000)), (next_door, json!({}))] {
        healthy.put(&healthy.path("/webhook"), json!({ "url": url })).await.ok();
        let intent = alice.intent(&healthy, payload);
        // For a moment after it is set, a look for mail holds the webhook's first place.
        eventually("it is posted to", async || {
            tokio::select! {
                _ = alice.send(&intent) => false,
                post = receiver.next() => {
                    post.answer(&healthy);
                    true
                }
            }
        })
        .await;
    }
}

#[tokio::test]
async fn one_addresss_slow_queries_take_only_half_of_a_pool() {
    let directory = Directory::with_flags(&[BEHIND_PROXY]).await;
    let hog = directory.agent("hog").await;
    let mut blocker = directory.database.connect().await;
    blocker.execute("BEGIN; LOCK beacon_accords").await.unwrap();

    // This goes to the pool for open-ended queries, and here it is slow.
    let mut slow = Vec::new();
    for _ in 0..20 {
        slow.push(RawRequest::begin(&hog, "GET /beacon/accords/acc_000000000000", 0, "").await);
    }
    eventually("one waits", async || directory.database.waiting_for_locks().await > 0).await;
    directory.at_address(2).operator().get("/admin/storage").await.ok();
    assert!(directory.database.waiting_for_locks().await <= 1);

    loop {
        let (status, index, others) =
            select_all(slow.iter_mut().map(|it| Box::pin(it.status()))).await;
        if status == 429 {
            break;
        }
        drop(others);
        slow.swap_remove(index);
    }
}

#[tokio::test]
async fn replays_through_another_node_cost_the_sender_nothing() {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    let (alice, bob) = (east.agent("alice").await, west.agent("bob").await);
    let mut socket = bob.connect().await;
    eventually("bob is seen", async || bob.at(&east).record().await["connected"] == true).await;
    let intent = alice.draft(bob.id(), "{}").unsigned(alice.id()).unwrap();
    let reply = alice.send(&intent);
    socket.answer_next(&bob, "{}").await;
    reply.await.ok();

    // Twice the burst, which is more than the rate earns back in the minute that this may take.
    let mut line = alice.connect().await;
    for _ in 0..48 {
        for _ in 0..250 {
            line.send_intent(&intent).await;
        }
        for _ in 0..250 {
            assert_eq!(line.next_of("result").await["frame"]["success"], true);
        }
    }
}
