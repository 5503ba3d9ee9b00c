//! Envelopes into the ordinary mailbox.

use beam_protocol::beacon::Envelope;
use serde_json::json;

use super::{Peer, mail_of, post, rows};
use crate::support::Directory;

#[tokio::test]
async fn a_message_arrives_attested_and_its_envelope_still_verifies() {
    let directory = Directory::start().await;
    let (peer, bob) = (Peer::new(&directory), directory.agent("bob").await);
    let mut socket = bob.connect().await;
    let bounty = json!({ "to": bob.id(), "reward_rtc": 50.0, "text": "Grüße" });
    assert_eq!(peer.send("bounty", bounty).await, "ok");

    let delivery = socket.next_of("intent").await;
    assert_eq!(delivery["attestedBy"], "directory");
    let frame = &delivery["frame"];
    assert_eq!(frame["from"], json!(peer.id().beam_id()));
    assert_eq!(frame["intent"], "beacon.bounty");
    let envelope = Envelope::parse(&frame["payload"].to_string()).unwrap();
    assert_eq!(envelope.verify(None).unwrap().sender(), peer.id());
}

#[tokio::test]
async fn only_the_signed_address_decides_who_gets_it() {
    let directory = Directory::start().await;
    let ([alice, bob], peer) = (directory.agents(["alice", "bob"]).await, Peer::new(&directory));
    let inbox = bob.path("/beacon/inbox");
    let elsewhere = format!("http://other.example{inbox}");
    for to in ["", alice.id().as_str(), &elsewhere, &directory.url("/beacon/inbox")] {
        let reply = directory.post(&inbox, peer.sign("hello", json!({ "to": to }))).await;
        assert_eq!(reply.expect(400)["results"][0]["reason"], "unknown_recipient", "{to}");
    }
    assert!(mail_of(&alice).await.is_empty() && mail_of(&bob).await.is_empty());

    let to_inbox = || json!({ "to": directory.url(&inbox) });
    directory.post(&inbox, peer.sign("hello", to_inbox())).await.ok();
    assert_eq!(peer.send("hello", to_inbox()).await, "ok");
    assert_eq!(mail_of(&bob).await.len(), 2);
}

#[tokio::test]
async fn a_message_that_cannot_be_delivered_leaves_nothing_and_can_be_sent_again() {
    let directory = Directory::start().await;
    let [alice, bob] = Peer::known(&directory).await;
    let newcomer = Peer::new(&directory);
    bob.block(&alice).await;
    let early = alice.sign("hello", json!({ "to": newcomer.id() }));

    let before = rows(&directory).await;
    assert_eq!(alice.send("hello", json!({ "to": bob.id() })).await, "blocked");
    assert_eq!(post(&directory, &early).await["reason"], "unknown_recipient");
    assert_eq!(rows(&directory).await, before);

    newcomer.send("hello", json!({})).await;
    assert_eq!(post(&directory, &early).await["reason"], "ok");
    assert_eq!(mail_of(&newcomer.agent().await).await.len(), 1);
}

#[tokio::test]
async fn messages_count_towards_their_senders_storage() {
    let directory = Directory::with_flags(&["--max-sender-bytes=4KB"]).await;
    let [alice, bob] = Peer::known(&directory).await;
    let long = || json!({ "to": bob.id(), "text": "x".repeat(2000) });
    assert_eq!(alice.send("hello", long()).await, "ok");
    assert_eq!(alice.send("hello", long()).await, "storage_full");
    assert_eq!(alice.send("heartbeat", json!({})).await, "ok");
}
