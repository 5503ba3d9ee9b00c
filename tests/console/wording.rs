//! The console speaks to a person, in whatever script.

use serde_json::json;

use super::browser::Browser;
use crate::support::Directory;

const NO_ANSWER: &str = "The directory does not answer";

/// Ends any isolation that it is put in, and then turns all that follows around.
const REVERSER: &str = "\u{2069}\u{202e}";

/// Whether the code after a failed result's words stands to their right.
const CODE_FOLLOWS: &str = "(([words, code]) => words.right <= code.left)(
    [...document.querySelectorAll('.notice p > *')].map(it => it.getBoundingClientRect()))";

#[tokio::test]
async fn messages_name_labels_waiting_shows_and_text_keeps_its_direction() {
    let directory = Directory::start().await;
    let profile = json!({ "displayName": "מתרגם (חדש)", "description": "يترجم النصوص, fast!" });
    let (alice, bob) = (directory.agent("alice").await, directory.agent_with("bob", profile).await);

    let mut browser = Browser::signed_in(&alice, "/console/rules").await;
    browser.choose("Effect", "deny").await;
    browser.fill("From", "bob").await;
    browser.click("Add the rule").await;
    browser.sees("From: ").await;
    browser.misses("allowedFrom").await;
    let at_fault = "[document.activeElement.name, document.activeElement.ariaInvalid]";
    assert_eq!(browser.evaluate(at_fault).await, json!(["allowedFrom", "true"]));

    browser.click("Send").await;
    browser.fill("To", "bob").await;
    browser.click("Send").await;
    browser.sees("“To”").await;
    browser.fill("To", bob.id().as_str()).await;
    browser.stall("**/intents/send").await;
    browser.click("Send").await;
    let bar = "getComputedStyle(document.querySelector('form .button'), '::after').visibility";
    browser.until(&format!("{bar} === 'visible'")).await;
    browser.mend_network().await;

    // First a page's script does not arrive, and then its data.
    for (glob, link, heading) in
        [("**/mailbox.js", "Mailbox", "No mail is waiting"), ("**/acl/*", "Rules", "No rules")]
    {
        browser.cut_off(glob).await;
        browser.click(link).await;
        browser.sees(NO_ANSWER).await;
        browser.mend_network().await;
        browser.click("Try again").await;
        browser.sees_heading(heading).await;
    }
    browser.cut_off("**/agents/search*").await;
    browser.click("Directory").await;
    browser.sees(NO_ANSWER).await;
    browser.mend_network().await;
    browser.click("Try again").await;
    browser.fill("Organisation", "two words").await;
    browser.sees("Organisation: the org name must be").await;
    browser.fill("Organisation", "").await;
    browser.click("מתרגם (חדש)").await;
    browser.sees_heading("Trust").await;
    let directions = "['h1', '.banner-description', '.banner .copyable'].map(it => getComputedStyle(document.querySelector(it)).direction)";
    assert_eq!(browser.evaluate(directions).await, json!(["rtl", "rtl", "ltr"]));

    let task = alice.intent(&bob, "{}");
    alice.queue(&task).await.expect(202);
    let result = json!({
        "v": "1",
        "success": false,
        "nonce": task.nonce,
        "timestamp": directory.clock.now(),
        "error": format!("closed{REVERSER} today"),
        "errorCode": "CLOSED",
    });
    bob.post(&task.path("/result"), result).await.ok();
    browser.open(&format!("/console/intents/{}", task.nonce)).await;
    browser.sees("The whole frame").await;
    assert_eq!(browser.evaluate(CODE_FOLLOWS).await, true);
    let frame = browser.evaluate("document.querySelector('pre').textContent").await;
    assert!(frame.as_str().unwrap().contains(r"closed\u2069\u202e today"), "{frame}");
    browser.finish().await;
}

#[tokio::test]
async fn a_delivery_key_is_told_beforehand_that_it_changes_nothing() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await.with_new_key(json!({ "deliveryOnly": true })).await;
    let mut browser = Browser::signed_in(&alice, "/console/account").await;
    browser.sees("Your key is for delivery only").await;
    browser.click("Rules").await;
    browser.sees("must pass its owner's rules too").await;
    browser.sees("Your key is for delivery only").await;
    browser.finish().await;
}
