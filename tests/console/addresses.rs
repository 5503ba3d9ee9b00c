//! Agents at other directories are shown and named by their addresses.

use serde_json::json;

use super::browser::Browser;
use crate::support::{Company, OPERATOR_TOKEN, eventually};

const BOB: &str = "bob@harbor.example";
/// What every stand-in's ID has in it.
const STAND_IN: &str = "via--";

#[tokio::test]
async fn a_remote_agent_is_found_called_answered_and_suspended_by_its_address() {
    let [quay, harbor] = Company::partners(&[]).await;
    let (alice, bob) = (quay.member("alice").await, harbor.member("bob").await);
    bob.patch(&bob.path("/profile"), json!({ "displayName": "<b>Berths</b>" })).await.ok();

    let mut browser = Browser::signed_in(&alice, "/console/account").await;
    browser.sees("At other directories it is alice@quay.example").await;
    browser.open("/console/agents/alice@quay.example").await;
    browser.sees_heading("Uptime").await;
    browser.sees("Addressalice@quay.example").await;

    browser.click("Directory").await;
    browser.fill("Search agents", BOB).await;
    browser.click("Look up bob@harbor.example").await;
    browser.sees_heading("<b>Berths</b>").await;
    browser.sees("At another directory").await;
    browser.sees(r#"to = "bob@harbor.example""#).await;
    browser.misses("profile is private").await;
    browser.click("Send").await;
    browser.sees("Your intent").await;
    let waiting = async || bob.get(&bob.path("/mail")).await.ok()["mail"][0]["nonce"].take();
    eventually("it has crossed", async || waiting().await.is_string()).await;
    let nonce = waiting().await;
    let nonce = nonce.as_str().unwrap();
    bob.post(&format!("/intents/{nonce}/result"), bob.result(nonce, r#"{"berth":"B7"}"#))
        .await
        .ok();
    browser.sees("B7").await;

    browser.open(&format!("/console/intents?to={BOB}")).await;
    browser.sees("to bob@harbor.example").await;
    browser.misses(STAND_IN).await;
    browser.click("greet").await;
    browser.sees("Tobob@harbor.example").await;
    browser.misses(STAND_IN).await;

    let mail = bob.intent_to("alice@quay.example", "{}");
    bob.queue(&mail).await.expect(202);
    eventually("it has crossed", async || alice.get(&mail.path("")).await.status == 200).await;
    browser.click("Mailbox").await;
    browser.sees("From bob@harbor.example").await;
    browser.click("Answer").await;
    browser.sees_heading("Answer bob@harbor.example").await;
    browser.click("Send the answer").await;
    assert_eq!(bob.get(&mail.path("?wait=55")).await.ok()["status"], "answered");

    browser.open(&format!("/console/suspension?agent={BOB}")).await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.click("Suspend").await;
    browser.sees_heading("Suspend bob@harbor.example?").await;
    browser.click("Suspend").await;
    browser.sees("The agent is suspended").await;
    assert_eq!(quay.get(&format!("/agents/{BOB}")).await.ok()["suspended"], true);
    browser.finish().await;
}

#[tokio::test]
async fn mail_to_a_directory_that_is_down_goes_unsealed_only_if_the_sender_agrees() {
    let [quay, harbor] = Company::partners(&[]).await;
    let mut browser = Browser::signed_in(&quay.owner, "/console/send").await;
    browser.fill("To", "nobody@harbor.example").await;
    browser.click("Send").await;
    browser.sees("no agent has the address nobody@harbor.example").await;

    harbor.link.cut();
    browser.fill("To", " Owner@Harbor.example ").await;
    browser.choose("Delivery", "mail").await;
    browser.click("Send").await;
    browser.sees_heading("Send it unsealed?").await;
    assert!(!browser.requests().await.iter().any(|it| it.contains("Hello")));
    browser.click("Send it unsealed").await;
    browser.sees("Toowner@harbor.example").await;
    browser.click("Cancel the task").await;
    browser.sees("owner@harbor.example is told to stop").await;
    browser.finish().await;
}
