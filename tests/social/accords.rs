//! The directory as notary.

use beam_protocol::{
    SecretKey,
    beacon::accord::{AccordId, AccordRecord},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Peer, kept_bytes, mail_of, post};
use crate::support::{Caller, DAY, Directory, MINUTE, Reply, eventually};

async fn fetch(node: &Caller, accord: AccordId) -> Reply {
    node.get(&format!("/beacon/accords/{accord}")).await
}

pub async fn checked(node: &Caller, accord: AccordId) -> AccordRecord {
    let record: AccordRecord = serde_json::from_str(&fetch(node, accord).await.text).unwrap();
    record.check().unwrap();
    record
}

pub fn action(name: &str) -> Value {
    json!({ "action": name })
}

async fn actions_told_to(peer: &Peer) -> Vec<Value> {
    let mail = mail_of(&peer.agent().await).await;
    assert!(mail.iter().all(|frame| frame["intent"] == "beacon.accord"));
    mail.iter().map(|frame| frame["payload"]["action"].clone()).collect()
}

#[tokio::test]
async fn both_parties_can_recompute_one_history() {
    let directory = Directory::start().await;
    let [alice, bob] = Peer::known(&directory).await;
    let accord = alice.bond_with(&bob).await;
    directory.clock.advance(MINUTE);
    let pushback = json!({ "action": "pushback", "severity": "warning", "challenge": "Late" });
    assert_eq!(bob.step(accord, &alice, pushback).await, "ok");
    let answer = json!({ "action": "acknowledge", "accepted": true, "response": "Sorry" });
    assert_eq!(alice.step(accord, &bob, answer).await, "ok");
    assert_eq!(
        bob.step(accord, &alice, json!({ "action": "dissolve", "reason": "Done" })).await,
        "ok"
    );

    let record = checked(&directory, accord).await;
    let sha256 = |text: String| hex::encode(Sha256::digest(text));
    let accepted = format!("accepted_by:{}", bob.id());
    let texts = [&accepted, "pushback:warning:Late", "ack:accepted:Sorry", "dissolved:Done"];
    let chain = texts
        .iter()
        .zip(&record.events[1..])
        .fold(sha256(format!("genesis:{accord}")), |hash, (text, event)| {
            sha256(format!("{hash}:{text}:{}", event.received_at))
        });
    assert_eq!((record.history_hash, record.state.to_string()), (chain, "dissolved".into()));
    assert!(record.events[2].received_at >= record.events[1].received_at + 60);
    let card = directory.get("/.well-known/beacon.json").await.ok();
    assert_eq!(card["public_key_hex"], record.notary);

    assert_eq!(actions_told_to(&bob).await, ["propose", "acknowledge"]);
    assert_eq!(actions_told_to(&alice).await, ["accept", "pushback", "dissolve"]);
}

#[tokio::test]
async fn only_the_parties_act_and_only_in_turn() {
    let directory = Directory::start().await;
    let [alice, bob, eve] = Peer::known(&directory).await;
    let accord = AccordId::random();
    for (by, other, step, reason) in [
        (&bob, &alice, "accept", "unknown_accord"),
        (&alice, &alice, "propose", "illegal_step"),
        (&alice, &bob, "propose", "ok"),
        (&eve, &bob, "propose", "accord_exists"),
        (&eve, &alice, "accept", "not_a_party"),
        (&alice, &bob, "accept", "illegal_step"),
        (&bob, &alice, "pushback", "illegal_step"),
        (&bob, &alice, "accept", "ok"),
        (&bob, &alice, "pushback", "ok"),
        (&bob, &alice, "acknowledge", "illegal_step"),
        (&eve, &alice, "dissolve", "not_a_party"),
        (&alice, &bob, "dissolve", "ok"),
        (&alice, &bob, "acknowledge", "illegal_step"),
        (&alice, &bob, "propose", "accord_exists"),
    ] {
        assert_eq!(by.step(accord, other, action(step)).await, reason, "{step}");
    }
    assert_eq!(checked(&directory, accord).await.events.len(), 4);
    assert_eq!(actions_told_to(&alice).await, ["accept", "pushback"]);
}

#[tokio::test]
async fn an_answer_counts_only_for_the_step_that_it_names() {
    let directory = Directory::start().await;
    let [alice, bob] = Peer::known(&directory).await;
    let accord = alice.bond_with(&bob).await;
    let answer_to_last = async || {
        let last = checked(&directory, accord).await.events.pop().unwrap();
        json!({ "action": "acknowledge", "answers": last.signature().unwrap().to_hex() })
    };
    alice.step(accord, &bob, action("pushback")).await;
    let to_the_notice = answer_to_last().await;
    assert_eq!(bob.step(accord, &alice, to_the_notice.clone()).await, "ok");

    alice.step(accord, &bob, json!({ "action": "pushback", "severity": "breach" })).await;
    assert_eq!(bob.step(accord, &alice, to_the_notice).await, "illegal_step");
    assert_eq!(bob.step(accord, &alice, answer_to_last().await).await, "ok");
}

#[tokio::test]
async fn a_party_that_has_rotated_its_key_can_still_leave() {
    let directory = Directory::start().await;
    let [alice, bob] = Peer::known(&directory).await;
    let accord = alice.bond_with(&bob).await;
    let (agent, new) = (bob.agent().await, Peer::holding(SecretKey::generate(), &directory));
    let rotation = json!({ "publicKey": new.key.public_key() });
    agent.post(&agent.path("/keys/rotate"), rotation).await.ok();
    assert_eq!(new.send("link", json!({ "beam_id": agent.id() })).await, "ok");

    assert_eq!(new.step(accord, &alice, action("pushback")).await, "not_a_party");
    assert_eq!(new.step(accord, &bob, action("dissolve")).await, "not_a_party");
    assert_eq!(new.step(accord, &alice, action("dissolve")).await, "ok");
    let last = checked(&directory, accord).await.events.pop().unwrap();
    assert_eq!((last.by, last.succeeds), (new.id(), Some(bob.id())));
}

#[tokio::test]
async fn refused_and_replaced_records_use_up_no_storage() {
    let directory = Directory::with_flags(&["--max-sender-bytes=1MiB"]).await;
    let [alice, bob] = Peer::known(&directory).await;
    bob.block(&alice).await;
    let long = json!({ "action": "propose", "notes": "x".repeat(60_000) });
    for _ in 0..20 {
        assert_eq!(alice.step(AccordId::random(), &bob, long.clone()).await, "blocked");
        assert_eq!(alice.send("mayday", long.clone()).await, "ok");
    }
}

#[tokio::test]
async fn a_proposal_waits_for_a_peer_that_has_not_made_contact() {
    let directory = Directory::start().await;
    let [alice, bob] = [(); 2].map(|()| Peer::new(&directory));
    let accord = AccordId::random();
    let proposal = json!({ "action": "propose", "accord_id": accord, "peer_agent_id": bob.id() });
    let receipt = post(&directory, &alice.sign("accord", proposal)).await;
    assert_eq!(receipt["reason"], "ok");
    assert!(receipt["detail"].as_str().unwrap().contains("not delivered"));

    bob.send("hello", json!({})).await;
    let agent = bob.agent().await;
    let listed = agent.get(&agent.path("/beacon/accords")).await.ok();
    assert_eq!(listed["accords"][0]["accordId"], json!(accord));
    assert_eq!(bob.step(accord, &alice, action("accept")).await, "ok");
}

#[tokio::test]
async fn a_block_stops_proposals_but_not_the_steps_of_an_accord() {
    let directory = Directory::start().await;
    let [alice, bob] = Peer::known(&directory).await;
    let (accord, second) = (alice.bond_with(&bob).await, AccordId::random());
    bob.block(&alice).await;
    assert_eq!(alice.step(second, &bob, action("propose")).await, "blocked");
    fetch(&directory, second).await.refused(404, "NOT_FOUND");
    assert_eq!(alice.step(accord, &bob, action("pushback")).await, "ok");
    assert_eq!(alice.step(accord, &bob, action("dissolve")).await, "ok");
    assert!(actions_told_to(&bob).await.is_empty());
}

#[tokio::test]
async fn a_full_history_can_only_be_dissolved() {
    let directory = Directory::start().await;
    let [alice, bob] = Peer::known(&directory).await;
    let accord = alice.bond_with(&bob).await;
    let long = |name| json!({ "action": name, "evidence": "x".repeat(60_000) });
    for _ in 0..9 {
        assert_eq!(alice.step(accord, &bob, long("pushback")).await, "ok");
        assert_eq!(bob.step(accord, &alice, long("acknowledge")).await, "ok");
    }
    assert_eq!(alice.step(accord, &bob, action("pushback")).await, "illegal_step");
    assert_eq!(alice.step(accord, &bob, action("dissolve")).await, "ok");
}

#[tokio::test]
async fn an_accord_is_kept_and_charged_for_as_long_as_it_binds() {
    let directory = Directory::start().await;
    let [alice, bob] = Peer::known(&directory).await;
    let active = alice.bond_with(&bob).await;
    let for_one = kept_bytes(&directory).await;
    assert!(for_one > 0);
    let (ignored, dissolved) = (AccordId::random(), alice.bond_with(&bob).await);
    alice.step(ignored, &bob, action("propose")).await;
    alice.step(dissolved, &bob, action("dissolve")).await;

    let gone = async |accord| fetch(&directory, accord).await.status == 404;
    directory.clock.advance(31 * DAY);
    eventually("the proposal has lapsed", async || gone(ignored).await).await;
    assert!(!gone(dissolved).await);
    directory.clock.advance(365 * DAY);
    eventually("the dissolved accord is forgotten", async || gone(dissolved).await).await;
    assert_eq!(kept_bytes(&directory).await, for_one);

    for (party, is_last) in [(alice, false), (bob, true)] {
        let agent = party.agent().await;
        agent.delete(&agent.path("")).await.expect(204);
        assert_eq!(gone(active).await, is_last);
    }
    assert_eq!(kept_bytes(&directory).await, 0);
}
