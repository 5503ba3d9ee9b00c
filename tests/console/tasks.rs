//! Long work, as its sender and its recipient see it.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::browser::Browser;
use crate::support::{Agent, Caller, Directory, Intent, MINUTE};

const WRITTEN: &str = "document.querySelector('.written').textContent";
const STAGES: &str = "[...document.querySelectorAll('.timeline b')].map(it => it.textContent)";
const LINKS: &str = "[...document.querySelectorAll('.files a')].map(it => it.href)";

fn page_of(task: &Intent) -> String {
    format!("/console/intents/{}", task.nonce)
}

async fn upload(agent: &Agent, query: &str, content: &'static str) -> Value {
    let request = agent.request(Method::POST, &format!("/files?{query}"));
    Caller::dispatch(request.body(content)).await.expect(201)
}

#[tokio::test]
async fn the_sender_watches_the_text_across_a_restart_and_a_new_run_and_cancels() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let task = alice.mail(&bob, json!({})).await;
    let report = async |report: Value| bob.post(&task.path("/progress"), report).await;
    let mut browser = Browser::signed_in(&alice, &page_of(&task)).await;
    browser.sees("Waiting for the recipient to connect").await;

    bob.get(&bob.path("/inbox")).await.ok();
    report(json!({ "run": "a", "seq": 1, "note": "reading sources" })).await.ok();
    report(json!({ "run": "a", "seq": 2, "text": "Tides\n\nrise " })).await.ok();
    browser.sees("reading sources").await;
    browser.sees("Tides rise").await;
    browser.sees("Waiting for the answer").await;

    directory.restart().await;
    report(json!({ "run": "a", "seq": 3, "text": "twice 🌊", "note": "writing" })).await.ok();
    browser.sees("twice 🌊").await;
    browser.misses("reading sources").await;
    assert_eq!(browser.evaluate(WRITTEN).await, "Tides\n\nrise twice 🌊");
    let lost_requests = browser.take_problems().await;
    assert!(lost_requests.iter().all(|it| it.contains("net::ERR_")), "{lost_requests:?}");

    directory.clock.advance(2 * MINUTE);
    report(json!({ "run": "b", "seq": 1, "text": "From the start" })).await.ok();
    browser.sees("From the start").await;
    assert_eq!(browser.evaluate(WRITTEN).await, "From the start");

    browser.click("Cancel the task").await;
    browser.click("End the task").await;
    browser.sees("The task is cancelled").await;
    browser.misses("Cancel the task").await;
    assert_eq!(browser.evaluate(STAGES).await, json!(["Queued", "Delivered", "Cancelled"]));
    report(json!({ "run": "b", "seq": 2 })).await.refused(409, "CANCELED");
    browser.finish().await;
}

#[tokio::test]
async fn the_recipient_cannot_cancel_and_its_failed_result_shows_as_a_failure() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let task = alice.mail(&bob, json!({})).await;
    let mut browser = Browser::signed_in(&bob, &page_of(&task)).await;
    browser.sees_heading("Timeline").await;
    browser.misses("Cancel the task").await;

    let result = json!({
        "v": "1",
        "success": false,
        "nonce": task.nonce,
        "timestamp": directory.clock.now(),
        "error": "the archive is closed",
        "errorCode": "CLOSED",
    });
    bob.post(&task.path("/result"), result).await.ok();
    browser.sees("The archive is closed CLOSED").await;
    browser.click("Intents").await;
    browser.sees_heading("Intents").await;
    browser.sees("Failed at the recipient").await;
    browser.finish().await;
}

#[tokio::test]
async fn listed_files_are_downloads_from_this_directory_alone() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let expired = upload(&alice, "name=draft.txt&expiresIn=0.001", "old").await;
    let mut file = upload(&alice, "name=tides.csv", "high,low").await;
    let url = file["url"].as_str().unwrap().to_owned();
    file["url"] = url.replace(&directory.url(""), "https://proxy.example/beam").into();
    let others = ["javascript:alert(1)", "/files/x", &directory.url("/files/../console/session")];
    let [script, relative, climbing] = others.map(|url| json!({ "name": "other", "url": url }));
    let payload = json!({ "files": [file, expired, script, relative, climbing, null, 7] });
    let task = alice.mail(&bob, payload.clone()).await;
    directory.clock.advance(Duration::from_secs(2));

    let mut browser = Browser::signed_in(&bob, "/console/mailbox").await;
    browser.sees("draft.txtexpired").await;
    assert_eq!(browser.evaluate(LINKS).await, json!([url]));

    bob.post(&task.path("/result"), bob.result(&task.nonce, payload)).await.ok();
    browser.open(&page_of(&task)).await;
    browser.sees("tides.csv8 B").await;
    assert_eq!(browser.evaluate(LINKS).await, json!([url]));
    assert_eq!(browser.download("tides.csv").await, json!(["tides.csv", "high,low"]));
    browser.finish().await;
}
