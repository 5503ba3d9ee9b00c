//! Progress and files from one directory to another.

use reqwest::Method;
use serde_json::json;

use super::{BOB, arrived, mail, start};
use crate::support::{Caller, HOUR, MINUTE, eventually};

#[tokio::test]
async fn every_report_crosses_once_and_in_order_though_the_link_is_cut() {
    let ([quay, _harbor], [alice, bob]) = start(&[]).await;
    let intent = mail(&alice, BOB).await;
    arrived(&bob, &intent).await;
    let report = async |body| bob.post(&intent.path("/progress"), body).await.ok();

    report(json!({ "run": "a", "seq": 1 })).await;
    eventually("work has begun", async || {
        alice.get(&intent.path("")).await.ok()["status"] == "delivered"
    })
    .await;
    let mut follower = alice.follow(&intent.nonce).await;
    report(json!({ "run": "a", "seq": 2, "note": "reading", "data": { "page": 1 } })).await;
    let first = follower.next_of("progress").await;
    assert_eq!(
        [&first["run"], &first["seq"], &first["data"]],
        [&json!("a"), &json!(2), &json!({ "page": 1 })]
    );

    // More than one update holds.
    quay.link.cut();
    let pieces = Vec::from_iter((3..9).map(|seq| (seq, format!("{seq} ").repeat(15_000))));
    for (seq, text) in &pieces {
        report(json!({ "run": "a", "seq": seq, "text": text })).await;
    }
    bob.post(&intent.path("/result"), bob.result(&intent.nonce, "{}")).await.ok();
    quay.link.restore();

    let (text, end) = follower.rest().await;
    assert!(text == String::from_iter(pieces.into_iter().map(|(_, text)| text)));
    assert_eq!([&end["status"], &end["note"]], ["answered", "reading"]);
}

#[tokio::test]
async fn reports_wait_for_a_directory_that_is_away_long_after_their_task_has_ended() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    let (remote, local) = (mail(&alice, BOB).await, harbor.owner.mail(&bob, "{}").await);
    arrived(&bob, &remote).await;
    quay.link.cut();
    for intent in [&remote, &local] {
        let report = json!({ "run": "a", "seq": 1, "text": "the answer" });
        bob.post(&intent.path("/progress"), report).await.ok();
        bob.post(&intent.path("/result"), bob.result(&intent.nonce, "{}")).await.ok();
    }

    harbor.clock.advance(11 * MINUTE);
    let stored = async || harbor.database.number("SELECT count(*) FROM progress_events").await;
    eventually("the local task's report is gone", async || stored().await < 2).await;
    quay.link.restore();
    assert_eq!(alice.follow(&remote.nonce).await.rest().await.0, "the answer");
    harbor.clock.advance(MINUTE);
    eventually("the other is gone too", async || stored().await == 0).await;
}

#[tokio::test]
async fn news_that_was_put_off_does_not_wait_for_a_clock_that_is_set_back() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    let intent = mail(&alice, BOB).await;
    arrived(&bob, &intent).await;
    let judge = async |effect: &str| {
        quay.operator().put("/admin/peers/harbor.example", json!({ "effect": effect })).await.ok()
    };
    harbor.clock.advance(HOUR);
    judge("deny").await;
    bob.post(&intent.path("/progress"), json!({ "run": "a", "seq": 1, "text": "late" })).await.ok();
    let put_off = "SELECT count(*) FROM crossings WHERE refusals > 0";
    eventually("it is put off", async || harbor.database.number(put_off).await == 1).await;

    harbor.clock.set_back(HOUR);
    judge("allow").await;
    assert_eq!(alice.follow(&intent.nonce).await.next_of("progress").await["text"], "late");
}

#[tokio::test]
async fn a_file_is_read_through_the_readers_own_directory() {
    let ([quay, harbor], [alice, bob]) = start(&[]).await;
    let content = String::from_iter((0..120_000).map(|n| format!("{n},")));
    let file =
        Caller::dispatch(alice.request(Method::POST, "/files?name=a.csv").body(content.clone()))
            .await
            .expect(201);
    let url = file["url"].as_str().unwrap();
    let path = &url[url.find("/files/").unwrap()..];
    assert!(harbor.get(path).await.refused(404, "NOT_FOUND").contains("quay.example"));

    arrived(&bob, &mail(&alice, BOB).await).await;
    for directory in [&quay, &harbor] {
        assert!(directory.get(path).await.text == content);
        directory.get(&path.replace("token=", "token=x")).await.refused(404, "NOT_FOUND");
    }
    let part =
        Caller::dispatch(harbor.request(Method::GET, path).header("range", "bytes=300000-300009"))
            .await;
    assert_eq!((part.status, part.text.as_str()), (206, &content[300_000..300_010]));
    assert_eq!(harbor.database.number("SELECT count(*) FROM files").await, 0);

    quay.link.cut();
    harbor.get(path).await.refused(503, "UNAVAILABLE");
}
