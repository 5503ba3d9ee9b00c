//! The trust score: what raises it, what cannot, and how it fades.

use std::time::Duration;

use insta::assert_json_snapshot;
use serde_json::{Value, json};

use crate::support::{Agent, DAY, Directory, MINUTE, eventually};

const SLOT: Duration = Duration::from_secs(300);

async fn trust(agent: &Agent) -> Value {
    agent.without_key().get(&agent.path("/trust")).await.ok()
}

/// Waits until the number at `pointer` in the explanation is within 0.01 of `expected`.
async fn settles(agent: &Agent, pointer: &str, expected: f64) {
    eventually(&format!("{pointer} is {expected}"), async || {
        (trust(agent).await.pointer(pointer).unwrap().as_f64().unwrap() - expected).abs() < 0.01
    })
    .await;
}

async fn beat_for(agent: &Agent, span: Duration) {
    for _ in 0..span.as_secs() / SLOT.as_secs() {
        agent.clock.advance(SLOT);
        agent.post(&agent.path("/heartbeat"), "").await.ok();
    }
}

#[tokio::test]
async fn a_domain_shows_at_once() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    assert_eq!(trust(&alice).await["trustScore"], 0.1);
    directory.verify_domain(&alice, "acme.test").await;
    assert_json_snapshot!(trust(&alice).await, @r#"
    {
      "domain": {
        "value": 1.0,
        "weight": 0.35
      },
      "signatures": {
        "failed": 0,
        "succeeded": 0,
        "value": 0.0,
        "weight": 0.25
      },
      "trustScore": 0.45,
      "uptime": {
        "value": 0.0,
        "weight": 0.3
      }
    }
    "#);
}

#[tokio::test]
async fn a_flood_of_beats_buys_one_slot() {
    let mut directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let into_slot = directory.clock.now().timestamp().unsigned_abs() % SLOT.as_secs();
    directory.clock.advance(SLOT - Duration::from_secs(into_slot));
    for _ in 0..50 {
        alice.post(&alice.path("/heartbeat"), "").await.ok();
    }
    directory.restart().await;
    assert_eq!((trust(&alice).await["uptime"]["value"].as_f64().unwrap() * 288.0).round(), 1.0);
}

#[tokio::test]
async fn uptime_is_a_share_of_up_to_thirty_days_and_fades_unasked() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;

    beat_for(&alice, DAY / 2).await;
    settles(&alice, "/uptime/value", 0.5).await;
    beat_for(&alice, DAY * 3 / 2).await;
    settles(&alice, "/trustScore", 0.4).await;

    directory.clock.advance(2 * DAY);
    settles(&alice, "/uptime/value", 2.0 / 4.0).await;
    directory.clock.advance(26 * DAY);
    settles(&alice, "/uptime/value", 2.0 / 30.0).await;
    directory.clock.advance(DAY);
    settles(&alice, "/uptime/value", 1.0 / 30.0).await;

    directory.clock.advance(DAY + 10 * MINUTE);
    let above_base = "/agents/search?minTrustScore=0.101";
    let forgotten = async || directory.get(above_base).await.ok()["agents"] == json!([]);
    eventually("search sees the base score", forgotten).await;
}

#[tokio::test]
async fn good_signatures_count_once_each_for_thirty_days() {
    let mut directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    for _ in 0..20 {
        let intent = alice.echo(json!({}));
        directory.send(&intent).await.ok();
        directory.send(&intent).await.ok();
    }
    directory.restart().await;
    assert_eq!(trust(&alice).await["signatures"]["succeeded"], 20);
    settles(&alice, "/trustScore", 0.10 + 0.25 * 0.839).await;

    directory.clock.advance(31 * DAY);
    settles(&alice, "/signatures/value", 0.0).await;
}

#[tokio::test]
async fn a_bad_signature_counts_only_with_the_agents_own_proof() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let altered = || alice.echo(json!({ "say": "yes" })).text.replace("\"yes\"", "\"no\"");

    directory.send(altered()).await.refused(400, "INVALID_INTENT");
    bob.send(altered()).await.refused(400, "INVALID_INTENT");
    let mut bare = alice.connect_unproven().await;
    bare.send_intent(altered()).await;
    bare.next_of("error").await;

    alice.send(altered()).await.refused(400, "INVALID_INTENT");
    let mut proven = alice.connect().await;
    proven.send_intent(altered()).await;
    proven.next_of("error").await;

    drop((bare, proven));
    directory.restart().await;
    assert_eq!(trust(&alice).await["signatures"]["failed"], 2);
}

#[tokio::test]
async fn the_day_of_registration_counts_only_the_time_since() {
    let directory = Directory::start().await;
    let since_midnight = (directory.clock.now().timestamp() % 86_400).unsigned_abs();
    directory.clock.advance(DAY - Duration::from_secs(since_midnight) + DAY / 2 + MINUTE);
    let alice = directory.agent("alice").await;
    alice.post(&alice.path("/heartbeat"), "").await.ok();
    let today =
        async || directory.get(&alice.path("/uptime")).await.ok()["days"][29]["uptime"].take();
    eventually("the day is whole", async || today().await == 1.0).await;
    directory.clock.advance(15 * MINUTE);
    assert_eq!(today().await, 0.25);
}
