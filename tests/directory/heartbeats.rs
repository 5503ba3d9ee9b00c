//! Heartbeats, and the liveness that follows from them.

use serde_json::json;

use crate::support::{Agent, Directory, MINUTE, eventually};

async fn becomes(agent: &Agent, liveness: &str) {
    eventually(liveness, async || agent.record().await["liveness"] == liveness).await;
}

#[tokio::test]
async fn silence_turns_healthy_into_concerning_and_then_presumed_dead() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    assert_eq!(alice.record().await["liveness"], "unknown");

    let beat = alice.post(&alice.path("/heartbeat"), "").await.ok();
    becomes(&alice, "healthy").await;
    assert_eq!(alice.record().await["lastSeen"], beat["lastSeen"]);

    for (minutes, liveness) in [(13, "healthy"), (2, "concerning"), (45, "presumed_dead")] {
        directory.clock.advance(minutes * MINUTE);
        assert_eq!(alice.record().await["liveness"], liveness);
    }
}

#[tokio::test]
async fn an_announced_shutdown_shows_until_the_next_beat() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let heartbeat = alice.path("/heartbeat");

    let farewell = json!({ "status": "shutting_down", "health": { "queue": 3 } });
    alice.post(&heartbeat, farewell).await.ok();
    becomes(&alice, "shutting_down").await;
    assert_eq!(alice.get(&heartbeat).await.ok()["health"], json!({ "queue": 3 }));

    alice.post(&heartbeat, "").await.ok();
    becomes(&alice, "healthy").await;
}

#[tokio::test]
async fn a_beat_without_proof_changes_nothing_and_a_shutdown_loses_none_with_it() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;

    let reply =
        directory.post(&alice.path("/heartbeat"), json!({ "beamId": alice.id() })).await.ok();
    assert_eq!(reply["counted"], false);
    assert!(reply["hint"].is_string());
    bob.post(&bob.path("/heartbeat"), "").await.ok();

    directory.restart().await;
    assert_eq!(alice.record().await["liveness"], "unknown");
    assert_eq!(bob.record().await["liveness"], "healthy");
}

#[tokio::test]
async fn a_proven_socket_beats_by_answering_pings() {
    let directory = Directory::with_flags(&["--ping-interval=2s"]).await;
    let alice = directory.agent("alice").await;
    let mut socket = alice.connect().await;

    let beats_again = async {
        becomes(&alice, "healthy").await;
        let first = alice.record().await["lastSeen"].take();
        // A socket's beats need counting only once in a slot.
        directory.clock.advance(5 * MINUTE);
        eventually("it beats again", async || alice.record().await["lastSeen"] != first).await;
    };
    tokio::select! {
        () = beats_again => {}
        code = socket.closed() => panic!("closed with {code:?}"),
    }
}
