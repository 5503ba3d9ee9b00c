//! Tasks that outlast a call: as their sender, and as their recipient.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{
    assistant::{Assistant, PYTHON, TYPESCRIPT},
    run,
};
use crate::support::{Agent, Directory, MINUTE};

/// Some readers split lines at all of these, and a reply with notifications is read by the line.
const AWKWARD: &str = "a\u{2028}b\u{85}c\n";

async fn report(worker: &Agent, nonce: &str, report: Value) {
    worker.post(&format!("/intents/{nonce}/progress"), report).await.ok();
}

/// The worker takes 75 seconds, which `pass` lets go by.
async fn ask_a_slow_agent(
    directory: &Directory,
    library: &str,
    mode: &'static str,
    pass: impl AsyncFn(Duration),
) {
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let mut assistant = Assistant::on(library, &alice);
    assistant.mode = mode;

    let ask = json!({ "to": bob.id(), "payload": {} });
    let start = async {
        let nonce = socket.next_of("intent").await["frame"]["nonce"].as_str().unwrap().to_owned();
        report(&bob, &nonce, json!({ "run": "r", "seq": 1, "note": "reading" })).await;
        nonce
    };
    let (first, nonce) = tokio::join!(assistant.call_with_progress("send_intent", ask), start);
    assert_eq!(first["message"], "reading", "{first}");
    report(&bob, &nonce, json!({ "run": "r", "seq": 2, "text": AWKWARD })).await;
    let second = assistant.go_on().await;
    assert_eq!(second["message"], AWKWARD, "{second}");
    assert!(second["progress"].as_f64() > first["progress"].as_f64());

    pass(Duration::from_secs(50)).await;
    let sent = &assistant.go_on().await["structuredContent"];
    assert_eq!([&sent["nonce"], &sent["status"]], [&nonce, "delivered"], "{sent}");
    assert_eq!(sent["untrusted"]["textSoFar"], AWKWARD);
    assert_eq!(sent["untrusted"]["note"], "reading");
    assert!(sent["next"].as_str().unwrap().contains("intent_status"));

    let follow = json!({ "nonce": nonce, "wait": 50 });
    assert_eq!(assistant.call_with_progress("intent_status", follow).await["message"], AWKWARD);
    pass(Duration::from_secs(25)).await;
    socket.send_result(bob.result(&nonce, json!({ "message": "done" }))).await;
    let ended = &assistant.go_on().await["structuredContent"];
    let result = json!({ "success": true, "payload": { "message": "done" } });
    assert_eq!(ended["untrusted"], json!({ "intent": "conversation.message", "result": result }));
    assert_eq!(ended.get("next"), None);
}

const CLIENTS: [(&str, &str); 3] = [(PYTHON, "auto"), (PYTHON, "legacy"), (TYPESCRIPT, "legacy")];

#[tokio::test]
async fn each_official_library_gets_an_answer_that_takes_75_seconds() {
    for (library, mode) in CLIENTS {
        let directory = Directory::start().await;
        ask_a_slow_agent(&directory, library, mode, async |time| directory.clock.advance(time))
            .await;
    }
}

#[tokio::test]
#[ignore = "it takes 75 seconds"]
async fn each_official_library_gets_that_answer_in_real_time_with_its_default_time_outs() {
    let ask = async |(library, mode)| {
        ask_a_slow_agent(&Directory::start().await, library, mode, tokio::time::sleep).await
    };
    join_all(CLIENTS.map(ask)).await;
}

#[tokio::test]
async fn a_cancel_tells_the_recipient_and_keeps_the_text_so_far() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut socket = bob.connect().await;
    let sent =
        run(&alice, "send_intent", json!({ "to": bob.id(), "payload": {}, "wait": 0 })).await;
    let nonce = sent["nonce"].as_str().unwrap();
    socket.next_of("intent").await;
    report(&bob, nonce, json!({ "run": "r", "seq": 1, "text": "Half" })).await;

    let mut assistant = Assistant::on(TYPESCRIPT, &alice);
    let canceled = assistant.call("cancel_intent", json!({ "nonce": nonce })).await;
    assert_eq!([&canceled["status"], &canceled["errorCode"]], ["failed", "CANCELED"]);
    assert_eq!(canceled["untrusted"]["textSoFar"], "Half");
    assert_eq!(socket.next_of("cancel").await["nonce"], nonce);

    let echo = json!({ "to": "echo@beam.directory", "payload": {} });
    let answered = json!({ "nonce": run(&alice, "send_intent", echo).await["nonce"] });
    assistant.refused("cancel_intent", answered, "ALREADY_FINISHED").await;
}

#[tokio::test]
async fn a_long_text_so_far_is_cut_and_says_so() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let sent = run(&alice, "send_intent", json!({ "to": bob.id(), "payload": {} })).await;
    assert_eq!(sent["status"], "queued");
    assert!(sent["waitingFor"].is_string(), "{sent}");
    let (nonce, page) = (sent["nonce"].as_str().unwrap(), "x".repeat(64 * 1024));

    for (seq, text, is_cut) in [(1, page.as_str(), Value::Null), (2, "more", json!(true))] {
        report(&bob, nonce, json!({ "run": "r", "seq": seq, "text": text })).await;
        let status = run(&alice, "intent_status", json!({ "nonce": nonce })).await;
        assert!(status["untrusted"]["textSoFar"] == page.as_str());
        assert_eq!(status["textIsCut"], is_cut);
    }
}

#[tokio::test]
async fn an_assistant_holds_a_task_by_reporting_and_starts_over_if_it_comes_again() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = alice.intent(&bob, json!({}));
    alice.queue(&intent).await.expect(202);
    let inbox = async || run(&bob, "check_inbox", json!({})).await["intents"].take();
    let write = |text| run(&bob, "report_progress", json!({ "nonce": intent.nonce, "text": text }));
    let text_so_far = async || {
        let mut status = run(&alice, "intent_status", json!({ "nonce": intent.nonce })).await;
        status["untrusted"]["textSoFar"].take()
    };

    assert_eq!(inbox().await[0]["nonce"], intent.nonce);
    write("One").await;
    directory.clock.advance(9 * MINUTE);
    assert_eq!(inbox().await, json!([]));
    join_all(["!"; 5].map(write)).await;
    assert_eq!(text_so_far().await, "One!!!!!");

    directory.clock.advance(11 * MINUTE);
    assert_eq!(inbox().await[0]["nonce"], intent.nonce);
    write("Two").await;
    let rival = bob.with_new_key(json!({})).await;
    let mut rival = Assistant::on(TYPESCRIPT, &rival);
    rival.refused("report_progress", json!({ "nonce": intent.nonce }), "LEASE_LOST").await;
    write("?").await;
    assert_eq!(text_so_far().await, "Two?");

    alice.post(&intent.path("/cancel"), "").await.ok();
    let mut assistant = Assistant::on(TYPESCRIPT, &bob);
    assistant.refused("report_progress", json!({ "nonce": intent.nonce }), "CANCELED").await;
}

#[tokio::test]
async fn an_assistant_cannot_report_on_a_task_that_another_worker_holds() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = alice.intent(&bob, json!({}));
    alice.queue(&intent).await.expect(202);
    report(&bob, &intent.nonce, json!({ "run": "worker", "seq": 1 })).await;

    let mut assistant = Assistant::on(TYPESCRIPT, &bob);
    assistant.refused("report_progress", json!({ "nonce": intent.nonce }), "LEASE_LOST").await;
}
