//! An action happens once, and to the thing that was meant.

use serde_json::json;

use super::browser::Browser;
use crate::support::{Agent, Directory, OPERATOR_TOKEN};

async fn length(agent: &Agent, path: &str, list: &str) -> usize {
    agent.get(path).await.ok()[list].as_array().unwrap().len()
}

#[tokio::test]
async fn nothing_is_sent_twice_reverted_shut_out_or_closed_by_accident() {
    let directory = Directory::start().await;
    let [alice, bob, carol] = directory.agents(["alice", "bob", "carol"]).await;
    let mut browser = Browser::signed_in(&alice, &format!("/console/send?to={}", bob.id())).await;

    browser.choose("Delivery", "mail").await;
    browser.lose_reply("/intents").await;
    browser.click("Send").await;
    browser.sees("The directory does not answer").await;
    assert_eq!(length(&bob, &bob.path("/mail"), "mail").await, 1);
    browser.click("Send").await;
    browser.sees_heading("Timeline").await;
    assert_eq!(length(&bob, &bob.path("/mail"), "mail").await, 1);

    // The same words once more are a new intent, now that the first is known to have arrived.
    browser.evaluate("history.back()").await;
    browser.choose("Delivery", "mail").await;
    browser.click("Send").await;
    browser.sees_heading("Timeline").await;
    assert_eq!(length(&bob, &bob.path("/mail"), "mail").await, 2);

    browser.click("Profile").await;
    browser.fill("Capabilities", " Train.Book\n\ntrain.book").await;
    alice.patch(&alice.path("/profile"), json!({ "description": "From elsewhere" })).await.ok();
    browser.click("Save").await;
    browser.until("document.querySelector('[name=capabilities]').value === 'train.book'").await;
    assert_eq!(browser.value("Description").await, "From elsewhere");
    assert_eq!(alice.record().await["description"], "From elsewhere");

    let rules = format!("/acl/{}", alice.id());
    browser.click("Rules").await;
    browser.fill("From", bob.id().as_str()).await;
    browser.press("Enter").await;
    browser.sees("Everyone else is refused, and their waiting mail fails").await;
    browser.press("Enter").await;
    browser.misses("Shut everyone else out?").await;
    assert_eq!(length(&alice, &rules, "rules").await, 0);
    browser.click("Add the rule").await;
    browser.click("Shut them out").await;
    browser.misses("No rules").await;
    carol.queue(carol.intent(&alice, "{}")).await.refused(403, "FORBIDDEN");
    // A second allow rule shuts nobody out, so nothing is asked. Its org has no owner.
    browser.fill("From", "*@acme.beam.directory").await;
    browser.press("Enter").await;
    browser.until("document.querySelectorAll('tbody tr').length === 2").await;
    let listed = alice.get(&rules).await.ok();
    let warning = listed["rules"].as_array().unwrap().iter().find_map(|it| it["warning"].as_str());
    browser.sees(&warning.unwrap().replace('`', "")).await;

    for reason in ["Sends spam", "Sends insults"] {
        let report =
            json!({ "reporterBeamId": bob.id(), "targetBeamId": carol.id(), "reason": reason });
        bob.post("/reports", report).await.expect(201);
    }
    browser.open("/console/reports").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.double_click("Close", "Sends insults").await;
    let closings = browser.requests().await;
    assert_eq!(closings.iter().filter(|request| request.contains("/close ")).count(), 1);
    let open = directory.operator().get("/admin/reports").await.ok();
    assert_eq!(open["reports"][0]["reason"], "Sends spam");
    browser.finish().await;
}

#[tokio::test]
async fn a_change_of_rules_is_judged_by_the_rules_as_they_are_now() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let allow = async |intent: &str, from: &str| {
        let rule = json!({ "targetBeamId": alice.id(), "intentType": intent, "allowedFrom": from });
        alice.post("/acl", rule).await.expect(201)["id"].as_str().unwrap().to_owned()
    };
    let open_to_all = allow("*", "*").await;
    let mut browser = Browser::signed_in(&alice, "/console/rules").await;
    browser.fill("From", bob.id().as_str()).await;
    alice.delete(&format!("/acl/{open_to_all}")).await.expect(204);
    browser.press("Enter").await;
    browser.click("Shut them out").await;
    browser.until("document.querySelector('tbody').textContent.includes('bob@')").await;

    allow("greet", "carol@acme.beam.directory").await;
    browser.click("Remove").await;
    browser.sees("are shut out, and their waiting mail fails. Where no other allow rule").await;
    browser.finish().await;
}
