//! Reports: their order, their limits, and how long they are kept.

use serde_json::json;

use super::{answer, mail, progress_message, report, start, write};
use crate::support::{Agent, MINUTE, eventually};

#[tokio::test]
async fn a_repeat_is_dropped_and_a_gap_is_refused() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    let receipt = write(&bob, &task, 1, "one ").await;
    assert_eq!(receipt, json!({ "nonce": task.nonce, "run": "a", "seq": 1 }));
    assert_eq!(write(&bob, &task, 1, "again ").await, receipt);
    let gap = report(&bob, &task, 3, json!({ "text": "gap" })).await;
    assert!(gap.refused(409, "OUT_OF_ORDER").contains(" 2"));
    report(&bob, &task, 2, json!({})).await.ok();
    write(&bob, &task, 3, "two").await;
    answer(&bob, &task).await;

    report(&bob, &task, 4, json!({})).await.refused(409, "ALREADY_FINISHED");
    assert_eq!(alice.follow(&task.nonce).await.rest().await.0, "one two");
}

#[tokio::test]
async fn only_the_proven_recipient_may_report() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    report(&alice, &task, 1, json!({})).await.refused(404, "NOT_FOUND");
    let mut unproven = bob.connect_unproven().await;
    unproven.send(progress_message(&task, 1, json!({}))).await;
    assert_eq!(unproven.next_of("error").await["errorCode"], "UNAUTHORIZED");
}

#[tokio::test]
async fn a_bad_report_names_its_field_and_takes_no_seq() {
    let (_directory, [_, bob], task) = start(&[]).await;
    let mut socket = bob.connect().await;
    socket.next_of("intent").await;
    for (field, value) in [
        ("run", json!("")),
        ("run", json!("r".repeat(129))),
        ("text", json!(7)),
        ("note", json!("n".repeat(2001))),
        ("data", json!([1])),
        ("lease", json!(4.9)),
        ("lease", json!(3601)),
    ] {
        let why =
            report(&bob, &task, 1, json!({ field: value })).await.refused(400, "INVALID_REQUEST");
        assert!(why.contains(field), "{why}");
        socket.send(progress_message(&task, 1, json!({ field: value }))).await;
        let error = socket.next_of("error").await;
        assert_eq!(
            [&error["error"], &error["nonce"], &error["seq"]],
            [&json!(why), &json!(task.nonce), &json!(1)]
        );
    }
    report(&bob, &task, 0, json!({})).await.refused(400, "INVALID_REQUEST");
    report(&bob, &task, 1, json!({ "text": null, "lease": null })).await.ok();
}

#[tokio::test]
async fn a_sockets_reports_commit_in_order_and_before_its_result() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    let (mut socket, mut follower) = (bob.connect().await, alice.follow(&task.nonce).await);
    socket.next_of("intent").await;
    for seq in 1..=2000 {
        socket.send(progress_message(&task, seq, json!({ "text": format!("{seq} ") }))).await;
    }
    socket.send_result(bob.result(&task.nonce, "{}")).await;

    let mut acknowledged = Vec::new();
    for _ in 1..=2000 {
        acknowledged.push(socket.next_of("progressed").await["seq"].as_u64().unwrap());
    }
    assert_eq!(acknowledged, Vec::from_iter(1..=2000));
    assert_eq!(follower.rest().await.0, String::from_iter((1..=2000).map(|seq| format!("{seq} "))));
}

#[tokio::test]
async fn the_status_has_the_latest_note_and_the_results_success() {
    let (directory, [alice, bob], task) = start(&["--keep-mail-results=1m"]).await;
    for (seq, fields) in
        [json!({ "note": "old" }), json!({ "note": "né\u{0}w" }), json!({})].into_iter().enumerate()
    {
        report(&bob, &task, seq as u64 + 1, fields).await.ok();
    }
    let status = alice.get(&task.path("")).await.ok();
    assert_eq!([&status["note"], &status["status"]], ["né\u{0}w", "delivered"]);
    assert!(status.get("success").is_none());

    bob.post(&task.path("/result"), bob.failure(&task.nonce)).await.ok();
    assert_eq!(alice.get(&alice.path("/intents")).await.ok()["intents"][0]["success"], false);
    directory.clock.advance(2 * MINUTE);
    let status = async || alice.get(&task.path("")).await.ok();
    eventually("the result has gone", async || status().await["result"].is_null()).await;
    assert_eq!(status().await["success"], false);
}

#[tokio::test]
async fn past_16_mib_the_rest_is_dropped_and_the_task_goes_on() {
    let (_directory, [alice, bob], task) = start(&[]).await;
    let piece = "x".repeat(250_000);
    for seq in 1..=67 {
        assert!(write(&bob, &task, seq, &piece).await.get("dropped").is_none());
    }
    for (seq, text) in [(68, piece.as_str()), (69, "this would fit"), (68, "a repeat")] {
        let receipt = write(&bob, &task, seq, text).await;
        assert_eq!(receipt["dropped"], true);
        assert!(receipt["limit"].as_str().unwrap().contains("16 MiB"));
    }
    answer(&bob, &task).await;
    let (text, end) = alice.follow(&task.nonce).await.rest().await;
    assert_eq!((text.len(), &end["success"]), (67 * piece.len(), &json!(true)));
}

async fn bytes_of(agent: &Agent) -> u64 {
    let page = agent.operator().get("/admin/storage").await.ok();
    let holder =
        page["agents"].as_array().unwrap().iter().find(|it| it["beamId"] == json!(agent.id()));
    holder.map_or(0, |it| it["bytes"].as_u64().unwrap() - it["resultBytes"].as_u64().unwrap())
}

#[tokio::test]
async fn reports_are_charged_to_their_writer_until_ten_minutes_after_the_end() {
    let (directory, [alice, bob], ended) = start(&["--max-sender-bytes=200KiB"]).await;
    let (running, piece) = (mail(&alice, &bob).await, "x".repeat(60_000));
    write(&bob, &running, 1, "kept").await;
    let kept = bytes_of(&bob).await;
    write(&bob, &ended, 1, &piece).await;
    assert!(
        write(&bob, &ended, 2, &piece).await["limit"]
            .as_str()
            .unwrap()
            .contains("BEAM_MAX_SENDER_BYTES")
    );
    answer(&bob, &ended).await;

    directory.clock.advance(9 * MINUTE);
    assert_eq!(alice.follow(&ended.nonce).await.rest().await.0, piece);
    directory.clock.advance(2 * MINUTE);
    eventually("the reports are refunded", async || bytes_of(&bob).await == kept).await;
    assert_eq!(alice.follow(&ended.nonce).await.rest().await.0, "");
    assert_eq!(alice.follow(&running.nonce).await.next_of("progress").await["text"], "kept");

    directory.operator().delete(&format!("/admin{}", bob.path("/storage"))).await.expect(204);
    assert_eq!(directory.database.number("SELECT count(*) FROM progress_events").await, 0);
    assert_eq!(bytes_of(&bob).await, 0);
}
