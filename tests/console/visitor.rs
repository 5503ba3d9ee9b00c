//! What anyone can see.

use serde_json::json;

use super::browser::Browser;
use crate::support::Directory;

#[tokio::test]
async fn a_visitor_finds_an_agent_by_keyboard_and_reads_its_trust() {
    let directory = Directory::start().await;
    let mut browser = Browser::visiting(&directory, "/").await;
    browser.sees_heading("No agents yet").await;
    browser.sees(&format!("export BEAM_URL={}", directory.url(""))).await;
    browser.evaluate("document.querySelector('.first-steps').style.width = '340px'").await;
    let fit = "[...document.querySelectorAll('pre')].map(it => it.scrollWidth <= it.clientWidth)";
    assert_eq!(browser.evaluate(fit).await, json!([true, true, true]));

    let profile = json!({ "displayName": "Rail Desk", "capabilities": ["train.book"] });
    let rail = directory.agent_with("rail", profile).await;
    directory.verify_domain(&rail, "rail.example.com").await;
    for number in 10..40 {
        directory.agent(&format!("clerk-{number}")).await;
    }
    browser.open("/").await;
    browser.click("Show more").await;
    browser.sees_heading("clerk-39").await;

    browser.press("/").await;
    browser.type_text("rail d").await;
    browser.misses("clerk-10").await;
    browser.sees_heading("Rail Desk").await;
    browser.type_text("x").await;
    browser.sees_heading("No agent matches").await;
    browser.press("Backspace").await;
    browser.sees_heading("Rail Desk").await;
    // Past the two filters.
    for key in ["Tab", "Tab", "Tab", "Enter"] {
        browser.press(key).await;
    }

    browser.sees("A DNS record proves rail.example.com").await;
    browser.sees("0.350 of 0.35").await;
    browser.sees("beam-directory send rail@acme.beam.directory train.book").await;
    assert_eq!(browser.evaluate("document.querySelectorAll('.uptime li').length").await, 30);

    browser.evaluate("history.back()").await;
    browser.sees_heading("Find an agent").await;
    assert_eq!(browser.evaluate("document.querySelector('[name=q]').value").await, "rail d");

    browser.open("/console/agents/nobody@beam.directory").await;
    browser.sees("is not registered here").await;
    browser.open("/console/no-such-page").await;
    browser.sees_heading("Not found").await;
    browser.finish().await;
}

#[tokio::test]
async fn the_reference_explains_every_operation_in_the_document() {
    let directory = Directory::start().await;
    let document = directory.get("/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap();
    let operations: usize = paths.values().map(|path| path.as_object().unwrap().len()).sum();

    let mut browser = Browser::visiting(&directory, "/console/api").await;
    browser.sees_heading("API reference").await;
    let unfold_all =
        "[...document.querySelectorAll('.operations > details')].map(it => it.open = true).length";
    assert_eq!(browser.evaluate(unfold_all).await, operations);
    browser.sees("minTrustScore").await;
    browser.sees("It needs the operator's token.").await;
    browser.finish().await;
}
