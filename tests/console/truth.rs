//! What is shown is true.

use serde_json::json;

use super::browser::Browser;
use crate::support::{Directory, OPERATOR_TOKEN};

const DOMAINS: &str = "[...document.querySelectorAll('tbody tr')].map(it => it.textContent).join()";
const GAUGES: &str = "[...document.querySelectorAll('.tiles dd')].map(it => it.textContent)";

/// The stretches of the line of HTTP requests, which is drawn first.
const STRETCHES: &str = "document.querySelector('.chart-plot g')?.querySelectorAll('.line').length";

#[tokio::test]
async fn counts_private_profiles_domains_and_charts_show_what_is_so() {
    let directory = Directory::start().await;
    let alice = directory.agent_with("alice", json!({ "description": "Keeps the books" })).await;
    directory.agent("guest@beam.directory").await;
    let shy = directory.agent_with("shy@beam.directory", json!({ "visibility": "unlisted" })).await;
    directory.verify_domain(&shy, "example.net").await;
    let _socket = shy.connect().await;
    directory.verify_domain(&alice, "example.com").await;
    directory.operator().put("/admin/orgs/acme", json!({ "owner": alice.id() })).await.ok();
    alice.patch("/orgs/acme", json!({ "private": true })).await.ok();

    let mut browser = Browser::visiting(&directory, "/").await;
    browser.sees("guest@beam.directory").await;
    let counted =
        "[...document.querySelectorAll('.figures div')].slice(0, 3).map(it => it.textContent)";
    assert_eq!(browser.evaluate(counted).await, json!(["Agents1", "Verified0", "Online0"]));
    assert_eq!(browser.evaluate("document.querySelectorAll('.card').length").await, 1);
    let page = format!("/console/agents/{}", alice.id());
    browser.open(&page).await;
    browser.sees("This agent's profile is private").await;
    for untrue in ["Offline", "Never heard from", "never sent a heartbeat", "Intents handled"] {
        browser.misses(untrue).await;
    }

    browser.open("/console/domain").await;
    browser.sign_in("API key", alice.api_key()).await;
    browser.fill("Domain", "example.org").await;
    browser.click("Change the domain").await;
    browser
        .until(&format!("{DOMAINS} === 'example.comVerifiedRemove,example.orgPendingRemove'"))
        .await;
    for left in ["example.comVerifiedRemove", ""] {
        browser.click("Remove").await;
        browser.click("Remove").await;
        browser.until(&format!("{DOMAINS} === '{left}'")).await;
    }
    assert_eq!(alice.record().await["domain"], json!(null));

    browser.click("Directory").await;
    browser.sees("Keeps the books").await;
    browser.sees("Private").await;
    browser.open(&page).await;
    browser.sees("Keeps the books").await;
    browser.misses("profile is private").await;

    // Once a session token has ended, the public pages say so and go on as a stranger's.
    browser.click("Sign out").await;
    browser.click("My agent").await;
    let token = alice.with_session(json!({})).await;
    browser.sign_in("API key", token.api_key()).await;
    alice.with_new_key(json!({ "revokeOthers": true })).await;
    browser.click("Directory").await;
    browser.sees("You were signed out").await;
    browser.sees("guest@beam.directory").await;
    browser.misses("Keeps the books").await;

    browser.open("/console/traffic").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.until(&format!("{STRETCHES} >= 1")).await;
    browser.click("Reports").await;
    browser.sees_heading("No open reports").await;
    browser.click("Traffic").await;
    browser.until(&format!("{STRETCHES} >= 2")).await;
    browser.stall("**/metrics").await;
    browser.sees("The directory does not answer").await;
    assert_eq!(browser.evaluate(GAUGES).await, json!(["–", "–", "–", "–"]));
    browser.mend_network().await;
    browser.misses("The directory does not answer").await;
    browser.finish().await;
}
