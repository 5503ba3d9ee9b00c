//! An org's owner turns federation on, and lets senders in.

use serde_json::{Value, json};

use super::browser::Browser;
use crate::support::{Company, Directory, OPERATOR_TOKEN, Zone};

const RECORD: &str = "[...document.querySelectorAll('.steps .copyable')].map(it => it.textContent)";

#[tokio::test]
async fn an_owner_learns_what_is_missing_publishes_the_record_and_ends_it() {
    let mut directory = Directory::start().await;
    let owner = directory.agent("owner").await;
    directory.operator().put("/admin/orgs/acme", json!({ "owner": owner.id() })).await.ok();
    let mut browser = Browser::signed_in(&owner, "/console/orgs/acme").await;
    browser.click("Federation").await;
    browser.sees("Federation is off at this directory").await;

    let url = format!("--public-url={}", directory.url(""));
    directory.restart_with(&["--federation=open", "--federation-allow=127.0.0.0/8", &url]).await;
    browser.reload().await;
    browser.sees("You have no verified domain").await;
    browser.sees("No agent is open to another directory until a rule allows the sender").await;

    directory.verify_domain(&owner, "acme.example").await;
    browser.reload().await;
    browser.click("Turn federation on").await;
    browser.sees("is also name@acme.example").await;
    let [name, value]: [String; 2] =
        serde_json::from_value(browser.evaluate(RECORD).await).unwrap();
    assert_eq!(name, "_beam.acme.example");
    browser.click("Start looking").await;
    browser.sees("There is no TXT record of that name").await;
    for (zone, finding) in [
        (Zone::ServFail, "DNS failed, or did not answer"),
        (Zone::txt(&["v=beam1; <b>stale</b>"]), "That name must have this value"),
        (Zone::txt(&[&value]), "DNS has the record"),
    ] {
        directory.dns.set(&name, zone);
        browser.click("Check now").await;
        browser.sees(finding).await;
    }

    let rotated = directory.operator().post("/admin/federation/key", "").await.ok();
    browser.click("Check now").await;
    browser.sees(rotated["domains"][0]["txtValue"].as_str().unwrap()).await;
    browser.sees("That name must have this value").await;

    browser.click("End federation").await;
    browser.click("End it").await;
    browser.sees_heading("Turn it on").await;
    assert_eq!(owner.record().await["address"], Value::Null);

    directory.restart_with(&["--federation=off"]).await;
    browser.open("/console/peers").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.sees("Federation is off. To turn it on").await;
    browser.click("Audit log").await;
    for entry in ["Turned on, at acme.example", "a new federation key", "Ended"] {
        browser.sees(entry).await;
    }
    browser.finish().await;
}

#[tokio::test]
async fn a_rule_for_an_address_lets_its_sender_in_and_is_not_said_to_shut_others_out() {
    let [quay, harbor] = Company::pair(&[]).await;
    let outcome = async || {
        let intent = quay.owner.intent_to("owner@harbor.example", "{}");
        quay.owner.send(intent).await.json()["errorCode"].take()
    };
    assert_eq!(outcome().await, "FORBIDDEN");

    let mut browser = Browser::signed_in(&harbor.owner, "/console/orgs/harbor/federation").await;
    browser.click("Edit the rules").await;
    browser.sees("At other directories: bot@quay.example").await;
    browser.fill("From", " *@* ").await;
    browser.click("Add the rule").await;
    browser.sees("Anyone at another directory").await;
    assert_eq!(outcome().await, "OFFLINE");

    // That rule has closed nothing, so this is the first that would.
    browser.fill("From", "*@Harbor.Beam.Directory").await;
    browser.click("Add the rule").await;
    browser.sees_heading("Shut everyone else out?").await;
    browser.click("Cancel").await;

    browser.click("Remove").await;
    browser.sees("those it admits (*@*) are shut out").await;
    browser.misses("may then send it").await;
    browser.click("Remove").await;
    browser.sees_heading("No rules").await;
    assert_eq!(outcome().await, "FORBIDDEN");
    browser.finish().await;
}
