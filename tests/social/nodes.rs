//! Envelopes through two nodes at once.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{
    Peer,
    accords::{action, checked},
    post,
};
use crate::support::{Directory, Nats};

fn accepted(reasons: &[Value], otherwise: &str) -> usize {
    assert!(reasons.iter().all(|reason| reason == "ok" || reason == otherwise), "{reasons:?}");
    reasons.iter().filter(|reason| *reason == "ok").count()
}

#[tokio::test]
async fn two_nodes_keep_one_record() {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    let both = || [&east, &west].into_iter().cycle().take(12);
    let bob = west.agent("bob").await;
    let mut socket = bob.connect().await;

    let alice = Peer::new(&east);
    let first_contact = alice.sign("hello", json!({ "to": bob.id() }));
    let copy = async |node: &Directory| post(node, &first_contact).await["reason"].take();
    assert_eq!(accepted(&join_all(both().map(copy)).await, "replay_nonce"), 1);
    assert_eq!(socket.answer_next(&bob, "{}").await["frame"]["intent"], "beacon.hello");
    socket.assert_quiet().await;

    let carol = Peer::new(&west);
    let accord = alice.bond_with(&carol).await;
    let push = async |(turn, node): (usize, &Directory)| {
        let (by, other) = if turn % 4 < 2 { (&alice, &carol) } else { (&carol, &alice) };
        by.at(node).step(accord, other, action("pushback")).await
    };
    assert_eq!(accepted(&join_all(both().enumerate().map(push)).await, "illegal_step"), 1);
    let (here, there) = (checked(&east, accord).await, checked(&west, accord).await);
    assert_eq!((here.events.len(), here.signature), (3, there.signature));
}
