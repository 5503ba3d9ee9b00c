//! The stream of a task's events.

use reqwest::Method;
use serde_json::json;

use super::{SECOND, answer, report, start, write};
use crate::support::{Caller, Directory};

#[tokio::test]
async fn both_ends_see_each_event_as_it_comes_and_then_the_status() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    let mut followers = [alice.follow(&task.nonce).await, bob.follow(&task.nonce).await];
    let headers = followers[0].headers();
    assert_eq!(
        [&headers["content-type"], &headers["x-accel-buffering"]],
        ["text/event-stream", "no"]
    );

    report(&bob, &task, 1, json!({})).await.ok();
    let fields = json!({ "text": "a\nb\u{2028}\u{0}", "note": "reading", "data": { "n": 1 } });
    report(&bob, &task, 2, fields.clone()).await.ok();
    for follower in &mut followers {
        let mut event = follower.next().await.unwrap();
        assert!(event.data.as_object_mut().unwrap().remove("at").is_some());
        assert_eq!((event.id, event.data), (1, super::report_of(2, fields.clone())));
    }
    answer(&bob, &task).await;
    let status = alice.get(&task.path("")).await.ok();
    for follower in &mut followers {
        assert_eq!(follower.rest().await, (String::new(), status.clone()));
    }
}

#[tokio::test]
async fn data_keeps_its_numbers_and_stays_on_one_line() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    let saved = "\u{feff}{\r\n \"run\": \"a\", \"seq\": 1,\r\n \"data\": {\r\n\"n\":1.10}\r\n}\r\n";
    bob.post(&task.path("/progress"), saved).await.ok();
    let mut follower = alice.follow(&task.nonce).await;
    follower.next_block().await;
    let block = follower.next_block().await.unwrap();
    assert!(block.contains(r#""data":{"n":1.10}"#) && block.matches('\n').count() == 4, "{block}");
}

#[tokio::test]
async fn a_follower_goes_on_after_its_last_event_across_a_restart() {
    let (mut directory, [alice, bob], task) = start(&[]).await;
    let mut follower = alice.follow(&task.nonce).await;
    write(&bob, &task, 1, "one ").await;
    let last = follower.next().await.unwrap().id;
    directory.restart().await;
    assert!(follower.next().await.is_none());

    write(&bob, &task, 2, "two").await;
    answer(&bob, &task).await;
    assert_eq!(alice.follow_after(&task.nonce, last).await.rest().await.0, "two");
    let request = alice.request(Method::GET, &task.path("/events")).header("last-event-id", "x");
    assert!(
        Caller::dispatch(request).await.refused(400, "INVALID_REQUEST").contains("Last-Event-ID")
    );
}

#[tokio::test]
async fn a_follower_that_does_not_read_holds_up_nobody_and_misses_nothing() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    let (mut slow, mut quick) = (alice.follow(&task.nonce).await, alice.follow(&task.nonce).await);
    let pieces =
        Vec::from_iter((1..=120).map(|seq| format!("{seq:03}").repeat(seq % 4 * 20_000 + 1)));
    for (seq, piece) in (1..).zip(&pieces) {
        write(&bob, &task, seq, piece).await;
        assert!(quick.next_of("progress").await["text"] == *piece);
    }
    answer(&bob, &task).await;
    assert!(slow.rest().await.0 == pieces.concat());
}

#[tokio::test]
async fn a_keep_alive_comes_only_while_the_followers_key_holds() {
    let (directory, [alice, _], task) = start(&[]).await;
    let mut follower = alice.follow(&task.nonce).await;
    for _ in 0..3 {
        assert!(follower.next_block().await.unwrap().starts_with(':'));
        directory.clock.advance(15 * SECOND);
    }
    follower.next_block().await.unwrap();
    alice.with_new_key(json!({ "revokeOthers": true })).await;
    directory.clock.advance(15 * SECOND);
    assert!(follower.next_block().await.is_none());
}

#[tokio::test]
async fn a_live_intent_streams_too_and_fails_with_its_socket() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (mut socket, task) = (bob.connect().await, alice.intent(&bob, "{}"));
    let reply = alice.post("/intents/send?timeout=600", &task);
    socket.next_of("intent").await;
    let mut follower = alice.follow(&task.nonce).await;
    write(&bob, &task, 1, "half").await;
    drop(socket);
    reply.await.refused(502, "DELIVERY_FAILED");
    let (text, end) = follower.rest().await;
    assert_eq!((text.as_str(), &end["errorCode"]), ("half", &json!("DELIVERY_FAILED")));
}
