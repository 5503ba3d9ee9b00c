//! Which agent a key speaks for, and which keys are turned away.

use beam_protocol::{SecretKey, beacon::CardDraft};
use serde_json::json;

use super::{Peer, kept_bytes, mail_of, post, suspend};
use crate::support::{Agent, Directory, eventually};

fn with_key_of(agent: &Agent) -> Peer {
    Peer::holding(agent.identity.secret_key().clone(), agent)
}

async fn rotate(agent: &Agent) {
    let key = SecretKey::generate().public_key();
    agent.post(&agent.path("/keys/rotate"), json!({ "publicKey": key })).await.ok();
}

async fn credited(directory: &Directory, peer: &Peer) -> String {
    let pulse = directory.get(&format!("/beacon/peers/{}", peer.id())).await.ok();
    pulse["beamId"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_key_is_credited_to_a_beam_id_only_after_it_has_asked() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let peer = with_key_of(&alice);
    assert_eq!(peer.send("hello", json!({})).await, "ok");
    assert_eq!(credited(&directory, &peer).await, peer.id().beam_id().as_str());

    assert_eq!(peer.send("link", json!({ "beam_id": bob.id() })).await, "link_refused");
    assert_eq!(peer.send("link", json!({ "beam_id": alice.id() })).await, "ok");
    assert_eq!(credited(&directory, &peer).await, alice.id().as_str());

    let shared = json!({ "to": bob.id(), "text": "https://example.com/" });
    assert_eq!(peer.send("link", shared).await, "ok");
    let frame = &mail_of(&bob).await[0];
    assert_eq!((&frame["from"], &frame["intent"]), (&json!(alice.id()), &json!("beacon.link")));
    assert_eq!(Peer::new(&directory).send("like", json!({ "to": peer.id() })).await, "ok");
    assert_eq!(mail_of(&alice).await[0]["intent"], "beacon.like");
}

#[tokio::test]
async fn what_a_key_had_follows_it_through_a_link() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let (peer, [host, critic]) = (with_key_of(&alice), Peer::known(&directory).await);
    assert_eq!(peer.send("heartbeat", json!({})).await, "ok");
    assert_eq!(peer.send("mayday", json!({ "goals": ["parser"] })).await, "ok");
    assert_eq!(host.send("mayday_offer", json!({ "to": peer.id() })).await, "ok");
    let card = CardDraft { topics: vec!["rust".to_owned()], ..CardDraft::default() };
    directory.post("/beacon/cards", card.sign(&peer.key).unwrap().as_json()).await.ok();
    let watcher = critic.agent().await;
    let [watch, view] =
        ["watches", "trust"].map(|it| watcher.path(&format!("/beacon/{it}/{}", peer.id())));
    watcher.put(&watch, "").await.expect(204);
    watcher.post(&view, json!({ "outcome": "scam" })).await.ok();
    critic.block(&peer).await;
    let bytes = kept_bytes(&directory).await;

    assert_eq!(peer.send("link", json!({ "beam_id": alice.id() })).await, "ok");
    let mayday = alice.get(&alice.path("/beacon/mayday")).await.ok();
    assert_eq!(mayday["envelope"]["goals"], json!(["parser"]));
    assert_eq!(mayday["offers"][0]["agentId"], json!(host.id()));
    directory.get(&alice.path("/.well-known/beacon.json")).await.ok();
    let watched = watcher.get(&watcher.path("/beacon/watches")).await.ok()["peers"][0].take();
    assert_eq!([&watched["beamId"], &watched["beats"]], [&json!(alice.id()), &json!(1)]);
    let opinion = watcher.get(&view).await.ok();
    assert_eq!([&opinion["score"], &opinion["blocked"]], [&json!(-1.0), &json!(true)]);
    assert_eq!(kept_bytes(&directory).await, bytes);

    assert_eq!(peer.send("hello", json!({ "to": critic.id() })).await, "blocked");
    assert_eq!(watcher.delete(&format!("{view}/block")).await.ok()["blocked"], false);
    assert_eq!(peer.send("hello", json!({ "to": critic.id() })).await, "ok");

    let former = format!("/beacon/peers/{}", peer.id().beam_id());
    let has_left = async || directory.get(&former).await.ok()["assessment"] == "shutting_down";
    eventually("its former address is not taken for silent", has_left).await;
    assert_eq!(
        directory.get(&format!("/beacon/peers/{}", peer.id())).await.ok()["assessment"],
        "healthy"
    );
    let found = directory.get("/agents/search?capabilities=rust").await.ok();
    assert_eq!(
        [&found["agents"][0]["beamId"], &found["agents"][1]],
        [&json!(alice.id()), &json!(null)]
    );
}

#[tokio::test]
async fn a_closed_directory_takes_an_invitation_or_a_link() {
    let mut directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.restart_with(&["--registration=token"]).await;
    let peer = Peer::new(&directory);
    let hello = peer.sign("hello", json!({}));
    assert_eq!(post(&directory, &hello).await["reason"], "registration_closed");

    let invitation = directory.operator().post("/admin/invitations", "{}").await.expect(201);
    let inbox = format!("/k/{}/beacon/inbox", invitation["token"].as_str().unwrap());
    directory.post(&inbox, hello).await.ok();
    assert_eq!(peer.send("heartbeat", json!({})).await, "ok");
    assert_eq!(with_key_of(&alice).send("link", json!({ "text": alice.id() })).await, "ok");
    assert_eq!(with_key_of(&alice).send("heartbeat", json!({})).await, "ok");
}

#[tokio::test]
async fn new_keys_share_the_rate_of_registrations() {
    let directory = Directory::start().await;
    let hundred =
        || Vec::from_iter((0..100).map(|_| Peer::new(&directory).sign("hello", json!({}))));
    let mut reasons = Vec::new();
    while !reasons.contains(&json!("rate_limited")) {
        assert!(reasons.len() < 1000, "the rate is not enforced");
        let reply =
            directory.post("/beacon/inbox", format!("[{}]", hundred().join(","))).await.json();
        reasons.extend(reply["results"].as_array().unwrap().iter().map(|it| it["reason"].clone()));
    }
    assert!(reasons[..300].iter().all(|reason| reason == "ok"));
}

#[tokio::test]
async fn a_revoked_key_and_that_of_a_suspended_agent_make_no_first_contact() {
    let directory = Directory::start().await;
    let [robbed, banned] = directory.agents(["robbed", "banned"]).await;
    rotate(&robbed).await;
    let stolen = json!({ "publicKey": robbed.identity.public_key() });
    robbed.post(&robbed.path("/keys/revoke"), stolen).await.ok();
    suspend(&directory, &banned).await;

    assert_eq!(with_key_of(&robbed).send("hello", json!({})).await, "key_revoked");
    assert_eq!(with_key_of(&banned).send("hello", json!({})).await, "suspended");
}

#[tokio::test]
async fn a_stranger_cannot_silence_a_known_key_by_revoking_it_as_its_own() {
    let directory = Directory::start().await;
    let [peer] = Peer::known(&directory).await;
    let theirs = json!({ "publicKey": peer.key.public_key() });
    let eve = directory.agent_with("eve", theirs.clone()).await;
    rotate(&eve).await;
    eve.post(&eve.path("/keys/revoke"), theirs).await.ok();
    assert_eq!(peer.send("heartbeat", json!({})).await, "ok");
}

#[tokio::test]
async fn suspension_and_rotation_end_a_known_key() {
    let directory = Directory::start().await;
    let [banned, moved] = Peer::known(&directory).await;
    suspend(&directory, &banned.agent().await).await;
    rotate(&moved.agent().await).await;
    assert_eq!(banned.send("heartbeat", json!({})).await, "suspended");
    assert_eq!(moved.send("heartbeat", json!({})).await, "key_revoked");

    let fields = json!({ "publicKey": banned.key.public_key() });
    let disguise = directory.agent_with("disguise", fields).await;
    assert_eq!(banned.send("link", json!({ "beam_id": disguise.id() })).await, "suspended");
}

#[tokio::test]
async fn an_id_that_is_pinned_to_another_key_is_refused() {
    let directory = Directory::start().await;
    let [peer] = Peer::known(&directory).await;
    // Stands in for two keys with one 48-bit ID.
    let other = SecretKey::generate().public_key();
    let update = sqlx::query("UPDATE beacon_keys SET public_key = $1").bind(other.as_bytes());
    update.execute(&mut directory.database.connect().await).await.unwrap();
    assert_eq!(peer.send("hello", json!({})).await, "key_mismatch");
}

#[tokio::test]
async fn only_a_new_envelope_brings_a_deleted_agent_back() {
    let directory = Directory::start().await;
    let peer = Peer::new(&directory);
    let hello = peer.sign("hello", json!({}));
    post(&directory, &hello).await;
    let agent = peer.agent().await;
    agent.delete(&agent.path("")).await.expect(204);

    assert_eq!(post(&directory, &hello).await["reason"], "replay_nonce");
    directory.get(&agent.path("")).await.expect(404);
    assert_eq!(peer.send("hello", json!({ "from": "Back" })).await, "ok");
    let record = agent.record().await;
    assert_eq!((&record["displayName"], &record["visibility"]), (&json!("Back"), &json!("public")));
}
