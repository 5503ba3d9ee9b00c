//! An outage is refused in time, reported, and healed.

use std::time::Duration;

use beam_protocol::MAX_MESSAGE_BYTES;
use futures_util::future::join_all;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::json;
use sqlx::Executor;

use super::{RawRequest, bulk};
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Database, Directory, HOUR, MINUTE, Nats, Process, eventually},
};

#[tokio::test]
async fn a_busy_node_recovers_from_a_failover_that_leaves_its_connections_silent() {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    let alice = directory.agent("alice").await;
    let look_up = || directory.get(&format!("/agents/{}@beam.directory", uuid::Uuid::new_v4()));
    join_all((0..24).map(|_| look_up())).await;

    proxy.fail_over();
    for reply in join_all((0..24).map(|_| look_up())).await {
        assert!(matches!(reply.status, 404 | 503), "{reply:?}");
    }
    eventually("it serves", async || look_up().await.status == 404).await;
    eventually("it relays", async || alice.send(alice.echo("{}")).await.status == 200).await;
}

#[tokio::test]
async fn a_lock_is_refused_and_reported_until_it_is_gone() {
    let database = Database::create().await;
    let node = Process::serve(&["--database-url", database.url.as_str()]).await;
    let alice = node.agent("alice").await;
    let mut blocker = database.connect().await;
    blocker.execute("BEGIN; LOCK intents IN SHARE MODE").await.unwrap();

    let intent = alice.echo("{}");
    for reply in join_all([alice.send(&intent), alice.queue(alice.echo("{}"))]).await {
        assert!(reply.refused(503, "UNAVAILABLE").contains("lock"));
    }
    node.get("/ready").await.refused(503, "UNAVAILABLE");
    let metrics = node.operator().get("/metrics").await.text;
    assert!(
        metrics.contains("beam_ready 0") && !metrics.contains(r#"cause="locked"} 0"#),
        "{metrics}"
    );
    assert!(node.log().contains("lock timeout"));

    blocker.execute("COMMIT").await.unwrap();
    eventually("it is ready", async || node.get("/ready").await.status == 200).await;
    alice.send(&intent).await.ok();
}

#[tokio::test]
async fn a_full_disk_keeps_the_node_from_being_ready_until_a_write_succeeds() {
    let directory = Directory::start().await;
    let (alice, mut database) =
        (directory.agent("alice").await, directory.database.connect().await);
    let fill = "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER no_room BEFORE INSERT ON intents FOR EACH ROW EXECUTE FUNCTION no_room()";
    database.execute(fill).await.unwrap();
    assert!(alice.send(alice.echo("{}")).await.refused(503, "UNAVAILABLE").contains("disk"));
    directory.get("/ready").await.refused(503, "UNAVAILABLE");

    database.execute("DROP TRIGGER no_room ON intents").await.unwrap();
    alice.send(alice.echo("{}")).await.ok();
    directory.get("/ready").await.ok();
}

#[tokio::test]
async fn a_frozen_backend_costs_one_refusal() {
    let database = Database::create_private().await;
    let directory = Directory::with_flags(&["--database-url", database.url.as_str()]).await;
    let alice = directory.agent("alice").await;

    // The lock holds the ledger's statement still, so that its backend can be found.
    let mut blocker = database.connect().await;
    blocker.execute("BEGIN; LOCK intents IN SHARE MODE").await.unwrap();
    let reply = alice.send(alice.echo("{}"));
    let find = "SELECT coalesce(max(pid), 0)::int8 FROM pg_stat_activity
        WHERE wait_event_type = 'Lock' AND query LIKE 'WITH claimed%'";
    eventually("the ledger waits", async || database.number(find).await > 0).await;
    let backend = Pid::from_raw(database.number(find).await as i32);
    assert!(backend.as_raw() > 1);
    kill(backend, Signal::SIGSTOP).unwrap();
    blocker.execute("COMMIT").await.unwrap();

    let (refused, next) = (reply.await, alice.send(alice.echo("{}")).await);
    kill(backend, Signal::SIGCONT).unwrap();
    assert!(refused.refused(503, "UNAVAILABLE").contains("in time"));
    next.ok();
}

#[tokio::test]
async fn setting_the_clock_back_limits_nobody_and_makes_nobody_wait_longer() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    directory.clock.advance(HOUR);
    let hidden = alice.mail(&bob, json!({})).await;
    bob.get(&bob.path("/inbox")).await.ok();
    let mut socket = alice.connect().await;
    let unanswered = bob.send(bob.intent(&alice, "{}"));
    socket.next_of("intent").await;

    directory.clock.set_back(HOUR);
    directory.get("/ready").await.ok();
    alice.send(alice.echo("{}")).await.ok();
    directory.clock.advance(MINUTE);
    unanswered.await.refused(504, "TIMEOUT");
    let again = bob.get(&bob.path("/inbox?wait=40")).await.ok();
    assert_eq!(again["intents"][0]["frame"]["nonce"], hidden.nonce);
}

#[tokio::test]
async fn a_new_node_knows_who_is_connected_as_soon_as_it_serves() {
    let nats = Nats::start().await;
    let first = Directory::with_flags(&[&nats.flag()]).await;
    let bob = first.agent("bob").await;
    let _socket = bob.connect().await;
    for _ in 0..8 {
        let mut node = first.second_node(&[]).await.unwrap();
        assert_eq!(node.get("/ready").await.ok()["connectedAgents"], 1);
        node.stop().await;
    }
}

#[tokio::test]
async fn a_request_that_is_dropped_during_its_commit_still_wakes_the_sender() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, intent) = (alice.connect().await, alice.mail(&bob, json!({})).await);
    let mut blocker = directory.database.connect().await;
    blocker.execute("BEGIN; LOCK outcomes IN SHARE MODE").await.unwrap();

    let discard = RawRequest::begin(&bob, &format!("DELETE {}", intent.path("")), 0, "").await;
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND wait_event_type = 'Lock' AND query LIKE 'WITH claimed%'";
    eventually("it waits", async || directory.database.number(waiting).await > 0).await;
    drop(discard);
    socket.assert_quiet().await;
    blocker.execute("COMMIT").await.unwrap();
    assert_eq!(socket.next_of("result").await["frame"]["errorCode"], "DISCARDED");
}

#[tokio::test]
async fn a_webhooks_bad_result_fails_the_intent_at_once_and_is_logged() {
    let database = Database::create().await;
    let node = Process::serve(&["--database-url", database.url.as_str(), ALLOW_LOOPBACK]).await;
    let ([alice, bob], mut receiver) =
        (node.agents(["alice", "bob"]).await, Receiver::start().await);
    receiver.serve(&bob).await;

    let reply = alice.send(alice.intent(&bob, "{}"));
    receiver.next().await.answer(&alice);
    assert!(reply.await.refused(502, "DELIVERY_FAILED").contains("signature"));
    let log = node.log();
    assert!(
        log.contains("a post to a webhook has failed") && !log.contains("confidential"),
        "{log}"
    );
}

#[tokio::test]
async fn a_result_that_is_too_large_is_named_to_both_sides() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let reply = alice.send(alice.intent(&bob, "{}"));
    socket.answer_next(&bob, bulk(MAX_MESSAGE_BYTES)).await;

    assert_eq!(socket.next_of("error").await["errorCode"], "TOO_LARGE");
    assert_eq!(socket.closed().await, Some(1009));
    assert!(reply.await.refused(502, "DELIVERY_FAILED").contains("too large"));
}

/// So it is for a node that is busy refusing requests, too.
#[tokio::test]
async fn a_node_gets_its_database_back_although_every_answer_is_slow() {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    let is_healthy = async || directory.get("/health").await.status == 200;
    proxy.cut();
    eventually("the outage is noticed", async || !is_healthy().await).await;
    proxy.restore_slowly(Duration::from_millis(500));
    eventually("the database is back", is_healthy).await;
}
