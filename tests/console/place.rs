//! Nobody loses their place or their text.

use serde_json::json;

use super::browser::Browser;
use crate::support::{Directory, OPERATOR_TOKEN};

const ITEMS: &str = "document.querySelectorAll('[data-item]').length";
const SIGN_IN: &str = "Sign in as your agent";

#[tokio::test]
async fn lists_stay_open_and_typed_text_outlasts_the_sign_in() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    for number in 10..40 {
        directory.agent(&format!("clerk-{number}")).await;
        bob.queue(bob.intent(&alice, json!({ "letter": number }))).await.expect(202);
    }

    let mut browser = Browser::visiting(&directory, "/").await;
    browser.fill("Search agents", "clerk").await;
    browser.misses(alice.id().as_str()).await;
    browser.click("Show more").await;
    browser.until(&format!("{ITEMS} === 30")).await;
    let open_last = "(link => (link.focus(), [scrollY, link.textContent]))([...document.querySelectorAll('.card a')].at(-1))";
    let left = browser.evaluate(open_last).await;
    let (scroll, name) = (left[0].as_f64().unwrap(), left[1].as_str().unwrap());
    assert!(scroll > 0.0);
    browser.press("Enter").await;
    browser.sees_heading("Trust").await;
    let is_back = format!("{ITEMS} === 30 && scrollY === {scroll}");
    browser.evaluate("history.back()").await;
    browser.until(&is_back).await;
    assert_eq!(browser.evaluate("document.activeElement.querySelector('a').text").await, name);
    browser.reload().await;
    browser.until(&is_back).await;

    let first = alice.with_new_key(json!({})).await;
    browser.open("/console/mailbox").await;
    browser.sign_in("API key", first.api_key()).await;
    browser.click("Show more").await;
    browser.until(&format!("{ITEMS} === 30")).await;
    browser.click("Discard").await;
    browser.click("Discard").await;
    browser.until(&format!("{ITEMS} === 29 && scrollY > innerHeight")).await;

    let revoke_newest_key = async || {
        let keys = alice.get(&alice.path("/api-keys")).await.ok();
        let id = keys["apiKeys"][1]["id"].as_str().unwrap();
        alice.delete(&alice.path(&format!("/api-keys/{id}"))).await.expect(204);
    };
    let answer = r#"{"text":"a long answer"}"#;
    browser.click("Answer").await;
    browser.fill("Payload", answer).await;
    revoke_newest_key().await;
    browser.click("Send the answer").await;
    browser.sees_heading(SIGN_IN).await;
    browser.misses("Send the answer").await;
    browser.sign_in("API key", alice.with_new_key(json!({})).await.api_key()).await;
    browser.click("Answer").await;
    assert_eq!(browser.value("Payload").await, answer);
    browser.click("Cancel").await;

    let question = r#"{"text":"a long question"}"#;
    browser.click("Send").await;
    browser.fill("Payload", question).await;
    browser.evaluate("fetch('/console/session/agent', {method: 'DELETE', headers: {'x-beam-console': 'visitor'}})").await;
    browser.click("Send").await;
    browser.sees_heading(SIGN_IN).await;
    browser.misses("is missing").await;
    browser.sign_in("API key", alice.api_key()).await;
    assert_eq!(browser.value("Payload").await, question);

    // What one agent's owner typed is not shown to the next.
    browser.click("Sign out").await;
    browser.sign_in("API key", bob.api_key()).await;
    assert_eq!(browser.value("Payload").await, "{\n  \"text\": \"Hello\"\n}");
    browser.finish().await;
}

#[tokio::test]
async fn text_and_secrets_outlast_a_new_address_and_the_operators_coming_and_going() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.operator().put("/admin/orgs/acme", json!({ "owner": alice.id() })).await.ok();
    let invitations = "/console/orgs/acme/invitations";
    let mut browser = Browser::signed_in(&alice, invitations).await;
    browser.click("Make the invitation").await;
    browser.sees("Copy it now").await;

    let question = r#"{"text":"a second question"}"#;
    let go = |address| {
        format!("import('/console/assets/lib/navigation.js').then(it => it.navigate('{address}'))")
    };
    browser.evaluate(&go("/console/agents/echo@beam.directory")).await;
    browser.sees_heading("Try it").await;
    browser.evaluate("document.querySelector('[name=payload]').form.requestSubmit()").await;
    browser.sees("Your intent").await;
    browser.fill("Payload", question).await;
    browser.click("Operator").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.click("Sign out").await;
    browser.sees("Operator token").await;
    browser.evaluate("history.back()").await;
    browser.sees("Your intent").await;
    assert_eq!(browser.value("Payload").await, question);

    browser.evaluate(&go(invitations)).await;
    browser.sees("Copy it now").await;
    browser.click("Sign out").await;
    browser.sign_in("API key", alice.api_key()).await;
    browser.sees("Make the invitation").await;
    browser.misses("Copy it now").await;
    browser.finish().await;
}
