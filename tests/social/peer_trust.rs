//! Each agent's own view of its peers.

use std::fmt::Display;

use beam_protocol::beacon::accord::AccordId;
use serde_json::{Value, json};

use super::{Peer, ask_beacon_skill, kept_bytes};
use crate::{
    cli::terminal::{Terminal, assert_has},
    support::{Agent, DAY, Directory, HOUR, eventually},
};

fn about(owner: &Agent, peer: impl Display) -> String {
    owner.path(&format!("/beacon/trust/{peer}"))
}

async fn record(owner: &Agent, peer: impl Display, outcome: &str) -> Value {
    owner.post(&about(owner, peer), json!({ "outcome": outcome, "rtc": 0.1 })).await.ok()
}

async fn view(owner: &Agent, peer: impl Display) -> Value {
    owner.get(&about(owner, peer)).await.ok()
}

async fn views(owner: &Agent) -> Vec<Value> {
    let mut list = owner.get(&owner.path("/beacon/trust")).await.ok();
    serde_json::from_value(list["peers"].take()).unwrap()
}

#[tokio::test]
async fn outcomes_score_as_in_beacon_skill_and_only_for_the_one_who_records_them() {
    let directory = Directory::start().await;
    let [alice, bob, clara] = directory.agents(["alice", "bob", "clara"]).await;
    let outcomes = "ok delivered paid ok spam paid ok timeout ok rejected scam spam scam";
    let outcomes: Vec<_> = outcomes.split(' ').collect();
    let original = ask_beacon_skill(json!({ "outcomes": outcomes })).await;

    for (index, outcome) in outcomes.iter().enumerate() {
        let ours = record(&alice, bob.id(), outcome).await;
        assert_eq!(
            ["score", "total", "positive", "negative", "rtcVolume"].map(|name| &ours[name]),
            ["score", "total", "positive", "negative", "rtc_volume"].map(|it| &original[index][it]),
        );
    }
    assert_eq!(view(&clara, bob.id()).await["total"], 0);
    assert_eq!(bob.record().await["trustScore"], 0.1);
    bob.get(&about(&alice, bob.id())).await.refused(403, "FORBIDDEN");
}

#[tokio::test]
async fn an_outcome_fades_and_outlives_its_peer_but_not_its_owner() {
    let directory = Directory::start().await;
    let [alice, bob, clara] = directory.agents(["alice", "bob", "clara"]).await;
    record(&alice, bob.id(), "paid").await;
    record(&alice, clara.id(), "paid").await;
    directory.clock.advance(31 * DAY);
    assert_eq!(record(&alice, clara.id(), "ok").await["score"], 0.75);
    bob.delete(&bob.path("")).await.expect(204);
    let scores: Vec<_> = views(&alice).await.iter().map(|view| view["score"].clone()).collect();
    assert_eq!(scores, [0.75, 0.5]);

    assert_eq!(kept_bytes(&directory).await, 2 * 2048);
    assert_eq!(alice.delete(&about(&alice, bob.id())).await.ok()["total"], 0);
    assert_eq!(kept_bytes(&directory).await, 2048);
    alice.delete(&alice.path("")).await.expect(204);
    assert_eq!(directory.database.number("SELECT count(*) FROM peer_notes").await, 0);
}

#[tokio::test]
async fn outcomes_recorded_at_once_are_all_kept() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    futures_util::future::join_all((0..12).map(|_| record(&alice, bob.id(), "ok"))).await;
    assert_eq!(view(&alice, bob.id()).await["total"], 12);
}

#[tokio::test]
async fn accords_admitted_breaches_and_heartbeats_count() {
    let directory = Directory::start().await;
    let [ada, bob] = Peer::known(&directory).await;
    let (adas, bobs) = (ada.agent().await, bob.agent().await);
    let seen_as = async |liveness: &str| {
        let is_seen = async || view(&adas, bob.id()).await["liveness"] == liveness;
        eventually("the heartbeat is written", is_seen).await;
        view(&adas, bob.id()).await["score"].take()
    };
    assert_eq!(bob.step(AccordId::random(), &ada, json!({ "action": "propose" })).await, "ok");
    assert_eq!(bob.send("heartbeat", json!({})).await, "ok");
    assert_eq!(seen_as("healthy").await, 0.0);
    assert!(views(&adas).await.is_empty());

    let accord = ada.bond_with(&bob).await;
    assert_eq!(seen_as("healthy").await, 1.0);
    let breach = json!({ "action": "pushback", "severity": "breach", "challenge": "Late" });
    assert_eq!(ada.step(accord, &bob, breach).await, "ok");
    let admission = json!({ "action": "acknowledge", "accepted": true });
    assert_eq!(bob.step(accord, &ada, admission).await, "ok");
    assert_eq!(views(&adas).await[0]["accords"], json!({ "good": 1, "bad": 1 }));
    assert_eq!(seen_as("healthy").await, -0.3333);
    assert_eq!(view(&bobs, ada.id()).await["accords"], json!({ "good": 1, "bad": 0 }));

    directory.clock.advance(HOUR);
    assert_eq!(seen_as("presumed_dead").await, -0.6667);
}

#[tokio::test]
async fn a_block_is_a_deny_rule_and_leaves_the_score_alone() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let block = format!("{}/block", about(&alice, bob.id()));
    let rules = async || alice.get(&format!("/acl/{}", alice.id())).await.ok()["rules"].take();
    for _ in 0..2 {
        assert_eq!(alice.put(&block, "").await.ok()["blocked"], true);
    }
    assert_eq!(views(&alice).await[0]["beamId"], json!(bob.id()));
    assert_eq!(record(&alice, bob.id(), "ok").await["score"], 1.0);
    assert_eq!(rules().await.as_array().unwrap().len(), 1);
    bob.queue(bob.intent(&alice, "{}")).await.refused(403, "FORBIDDEN");

    assert_eq!(alice.delete(&block).await.ok()["blocked"], false);
    bob.queue(bob.intent(&alice, "{}")).await.expect(202);

    for (intent, is_a_block) in [("pay", false), ("*", true)] {
        let senders = "*@acme.beam.directory";
        let rule = json!({
            "targetBeamId": alice.id(), "intentType": intent, "allowedFrom": senders, "effect": "deny"
        });
        alice.post("/acl", rule).await.expect(201);
        assert_eq!(alice.delete(&block).await.ok()["blocked"], is_a_block);
    }
}

#[tokio::test]
async fn what_cannot_be_recorded_is_refused_and_nothing_is_lost() {
    let directory = Directory::with_flags(&["--max-sender-bytes=2KiB"]).await;
    let [alice, bob, clara] = directory.agents(["alice", "bob", "clara"]).await;
    let post = |peer: &str, body: Value| alice.post(&about(&alice, peer), body);
    let ok = json!({ "outcome": "ok" });
    for (peer, body, cause) in [
        (bob.id().as_str(), json!({ "outcome": "fine" }), "`delivered`"),
        (bob.id().as_str(), json!({ "outcome": "ok", "rtc": -1 }), "rtc"),
        (bob.id().as_str(), json!({ "outcome": "ok", "rtc": 1e308 }), "rtc"),
        (alice.id().as_str(), ok.clone(), "own peer"),
        ("bob", ok.clone(), "bcn_"),
    ] {
        assert_has(&post(peer, body).await.refused(400, "INVALID_REQUEST"), cause);
    }
    post("bcn_0123456789ab", ok.clone()).await.refused(404, "NOT_FOUND");

    record(&alice, bob.id(), "ok").await;
    post(clara.id().as_str(), ok).await.refused(429, "STORAGE_FULL");
    assert_eq!(record(&alice, bob.id(), "ok").await["total"], 2);
}

#[tokio::test]
async fn an_agent_keeps_outcomes_about_a_thousand_peers_at_most() {
    let directory = Directory::with_flags(&["--rate-limits=off"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut peers = Vec::new();
    for number in 0..1000 {
        let peer = directory.agent(&format!("peer{number}")).await;
        record(&alice, peer.id(), "ok").await;
        peers.push(peer.id().clone());
    }
    let refused = alice.post(&about(&alice, bob.id()), json!({ "outcome": "ok" })).await;
    assert_has(&refused.refused(429, "LIMIT_REACHED"), "1000 peers");
    assert_eq!(record(&alice, &peers[0], "ok").await["total"], 2);

    alice.delete(&about(&alice, &peers[0])).await.ok();
    record(&alice, bob.id(), "ok").await;
    assert_eq!(views(&alice).await.len(), 1000);
}

#[tokio::test]
async fn a_page_goes_on_after_a_peer_that_has_left_the_list() {
    let directory = Directory::start().await;
    let [owner, a, b, c, d] = directory.agents(["owner", "a", "b", "c", "d"]).await;
    for (peer, outcome) in [(&a, "spam"), (&b, "spam"), (&c, "ok"), (&d, "spam")] {
        record(&owner, peer.id(), outcome).await;
    }
    let ids = |views: &Value| -> Value {
        views.as_array().unwrap().iter().map(|view| view["beamId"].clone()).collect()
    };
    let first = owner.get(&owner.path("/beacon/trust?limit=2")).await.ok();
    assert_eq!(ids(&first["peers"]), json!([c.id(), a.id()]));

    owner.delete(&about(&owner, a.id())).await.ok();
    let cursor = first["nextCursor"].as_str().unwrap();
    let list = ["beacon", "--identity", "beam.identity.json", "trust", "list", "--cursor", cursor];
    let rest = Terminal::of(&owner).json(&list).await;
    assert_eq!((ids(&rest["items"]), &rest["nextCursor"]), (json!([b.id(), d.id()]), &Value::Null));
    owner.get(&owner.path("/beacon/trust?cursor=7")).await.expect(400);
}

#[tokio::test]
async fn the_command_line_records_lists_and_blocks() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let [peer] = Peer::known(&directory).await;
    let terminal = Terminal::of(&alice);
    let run = async |words: &str| {
        let words = words.replace("PEER", &peer.id().to_string());
        let line = format!("--identity beam.identity.json beacon trust {words}");
        terminal.run(&line.split(' ').collect::<Vec<_>>()).await
    };

    assert_eq!(run("list").await, "No peers yet.\n");
    assert_has(&run("record PEER Paid --rtc 2.5").await, "1 good, 0 bad");
    assert_has(&run("block PEER").await, "Blocked            yes");
    assert_has(&run("list").await, "+1.00  1             unknown     yes");
    assert_has(&run("unblock PEER").await, "Blocked            no");
    assert_has(&run("show PEER").await, "RTC                2.5");
    assert_has(&run("forget PEER").await, "0 good, 0 bad");
}
