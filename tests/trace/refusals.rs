//! Which refusals are listed, and for how long.

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use sqlx::Executor;

use super::{assert_lists, fail, listed, mail};
use crate::support::{Agent, DAY, Database, Directory, MINUTE, Process, each, eventually};

const COUNT: &str = "SELECT count(*) FROM refusals";

#[tokio::test]
async fn a_signed_intent_that_is_refused_is_listed_once_for_a_week_and_keeps_its_nonce() {
    let directory = Directory::with_flags(&["--max-sender-bytes=64KiB"]).await;
    let ([alice, bob, carol], operator) =
        (directory.agents(["alice", "bob", "carol"]).await, directory.operator());
    let forger = Agent { identity: Agent::identity("alice"), caller: directory.without_key() };
    forger.send(forger.intent(&bob, "{}")).await.refused(400, "INVALID_INTENT");

    let offline = alice.intent(&bob, "{}");
    for _ in 0..3 {
        directory.send(&offline).await.refused(503, "OFFLINE");
    }
    let large = alice.intent(&carol, json!({ "text": "x".repeat(100_000) }));
    let (_small_socket, mut socket) = (carol.connect().await, alice.connect().await);
    socket.send_intent(&large).await;
    assert_eq!(socket.next_of("error").await["errorCode"], "TOO_LARGE_FOR_RECIPIENT");
    alice.queue(&large).await.refused(429, "STORAGE_FULL");

    let entries = assert_lists(&alice, &alice.path("/intents"), &[&large, &large, &offline]).await;
    assert_eq!(
        each(&entries, "errorCode"),
        json!(["STORAGE_FULL", "TOO_LARGE_FOR_RECIPIENT", "OFFLINE"])
    );
    assert_eq!(each(&entries, "queued"), json!([true, false, false]));
    assert_eq!((&entries[2]["refused"], &entries[2]["status"]), (&json!(true), &json!("failed")));
    assert!(entries[2]["error"].as_str().unwrap().contains("is not connected"));
    assert_lists(&bob, &bob.path("/intents"), &[]).await;
    alice.get(&offline.path("")).await.refused(404, "NOT_FOUND");

    alice.queue(&offline).await.expect(202);
    let both = listed(&operator, &format!("/admin/intents?nonce={}", offline.nonce), 2).await;
    assert_eq!(each(&both, "refused"), json!([false, true]));

    directory.clock.advance(6 * DAY);
    listed(&operator, "/admin/intents?refused=true", 3).await;
    directory.clock.advance(DAY + 5 * MINUTE);
    eventually("they have gone", async || directory.database.number(COUNT).await == 0).await;
}

#[tokio::test]
async fn one_sender_cannot_fill_the_list_or_push_out_anothers_refusals() {
    let directory = Directory::start().await;
    let [alice, bob, flood] = directory.agents(["alice", "bob", "flood"]).await;
    let (early, own) = (flood.intent(&bob, "{}"), alice.intent(&bob, "{}"));
    for intent in [&early, &own] {
        directory.send(intent).await.refused(503, "OFFLINE");
    }
    listed(&directory.operator(), "/admin/intents", 2).await;

    let started = directory.clock.now();
    let sends = stream::iter(0..1000).map(|_| flood.send(flood.intent(&bob, "{}")));
    sends.buffer_unordered(8).for_each(async |reply| drop(reply.refused(503, "OFFLINE"))).await;
    let last = alice.intent(&bob, "{}");
    alice.send(&last).await.refused(503, "OFFLINE");
    assert_lists(&alice, &alice.path("/intents"), &[&last, &own]).await;
    let refilled = 10 * ((directory.clock.now() - started).num_seconds() + 1);
    assert!((600..=603 + refilled).contains(&directory.database.number(COUNT).await));

    let more = "INSERT INTO refusals SELECT nextval('intents_id_seq'), sender, addressee, refused_at, queued,
            nonce || n, fingerprint, name, error_code, error
        FROM (SELECT * FROM refusals ORDER BY id LIMIT 1) first, generate_series(1, 1000) n";
    directory.database.connect().await.execute(more).await.unwrap();
    directory.clock.advance(2 * MINUTE);
    eventually("the surplus has gone", async || directory.database.number(COUNT).await == 1002)
        .await;
    assert_lists(&alice, &alice.path("/intents"), &[&last, &own]).await;
    assert_lists(&flood, &flood.path(&format!("/intents?nonce={}", early.nonce)), &[]).await;
}

#[tokio::test]
async fn each_ended_or_refused_intent_is_one_line_of_the_debug_log() {
    let database = Database::create().await;
    let node = Process::serve(&["--database-url", database.url.as_str(), "--log=debug"]).await;
    let [alice, bob] = node.agents(["alice", "bob"]).await;
    let (echoed, refused) = (alice.echo("{}"), alice.intent(&bob, "{}"));
    for _ in 0..2 {
        alice.send(&echoed).await.ok();
    }
    alice.send(&refused).await.refused(503, "OFFLINE");
    let (failed, canceled) = (mail(&alice, &bob).await, mail(&alice, &bob).await);
    fail(&bob, &failed, json!("SOLD_OUT")).await;
    alice.post(&canceled.path("/cancel"), "").await.ok();

    eventually("the last is logged", async || node.log().contains(&canceled.nonce)).await;
    let log = node.log();
    for (intent, message, code) in [
        (echoed, "an intent was answered", Value::Null),
        (refused, "an intent was refused", json!("OFFLINE")),
        (failed, "an intent was answered", json!("\"SOLD_OUT\"")),
        (canceled, "an intent has failed", json!("CANCELED")),
    ] {
        let lines: Vec<Value> = log
            .lines()
            .filter(|line| line.contains(&intent.nonce))
            .map(|line| line.parse().unwrap())
            .collect();
        let [line] = &lines[..] else { panic!("{lines:?}") };
        assert_eq!((&line["message"], &line["code"]), (&json!(message), &code));
    }
    assert!(!log.contains("pineapple"));
}
