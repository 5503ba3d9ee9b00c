//! Heartbeats, silence, and being told of it.

use serde_json::{Value, json};

use super::{Peer, mail_of};
use crate::support::{Agent, Directory, HOUR, MINUTE, eventually};

/// Sends a heartbeat, and waits until the agent's record shows it.
async fn beat(directory: &Directory, peer: &Peer, fields: Value) {
    let path = format!("/beacon/peers/{}", peer.id());
    let heard = async || directory.get(&path).await.json()["lastHeartbeatAt"].take();
    let before = heard().await;
    assert_eq!(peer.send("heartbeat", fields).await, "ok");
    eventually("the heartbeat is written", async || heard().await != before).await;
}

async fn next_notice(watcher: &Agent) -> Value {
    let mut mail = Vec::new();
    eventually("a notice has come", async || {
        mail = mail_of(watcher).await;
        !mail.is_empty()
    })
    .await;
    assert_eq!(mail.len(), 1, "{mail:?}");
    let nonce = mail[0]["nonce"].as_str().unwrap();
    watcher.post(&format!("/intents/{nonce}/result"), watcher.result(nonce, "{}")).await.ok();
    mail.remove(0)
}

#[tokio::test]
async fn a_beacon_heartbeat_is_an_ordinary_one() {
    let directory = Directory::start().await;
    let peer = Peer::new(&directory);
    let fields = json!({ "name": "Scout", "status": "degraded", "health": { "queue": 3 } });
    beat(&directory, &peer, fields).await;

    let agent = peer.agent().await;
    let record = agent.record().await;
    assert_eq!((&record["displayName"], &record["liveness"]), (&json!("Scout"), &json!("healthy")));
    let last = agent.get(&agent.path("/heartbeat")).await.ok();
    assert_eq!((&last["status"], &last["health"]), (&json!("degraded"), &json!({ "queue": 3 })));
}

#[tokio::test]
async fn the_silent_are_those_public_agents_that_left_without_a_word() {
    let directory = Directory::start().await;
    let [quiet, polite, hidden, lively, _never_heard] = Peer::known(&directory).await;
    let agent = hidden.agent().await;
    agent.patch(&agent.path("/profile"), json!({ "visibility": "unlisted" })).await.ok();
    tokio::join!(
        beat(&directory, &quiet, json!({})),
        beat(&directory, &hidden, json!({})),
        beat(&directory, &polite, json!({ "status": "shutting_down" })),
    );
    let silent = async || directory.get("/beacon/silent").await.ok()["peers"].take();
    assert_eq!(silent().await, json!([]));

    for (wait, assessment) in [(16 * MINUTE, "concerning"), (HOUR, "presumed_dead")] {
        directory.clock.advance(wait);
        beat(&directory, &lively, json!({})).await;
        let peers = silent().await;
        assert_eq!(peers.as_array().unwrap().len(), 1, "{peers}");
        assert_eq!(peers[0]["agentId"], json!(quiet.id()));
        assert_eq!((&peers[0]["assessment"], &peers[0]["beats"]), (&json!(assessment), &json!(1)));
    }
}

#[tokio::test]
async fn a_watcher_is_told_once_of_each_stage_of_each_silence() {
    let directory = Directory::start().await;
    let (watcher, peer) = (directory.agent("watcher").await, Peer::new(&directory));
    let watch = watcher.path(&format!("/beacon/watches/{}", peer.id()));
    watcher.put(&watch, "").await.refused(404, "NOT_FOUND");
    beat(&directory, &peer, json!({})).await;
    for _ in 0..2 {
        watcher.put(&watch, "").await.expect(204);
    }
    let watched = watcher.get(&watcher.path("/beacon/watches")).await.ok();
    assert_eq!(watched["peers"][0]["assessment"], "healthy");

    for (wait, assessment) in [(16 * MINUTE, "concerning"), (HOUR, "presumed_dead")] {
        directory.clock.advance(wait);
        let notice = next_notice(&watcher).await;
        assert_eq!(notice["intent"], "beacon.silent");
        assert_eq!(notice["from"], "echo@beam.directory");
        assert_eq!(notice["payload"]["agentId"], json!(peer.id()));
        assert_eq!(notice["payload"]["assessment"], assessment);
    }

    let next_look = "SELECT extract(epoch FROM due_at)::int8 FROM beacon_watches";
    directory.clock.advance(HOUR);
    let now = directory.clock.now().timestamp();
    eventually("it has looked again", async || directory.database.number(next_look).await > now)
        .await;
    assert!(mail_of(&watcher).await.is_empty());

    beat(&directory, &peer, json!({})).await;
    directory.clock.advance(16 * MINUTE);
    assert_eq!(next_notice(&watcher).await["payload"]["assessment"], "concerning");
    watcher.delete(&watch).await.expect(204);
    watcher.delete(&watch).await.refused(404, "NOT_FOUND");
}
