//! Publishing and serving cards.

use beam_protocol::beacon::{Card, CardDraft};
use serde_json::json;

use super::{Peer, kept_bytes};
use crate::support::Directory;

fn card(peer: &Peer, name: &str) -> String {
    let draft = CardDraft {
        name: Some(name.to_owned()),
        kinds: ["hello", "bounty", "review"].map(str::to_owned).into(),
        topics: vec!["Rust".to_owned()],
        ..CardDraft::default()
    };
    draft.sign(&peer.key).unwrap().as_json().to_owned()
}

#[tokio::test]
async fn a_card_fills_the_profile_and_is_served_as_signed() {
    let directory = Directory::start().await;
    let peer = Peer::new(&directory);
    let (text, id) = (card(&peer, "Scout"), peer.id());
    let forged = directory.post("/beacon/cards", text.replace("Scout", "Admin")).await;
    assert!(forged.refused(400, "INVALID_REQUEST").contains("signature_invalid"));
    let unfit = directory.post("/beacon/cards", card(&peer, &"n".repeat(201))).await;
    assert!(unfit.refused(400, "INVALID_REQUEST").contains("201 characters"));
    directory.get(&format!("/agents/{}", id.beam_id())).await.expect(404);

    let published = directory.post("/beacon/cards", &text).await.ok();
    assert_eq!(published, json!({ "agentId": id, "beamId": id.beam_id() }));
    let found = directory.get("/agents/search?capabilities=rust").await.ok();
    assert_eq!(found["agents"][0]["displayName"], "Scout");
    assert_eq!(found["agents"][0]["capabilities"], json!(["rust", "review"]));
    for name in [id.to_string(), id.beam_id().to_string()] {
        let served = directory.get(&format!("/agents/{name}/.well-known/beacon.json")).await;
        assert_eq!(Card::verify(&served.text).unwrap().as_json(), text);
    }
}

#[tokio::test]
async fn a_copy_of_an_old_card_undoes_nothing() {
    let directory = Directory::start().await;
    let peer = Peer::new(&directory);
    let (old, new) = (card(&peer, "Old"), card(&peer, "New"));
    for text in [&old, &new, &new] {
        directory.post("/beacon/cards", text).await.ok();
    }
    directory.post("/beacon/cards", &old).await.refused(409, "REPLACED");
    let agent = peer.agent().await;
    assert_eq!(agent.record().await["displayName"], "New");
    agent.post("/beacon/cards", &old).await.ok();
    assert_eq!(agent.record().await["displayName"], "Old");
    assert_eq!(kept_bytes(&directory).await, old.len() as i64);

    agent.delete(&agent.path("")).await.expect(204);
    directory.post("/beacon/cards", &new).await.refused(404, "NOT_FOUND");
    assert_eq!(kept_bytes(&directory).await, 0);
}

#[tokio::test]
async fn a_linked_agent_keeps_the_profile_that_it_wrote() {
    let directory = Directory::start().await;
    let alice = directory.agent_with("alice", json!({ "displayName": "Alice" })).await;
    let peer = Peer::holding(alice.identity.secret_key().clone(), &directory);
    peer.send("link", json!({ "beam_id": alice.id() })).await;
    directory.post("/beacon/cards", card(&peer, "Scout")).await.ok();

    let record = alice.record().await;
    assert_eq!(record["displayName"], "Alice");
    assert_eq!(record["capabilities"], json!(["rust", "review"]));
    directory.get(&alice.path("/.well-known/beacon.json")).await.ok();
}
