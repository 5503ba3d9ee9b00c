//! Mail comes again until it is answered, discarded or expired.

use std::{collections::HashSet, time::Duration};

use serde_json::json;
use tokio::time::{sleep, timeout};

use super::{mail, reaches};
use crate::support::{DAY, Directory, HOUR, MINUTE, eventually, patiently};

#[tokio::test]
async fn unanswered_mail_comes_again_on_a_new_socket_and_after_a_while() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = mail(&alice, &bob).await;
    bob.connect().await.next_of("intent").await;

    let mut socket = bob.connect().await;
    assert_eq!(socket.next_of("intent").await["frame"]["nonce"], intent.nonce);
    socket.assert_quiet().await;

    directory.clock.advance(HOUR);
    assert_eq!(socket.answer_next(&bob, json!({})).await["frame"]["nonce"], intent.nonce);
    reaches("answered", &intent, &alice).await;

    directory.clock.advance(DAY);
    let next = mail(&alice, &bob).await;
    assert_eq!(socket.next_of("intent").await["frame"]["nonce"], next.nonce);
}

#[tokio::test]
async fn mail_that_is_never_answered_does_not_block_the_rest() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut unseen = HashSet::new();
    for _ in 0..200 {
        unseen.insert(mail(&alice, &bob).await.nonce);
    }

    let (mut socket, mut waits) = (bob.connect().await, 0);
    let ignore_everything = async {
        while !unseen.is_empty() {
            let Ok(delivery) = timeout(Duration::from_millis(300), socket.next()).await else {
                directory.clock.advance(MINUTE);
                waits += 1;
                continue;
            };
            unseen.remove(delivery["frame"]["nonce"].as_str().unwrap());
        }
    };
    patiently("all mail has come", ignore_everything).await;
    assert!(waits > 0, "it all came at once");
}

#[tokio::test]
async fn mail_too_large_for_a_socket_waits_for_a_wider_one() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let large = alice.intent(&bob, json!({ "bulk": "x".repeat(5000) }));
    alice.queue(&large).await.expect(202);
    let small = mail(&alice, &bob).await;

    let mut narrow = bob.connect().await;
    assert_eq!(narrow.answer_next(&bob, "{}").await["frame"]["nonce"], small.nonce);
    reaches("answered", &small, &alice).await;
    let mut wide = bob.connect_with("&maxFrame=10000").await;
    assert_eq!(wide.next_of("intent").await["frame"]["nonce"], large.nonce);
}

#[tokio::test]
async fn after_seven_days_mail_expires() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let older = mail(&alice, &bob).await;
    directory.clock.advance(DAY);
    let newer = mail(&alice, &bob).await;

    directory.clock.advance(6 * DAY + HOUR);
    assert_eq!(bob.connect().await.next_of("intent").await["frame"]["nonce"], newer.nonce);
    reaches("expired", &older, &alice).await;
    let too_late = bob.post(&older.path("/result"), bob.result(&older.nonce, "{}")).await;
    too_late.refused(409, "ALREADY_FINISHED");
}

#[tokio::test]
async fn only_the_recipient_may_discard_mail() {
    let directory = Directory::start().await;
    let [alice, bob, eve] = directory.agents(["alice", "bob", "eve"]).await;
    let (junk, wanted) = (mail(&alice, &bob).await, mail(&alice, &bob).await);

    eve.delete(&junk.path("")).await.refused(404, "NOT_FOUND");
    alice.delete(&junk.path("")).await.refused(403, "FORBIDDEN");
    bob.delete(&junk.path("")).await.expect(204);

    reaches("failed", &junk, &alice).await;
    assert_eq!(bob.connect().await.next_of("intent").await["frame"]["nonce"], wanted.nonce);
}

#[tokio::test]
async fn idle_agents_cause_no_queries_for_mail() {
    let directory = Directory::start().await;
    let mut sockets = Vec::new();
    for number in 0..20 {
        sockets.push(directory.agent(&format!("idle{number}")).await.connect().await);
    }

    // Whoever asks about mail while its table is locked stays visible as a waiter. The lock is let
    // go between rounds, so that the first look of each new socket can finish.
    let waiters = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'mail'::regclass
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    let mut holder = directory.database.connect().await;
    eventually("three seconds pass without a query", async || {
        sqlx::raw_sql("BEGIN; LOCK mail").execute(&mut holder).await.unwrap();
        sleep(Duration::from_secs(3)).await;
        let asked = directory.database.number(waiters).await;
        sqlx::raw_sql("COMMIT").execute(&mut holder).await.unwrap();
        asked == 0
    })
    .await;
}

#[tokio::test]
async fn rules_and_suspensions_are_checked_again_at_delivery() {
    let directory = Directory::start().await;
    let [alice, bob, denied, suspended] =
        directory.agents(["alice", "bob", "denied", "suspended"]).await;
    let held_back = [mail(&denied, &bob).await, mail(&suspended, &bob).await];
    let wanted = mail(&alice, &bob).await;

    let deny = json!({ "targetBeamId": bob.id(), "intentType": "*", "allowedFrom": denied.id(), "effect": "deny" });
    bob.post("/acl", deny).await.expect(201);
    directory
        .operator()
        .post(&format!("/admin{}", suspended.path("/suspend")), "")
        .await
        .expect(204);

    assert_eq!(bob.connect().await.next_of("intent").await["frame"]["nonce"], wanted.nonce);
    for intent in &held_back {
        reaches("failed", intent, &bob).await;
    }
}
