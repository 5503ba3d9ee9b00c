//! What an agent's owner does.

use serde_json::json;

use super::browser::Browser;
use crate::support::{Directory, Zone};

/// More digits than a JavaScript number holds.
const LARGE: &str = "12345678901234567890";

#[tokio::test]
async fn an_owner_signs_in_edits_and_is_signed_out_when_the_key_is_revoked() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let session = alice.with_new_key(json!({})).await;

    let mut browser = Browser::visiting(&directory, "/console/account").await;
    browser.fill("API key", "bk_mistyped").await;
    browser.click("Sign in").await;
    browser.sees("this key is wrong").await;
    browser.sign_in("API key", session.api_key()).await;

    browser.fill("Description", "Books trains").await;
    browser.fill("Capabilities", "train.book\ntrain.cancel\n").await;
    browser.fill("Examples", " A seat to Basel \n\nCancel my ticket\n").await;
    browser.click("Save").await;
    browser.sees("The profile is saved").await;
    let record = alice.record().await;
    assert_eq!(record["description"], "Books trains");
    assert_eq!(record["capabilities"], json!(["train.book", "train.cancel"]));
    assert_eq!(record["examples"], json!(["A seat to Basel", "Cancel my ticket"]));
    browser.open("/console/account").await;
    browser.sees_heading("Profile").await;
    let examples = browser.evaluate("document.querySelector('[name=examples]').value").await;
    assert_eq!(examples, "A seat to Basel\nCancel my ticket");

    browser.click("Rules").await;
    browser.choose("Effect", "deny").await;
    browser.fill("From", bob.id().as_str()).await;
    browser.click("Add the rule").await;
    browser.misses("No rules").await;
    bob.queue(bob.intent(&alice, "{}")).await.refused(403, "FORBIDDEN");
    browser.click("Remove").await;
    browser.click("Remove").await;
    browser.sees_heading("No rules").await;
    bob.queue(bob.intent(&alice, "{}")).await.expect(202);

    browser.click("Keys").await;
    browser.sees("This session").await;
    let keys = alice.get(&alice.path("/api-keys")).await.ok();
    let newest = keys["apiKeys"][1]["id"].as_str().unwrap();
    alice.delete(&alice.path(&format!("/api-keys/{newest}"))).await.expect(204);
    browser.click("Mailbox").await;
    browser.sees_heading("Sign in as your agent").await;

    browser.sign_in("API key", alice.api_key()).await;
    browser.click("Sign out").await;
    browser.sees_heading("Sign in as your agent").await;
    assert!(browser.cookies().await.is_empty());
    browser.finish().await;
}

#[tokio::test]
async fn the_wizard_shows_what_dns_returns_until_the_domain_is_verified() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut browser = Browser::signed_in(&alice, "/console/domain").await;
    browser.fill("Domain", "example.com").await;
    browser.click("Get the record").await;
    browser.sees("_beam-verify.example.com").await;
    browser.misses("DNS returns").await;
    browser.click("Start looking").await;
    browser.sees("30 min").await;
    browser.sees("There is no TXT record of that name").await;

    let shown = "[...document.querySelectorAll('.copyable code')].map(it => it.textContent)";
    let [name, value]: [String; 2] = serde_json::from_value(browser.evaluate(shown).await).unwrap();
    directory.dns.set(&name, Zone::txt(&["beam-verify=mistyped"]));
    browser.click("Check now").await;
    browser.sees("none with this value").await;
    browser.sees("beam-verify=mistyped").await;

    directory.dns.set(&name, Zone::txt(&[&value]));
    browser.sees("example.com is verified").await;
    assert_eq!(alice.record().await["domain"], "example.com");
    browser.finish().await;
}

#[tokio::test]
async fn an_intent_is_sent_and_its_timeline_follows_it_to_the_answer() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let mut browser = Browser::signed_in(&alice, "/console/send").await;
    browser.click("Send").await;
    browser.sees_heading("Result").await;
    browser.sees(r#""text": "Hello""#).await;

    browser.open(&format!("/console/agents/{}", bob.id())).await;
    browser.click("Send an intent").await;
    browser.fill("Intent", "invoice.pay").await;
    browser.fill("Payload", "{amount: 1}").await;
    browser.click("Send").await;
    browser.sees("Payload: this is not JSON").await;
    browser.fill("Payload", &format!(r#"{{"amount":{LARGE}}}"#)).await;
    browser.click("Send").await;
    browser.sees("is not connected").await;
    browser.choose("Delivery", "mail").await;
    browser.click("Send").await;
    browser.sees("Waiting for the recipient").await;

    let mut socket = bob.connect().await;
    let delivery = socket.answer_next(&bob, format!(r#"{{"receipt":{LARGE}}}"#)).await;
    assert_eq!(delivery["original"]["frame"]["payload"]["amount"].to_string(), LARGE);
    browser.sees(&format!(r#""receipt": {LARGE}"#)).await;
    let stages = "[...document.querySelectorAll('.timeline b')].map(it => it.textContent)";
    assert_eq!(browser.evaluate(stages).await, json!(["Queued", "Delivered", "Answered"]));

    browser.click("Intents").await;
    browser.click("greet").await;
    browser.sees("Live: at most once").await;
    browser.finish().await;
}

#[tokio::test]
async fn mail_is_answered_and_discarded_from_the_mailbox() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let [older, newer] = ["older", "newer"].map(|text| bob.intent(&alice, json!({ "text": text })));
    for mail in [&older, &newer] {
        bob.queue(mail).await.expect(202);
    }

    let mut browser = Browser::signed_in(&alice, "/console/mailbox").await;
    browser.click("Answer").await;
    browser.fill("Payload", r#"{"done":true}"#).await;
    browser.lose_reply(&older.path("/result")).await;
    browser.click("Send the answer").await;
    browser.sees("The directory does not answer").await;
    browser.click("Send the answer").await;
    browser.misses("older").await;
    assert_eq!(bob.get(&older.path("")).await.ok()["result"]["payload"], json!({ "done": true }));

    browser.click("Discard").await;
    browser.click("Discard").await;
    browser.sees_heading("No mail is waiting").await;
    assert_eq!(bob.get(&newer.path("")).await.ok()["errorCode"], "DISCARDED");
    browser.finish().await;
}
