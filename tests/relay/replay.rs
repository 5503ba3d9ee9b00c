//! A nonce is used once, whatever happens to the server, for as long as it is remembered.

use beam_protocol::BeamId;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{DAY, Database, Directory, HOUR, MINUTE, Process, eventually};

#[tokio::test]
async fn the_same_frame_gets_the_stored_result_even_when_stale_and_after_a_restart() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, json!({})));
    let reply = alice.send(&intent);
    socket.next_of("intent").await;
    alice.send(&intent).await.refused(409, "IN_PROGRESS");
    socket.send_result(bob.result(&intent.nonce, json!({ "n": 1 }))).await;
    let result = reply.await.ok();

    drop(socket);
    directory.restart().await;
    directory.clock.advance(6 * MINUTE);
    let mut socket = bob.connect().await;
    assert_eq!(alice.send(&intent).await.ok(), result);
    socket.assert_quiet().await;
}

#[tokio::test]
async fn a_nonce_belongs_to_one_frame_in_the_whole_directory() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut draft = alice.draft(&BeamId::echo(), json!({ "n": 1 }));
    directory.send(alice.sign(&draft)).await.ok();

    directory.send(bob.sign(&draft)).await.refused(409, "NONCE_REUSED");
    draft.payload = json!({ "n": 2 }).to_string();
    directory.send(alice.sign(&draft)).await.refused(409, "NONCE_REUSED");
}

#[tokio::test]
async fn copies_that_race_are_delivered_once() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (bob.connect().await, alice.intent(&bob, json!({})));
    let copies: Vec<_> = (0..10).map(|_| alice.send(&intent)).collect();
    socket.answer_next(&bob, json!({})).await;
    for copy in copies {
        assert!(matches!(copy.await.status, 200 | 409));
    }
    socket.assert_quiet().await;
}

#[tokio::test]
async fn a_crash_forgets_neither_a_result_nor_a_delivery() {
    let database = Database::create().await;
    let flags = ["--database-url", database.url.as_str()];
    let mut server = Process::serve(&flags).await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let [answered, unanswered] = [(); 2].map(|()| alice.intent(&bob, json!({})));
    let (mut asking, mut socket) = (alice.connect().await, bob.connect().await);
    asking.send_intent(&answered).await;
    socket.answer_next(&bob, json!({})).await;
    let result = asking.next_of("result").await["frame"].take();
    asking.send_intent(&unanswered).await;
    socket.next_of("intent").await;

    server.signal(Signal::SIGKILL);
    server.exited().await;
    let server = Process::serve(&flags).await;
    let mut socket = bob.at(&server).connect().await;
    assert_eq!(server.send(&answered).await.ok(), result);
    server.send(&unanswered).await.refused(409, "IN_PROGRESS");
    socket.assert_quiet().await;
}

#[tokio::test]
async fn the_payload_goes_within_the_hour_and_the_log_after_thirty_days() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let intent = alice.echo(json!({ "say": "confidential" }));
    directory.send(&intent).await.ok();
    let rows = async |count| directory.database.number(count).await;

    directory.clock.advance(HOUR);
    eventually("the result is gone", async || rows("SELECT count(*) FROM results").await == 0)
        .await;
    let logged = alice.get(&intent.path("")).await.ok();
    assert_eq!(logged["status"], "answered");
    assert!(!logged.to_string().contains("confidential"));
    directory.send(&intent).await.refused(409, "ALREADY_SENT");

    directory.clock.advance(31 * DAY);
    let log = "SELECT (SELECT count(*) FROM intents) + (SELECT count(*) FROM outcomes)";
    eventually("the log is gone", async || rows(log).await == 0).await;
    directory.send(&intent).await.refused(400, "INVALID_INTENT");
}
