//! What happens when a node or NATS goes.

use std::collections::HashSet;

use nix::sys::signal::Signal;

use super::{Pair, seen};
use crate::support::{Directory, Nats, Process, Proxy, eventually};

#[tokio::test]
async fn a_killed_nodes_agents_go_offline_and_can_reconnect_at_once() {
    let nats = Nats::start().await;
    let survivor = Directory::with_flags(&[&nats.flag()]).await;
    let mut doomed =
        Process::serve(&["--database-url", survivor.database.url.as_str(), &nats.flag()]).await;
    let alice = survivor.agent("alice").await;
    let [bob, carol] = doomed.agents(["bob", "carol"]).await;
    let (_bobs, mut carols) = (bob.connect().await, carol.connect().await);
    seen(&survivor, &carol, true).await;
    let in_flight = alice.send(alice.intent(&carol, "{}"));
    carols.next_of("intent").await;

    doomed.signal(Signal::SIGKILL);
    let mut socket = bob.at(&survivor).connect().await;
    let reply = alice.send(alice.intent(&bob, "{}"));
    socket.answer_next(&bob, "{}").await;
    reply.await.ok();

    in_flight.await.refused(502, "DELIVERY_FAILED");
    seen(&survivor, &carol, false).await;
    alice.send(alice.intent(&carol, "{}")).await.refused(503, "OFFLINE");
}

#[tokio::test]
async fn without_nats_mail_flows_and_live_intents_say_why_they_cannot() {
    let mut pair = Pair::start().await;
    let [alice, bob] = pair.agents().await;
    let mut socket = bob.connect().await;
    seen(&pair.east, &bob, true).await;

    pair.nats.kill().await;
    seen(&pair.east, &bob, false).await;
    let live = alice.intent(&bob, "{}");
    assert!(alice.send(&live).await.refused(503, "UNAVAILABLE").contains("NATS"));
    let mail = alice.intent(&bob, "{}");
    alice.queue(&mail).await.expect(202);
    assert_eq!(socket.answer_next(&bob, "{}").await["frame"]["nonce"], mail.nonce);

    pair.nats.restart().await;
    seen(&pair.east, &bob, true).await;
    let reply = alice.send(&live);
    socket.answer_next(&bob, "{}").await;
    reply.await.ok();
}

#[tokio::test]
async fn a_node_that_loses_nats_drops_its_caches() {
    let nats = Nats::start().await;
    let link = Proxy::before(nats.address).await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[&format!("--nats-url=nats://{}", link.address)]).await.unwrap();
    let bob = west.agent("bob").await;
    let mut socket = bob.connect().await;
    seen(&east, &bob, true).await;

    // Behind the server's back, so that no announcement can tell it.
    let revoke = "WITH gone AS (DELETE FROM api_keys RETURNING 1) SELECT count(*) FROM gone";
    assert_eq!(west.database.number(revoke).await, 1);
    link.cut();
    assert_eq!(socket.closed().await, Some(4001));
    bob.get(&bob.path("/api-keys")).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn a_rolling_restart_loses_no_mail() {
    let Pair { mut east, mut west, nats: _nats } = Pair::start().await;
    let [alice, bob] = east.agents(["alice", "bob"]).await;
    let mut sent = HashSet::new();
    for turn in 0..2 {
        let (leaving, staying) = if turn == 0 { (&mut east, &west) } else { (&mut west, &east) };
        // It is handed mail, and answers none.
        let mut socket = bob.at(leaving).connect().await;
        let alice = alice.at(&crate::support::Caller::new(staying.address, staying.clock.clone()));
        let keep_sending = async {
            for _ in 0..50 {
                let intent = alice.intent(&bob, "{}");
                alice.queue(&intent).await.expect(202);
                sent.insert(intent.nonce);
            }
        };
        tokio::join!(keep_sending, async {
            socket.next_of("intent").await;
            tokio::join!(leaving.restart(), socket.closed());
        });
    }

    let mut socket = bob.at(&east).connect().await;
    while !sent.is_empty() {
        let message = socket.next().await;
        if let Some(nonce) = message["frame"]["nonce"].as_str() {
            sent.remove(nonce);
            socket.send_result(bob.result(nonce, "{}")).await;
        }
    }
    eventually("all is answered", async || {
        east.database.number("SELECT count(*) FROM mail").await == 0
    })
    .await;
}
