//! Every job can be finished.

use serde_json::json;

use super::browser::Browser;
use crate::{
    social::Peer,
    support::{Directory, OPERATOR_TOKEN},
};

#[tokio::test]
async fn offers_are_read_mail_is_refused_agents_are_narrowed_and_a_deleted_one_is_suspended() {
    let directory = Directory::start().await;
    let [emigrant, host] = Peer::known(&directory).await;
    assert_eq!(emigrant.send("mayday", json!({ "urgency": "planned" })).await, "ok");
    let offer =
        json!({ "to": emigrant.id(), "text": "There is room here", "capabilities": ["gpu"] });
    assert_eq!(host.send("mayday_offer", offer).await, "ok");
    let owner = emigrant.agent().await;

    let [boss, spammer] = directory.agents(["boss", "spammer"]).await;
    let aide = directory
        .agent_with("aide@harbor.beam.directory", json!({ "capabilities": ["book"] }))
        .await;
    let grant = json!({ "sourceBeamId": boss.id(), "targetBeamId": aide.id(), "scope": "*" });
    boss.post("/delegations", grant).await.expect(201);
    let text = format!("Dear colleague,\n{}", "please book a room. ".repeat(30));
    let mut draft = aide.draft(owner.id(), json!({ "text": text }));
    draft.on_behalf_of = Some(boss.id().clone());
    let letter = aide.sign(&draft);
    aide.queue(&letter).await.expect(202);
    // More than the mailbox's first page.
    for _ in 0..21 {
        spammer.queue(spammer.intent(&owner, "{}")).await.expect(202);
    }
    let rule = json!({ "targetBeamId": owner.id(), "intentType": "*", "allowedFrom": spammer.id(), "effect": "deny" });
    owner.post("/acl", rule).await.expect(201);

    let mut browser = Browser::signed_in(&owner, "/console/mailbox").await;
    browser.sees(&format!("on behalf of {}", boss.id())).await;
    let shape = "(it => [it.innerText.split('\\n')[0], it.scrollWidth <= it.clientWidth])(document.querySelector('.payload dd'))";
    assert_eq!(browser.evaluate(shape).await, json!(["Dear colleague,", true]));
    browser.evaluate("document.querySelector('[data-item] button:last-child').click()").await;
    browser.choose("Outcome", "failure").await;
    browser.fill("What went wrong", "No room is free").await;
    browser.fill("Error code", "SOLD_OUT").await;
    browser.click("Send the answer").await;
    browser.sees("The answer is sent").await;
    let result = aide.get(&letter.path("")).await.ok()["result"].take();
    let said = json!([result["success"], result["error"], result["errorCode"]]);
    assert_eq!(said, json!([false, "No room is free", "SOLD_OUT"]));

    browser.click("Social").await;
    browser.sees_heading("Offers for your mayday").await;
    browser.sees("There is room here").await;
    browser.click("Close the mayday").await;
    browser.click("Close it").await;
    browser.sees_heading("No open maydays").await;

    browser.click("Directory").await;
    browser.sees("a directory of software agents").await;
    let names =
        "[...document.querySelectorAll('.card h2')].map(it => it.textContent).sort().join()";
    browser.fill("Capability", "book").await;
    browser.until(&format!("{names} === 'aide'")).await;
    browser.fill("Capability", "").await;
    browser.fill("Organisation", "acme").await;
    browser.until(&format!("{names} === 'boss,spammer'")).await;

    let report =
        json!({ "reporterBeamId": boss.id(), "targetBeamId": spammer.id(), "reason": "Spam" });
    boss.post("/reports", report).await.expect(201);
    spammer.delete(&spammer.path("")).await.expect(204);
    browser.open("/console/reports").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.click("Review the agent").await;
    browser.sees("It is deleted").await;
    browser.click("Suspend").await;
    browser.click("Suspend").await;
    browser.sees("The agent is suspended").await;
    let account = directory.operator().get(&format!("/admin/agents/{}", spammer.id())).await.ok();
    assert_eq!(json!([account["deleted"], account["suspended"]]), json!([true, true]));
    browser.finish().await;
}
