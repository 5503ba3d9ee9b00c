//! The console can neither seal nor open, and says so.

use beam_protocol::api::EncryptionKey;
use serde_json::{Value, json};

use super::browser::Browser;
use crate::support::Directory;

const CIPHERTEXT: &str = "Q2lwaGVydGV4dA==";

#[tokio::test]
async fn nothing_plain_goes_to_a_sealed_agent_and_what_is_sealed_is_said_to_be() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let key = EncryptionKey::sign(&bob.identity, &[9; 32], directory.clock.now());
    bob.put(&bob.path("/encryption-key"), json!(key)).await.ok();

    let mut browser = Browser::signed_in(&alice, "/console/send").await;
    browser.fill("To", bob.id().as_str()).await;
    browser.click("Send").await;
    browser.sees("To: this agent takes only sealed intents").await;
    assert!(!browser.requests().await.iter().any(|it| it.contains("Hello")));
    browser.open(&format!("/console/agents/{}", bob.id())).await;
    browser.sees_heading("It takes only sealed intents").await;
    browser.sees(&key.public_key).await;
    for way_to_send in ["Try it", "Send an intent", "curl"] {
        browser.misses(way_to_send).await;
    }

    let sealed = json!({ "$sealed": { "data": CIPHERTEXT } });
    let task = alice.mail(&bob, &sealed).await;
    browser.open("/console/mailbox").await;
    browser.sees_heading("No mail is waiting").await;
    browser.click("Sign out").await;
    browser.sign_in("API key", bob.api_key()).await;
    browser.sees("Only the two agents can read it").await;
    browser.misses(CIPHERTEXT).await;
    let buttons = "[...document.querySelectorAll('.panel .button')].map(it => it.textContent)";
    assert_eq!(browser.evaluate(buttons).await, json!(["Timeline", "Discard"]));

    browser.click("Timeline").await;
    bob.get(&bob.path("/inbox")).await.ok();
    bob.post(&task.path("/progress"), json!({ "run": "a", "seq": 1, "data": sealed })).await.ok();
    browser.sees("Its reports are sealed").await;
    bob.post(&task.path("/result"), bob.result(&task.nonce, &sealed)).await.ok();
    browser.sees("Only the two agents can read it").await;

    browser.click("Keys").await;
    browser.click("Remove").await;
    browser.click("Remove").await;
    browser.sees("The encryption key is removed").await;
    assert_eq!(bob.record().await["encryptionKey"], Value::Null);
    browser.finish().await;
}
