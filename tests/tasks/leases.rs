//! A lease holds mail, and a run loses its task only when the lease has run out.

use serde_json::json;

use super::{SECOND, answer, fetched, mail, progress_message, report, start, write};
use crate::{
    mailbox::receiver::{ALLOW_LOOPBACK, Receiver},
    support::{Directory, HOUR, MINUTE, eventually},
};

#[tokio::test]
async fn held_mail_goes_to_no_socket_poll_or_webhook() {
    let (directory, [alice, bob], task) = start(&[ALLOW_LOOPBACK]).await;
    let mut first = bob.connect().await;
    first.next_of("intent").await;
    for seq in 1..=5 {
        report(&bob, &task, seq, json!({})).await.ok();
        directory.clock.advance(50 * SECOND);
    }
    first.assert_quiet().await;

    // The oldest goes first, so each of these would get the held mail before the new one.
    let (mut second, newer) = (bob.connect().await, mail(&alice, &bob).await);
    assert_eq!(second.answer_next(&bob, "{}").await["frame"]["nonce"], newer.nonce);
    second.assert_quiet().await;
    drop(second);
    eventually("the socket has gone", async || bob.record().await["connected"] == false).await;
    let mut receiver = Receiver::start().await;
    receiver.serve(&bob).await;
    let newer = mail(&alice, &bob).await;
    let post = receiver.next().await;
    assert_eq!(post.nonce(), newer.nonce);
    post.answer(&bob);
    assert!(fetched(&bob).await.is_empty() && receiver.is_untouched());
}

#[tokio::test]
async fn when_the_lease_has_run_out_another_of_the_pool_takes_over() {
    let (directory, [alice, bob], task) = start(&[]).await;
    let (mut first, mut follower) =
        (bob.connect_with("&shared=1").await, alice.follow(&task.nonce).await);
    first.next_of("intent").await;
    let mut second = bob.connect_with("&shared=1").await;
    first.send(progress_message(&task, 1, json!({ "text": "lost", "lease": 20 }))).await;
    first.next_of("progressed").await;
    drop(first);
    report(&bob, &task, 1, json!({ "run": "b" })).await.refused(409, "LEASE_LOST");

    directory.clock.advance(21 * SECOND);
    assert_eq!(second.next_of("intent").await["frame"]["nonce"], task.nonce);
    report(&bob, &task, 1, json!({ "run": "b", "text": "anew" })).await.ok();
    directory.clock.advance(2 * MINUTE);
    report(&bob, &task, 2, json!({ "run": "a" })).await.refused(409, "LEASE_LOST");
    for (run, text) in [("a", "lost"), ("b", "anew")] {
        let event = follower.next_of("progress").await;
        assert_eq!([&event["run"], &event["text"]], [run, text]);
    }
}

#[tokio::test]
async fn a_run_that_returns_before_another_has_begun_keeps_its_task() {
    let (directory, [_, bob], task) = start(&[]).await;
    write(&bob, &task, 1, "one").await;
    directory.clock.advance(2 * MINUTE);
    assert_eq!(fetched(&bob).await, [json!(task.nonce)]);
    write(&bob, &task, 2, "two").await;
    report(&bob, &task, 1, json!({ "run": "b" })).await.refused(409, "LEASE_LOST");
}

#[tokio::test]
async fn a_waiting_poll_gets_mail_as_soon_as_a_shortened_lease_ends() {
    let (directory, [_, bob], task) = start(&[]).await;
    report(&bob, &task, 1, json!({ "lease": 3600 })).await.ok();
    let poll = bob.get(&bob.path("/inbox?wait=55"));
    eventually("the poll waits", async || bob.record().await["reachableBy"] == "poll").await;
    report(&bob, &task, 2, json!({ "lease": 5 })).await.ok();
    directory.clock.advance(6 * SECOND);
    assert_eq!(poll.await.ok()["intents"][0]["frame"]["nonce"], task.nonce);
}

#[tokio::test]
async fn held_mail_takes_no_place_in_its_sockets_window() {
    let (_directory, [alice, bob], _) = start(&[]).await;
    for _ in 0..99 {
        mail(&alice, &bob).await;
    }
    let (mut socket, mut delivered) = (bob.connect().await, 0);
    while delivered < 100 {
        let message = socket.next().await;
        if message["type"] == "intent" {
            let nonce = &message["frame"]["nonce"];
            socket.send(json!({ "type": "progress", "nonce": nonce, "run": "a", "seq": 1 })).await;
            delivered += 1;
        }
    }
}

#[tokio::test]
async fn workers_get_15_seconds_to_return_after_a_restart() {
    let (mut directory, [_, bob], task) = start(&[]).await;
    write(&bob, &task, 1, "one").await;
    directory.stop().await;
    directory.clock.advance(5 * MINUTE);
    directory.restart().await;
    assert!(fetched(&bob).await.is_empty());
    report(&bob, &task, 1, json!({ "run": "b" })).await.refused(409, "LEASE_LOST");

    directory.clock.advance(15 * SECOND);
    assert_eq!(fetched(&bob).await, [json!(task.nonce)]);
    report(&bob, &task, 1, json!({ "run": "b" })).await.ok();
}

#[tokio::test]
async fn they_get_the_same_when_the_database_is_back() {
    let (directory, proxy) = Directory::behind_proxy(&[]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let task = mail(&alice, &bob).await;
    write(&bob, &task, 1, "one").await;
    let is_ready = async || directory.get("/ready").await.status == 200;
    proxy.cut();
    eventually("the outage is noticed", async || !is_ready().await).await;
    directory.clock.advance(5 * MINUTE);
    proxy.restore();
    eventually("the database is back", is_ready).await;
    assert!(fetched(&bob).await.is_empty());
    write(&bob, &task, 2, "two").await;
    answer(&bob, &task).await;
}

#[tokio::test]
async fn a_clock_that_is_set_back_does_not_stretch_a_lease() {
    let (directory, [_, bob], task) = start(&[]).await;
    write(&bob, &task, 1, "one").await;
    directory.clock.set_back(HOUR);
    eventually("the mail comes again", async || {
        directory.clock.advance(SECOND);
        !fetched(&bob).await.is_empty()
    })
    .await;
    report(&bob, &task, 1, json!({ "run": "b" })).await.ok();
}

#[tokio::test]
async fn a_draining_socket_finishes_its_work_while_its_successor_takes_the_new() {
    let (_directory, [alice, bob], held) = start(&[]).await;
    let (mut old, live) = (bob.connect().await, alice.intent(&bob, "{}"));
    old.next_of("intent").await;
    write(&bob, &held, 1, "one").await;
    let reply = alice.send(&live);
    old.next_of("intent").await;
    old.send(json!({ "type": "drain" })).await;
    old.next_of("draining").await;
    alice.send(alice.intent(&bob, "{}")).await.refused(503, "OFFLINE");

    let (newer, mut new) = (mail(&alice, &bob).await, bob.connect().await);
    assert_eq!(new.next_of("intent").await["frame"]["nonce"], newer.nonce);
    alice.post(&held.path("/cancel"), "").await.ok();
    old.next_of("cancel").await;
    old.send_result(bob.result(&live.nonce, "{}")).await;
    reply.await.ok();
    old.assert_quiet().await;
}

#[tokio::test]
async fn draining_follows_a_live_intent_whose_nonce_was_still_being_claimed() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let mut lock = directory.database.connect().await;
    sqlx::raw_sql("BEGIN; LOCK TABLE intents IN SHARE MODE").execute(&mut lock).await.unwrap();
    let _reply = alice.send(alice.intent(&bob, "{}"));
    eventually("the claim waits", async || directory.database.waiting_for_locks().await > 0).await;

    socket.send(json!({ "type": "drain" })).await;
    eventually("it takes no more", async || bob.record().await["connected"] == false).await;
    sqlx::raw_sql("COMMIT").execute(&mut lock).await.unwrap();
    socket.next_of("intent").await;
    socket.next_of("draining").await;
}
