//! An organisation, as its owner runs it and the operator decides on it.

use std::fs;

use serde_json::json;

use super::browser::Browser;
use crate::{
    cli::terminal::{IDENTITY_FILE, Terminal},
    support::{Directory, OPERATOR_TOKEN, eventually},
};

const LINK: &str = "document.querySelector('.secret code').textContent";
const CALLS: &str = "[...document.querySelectorAll('.calls tbody .badge')].map(it => it.innerText)";

/// Presses a button, and then the one of the same name in its dialog.
async fn confirm(browser: &mut Browser, name: &str, outcome: &str) {
    browser.click(name).await;
    browser.sees("Cancel").await;
    browser.click(name).await;
    browser.sees(outcome).await;
}

#[tokio::test]
async fn an_org_is_claimed_granted_filled_by_invitation_and_released() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let rival = directory.agent("rival@beam.directory").await;
    let org = async || directory.operator().get("/orgs/acme").await.ok();

    let mut browser = Browser::signed_in(&alice, "/console/orgs").await;
    browser.click("Claim it").await;
    browser.sees_heading("Your claim to acme is waiting").await;
    rival.post("/orgs", json!({ "name": "acme" })).await.expect(202);

    browser.open("/console/claims").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    // The last button is the oldest claim's.
    confirm(&mut browser, "Grant", "Has an owner").await;
    assert_eq!(org().await["owner"], alice.id().as_str());
    confirm(&mut browser, "Reject", "No claim is waiting").await;

    browser.open("/console/orgs").await;
    browser.click("Manage acme").await;
    confirm(&mut browser, "Make it private", "It is private").await;
    assert_eq!(org().await["private"], true);
    browser.click("Members").await;
    confirm(&mut browser, "Adopt", "The agent is a member").await;
    assert_eq!(org().await["members"], 2);
    confirm(&mut browser, "Remove", "Not a member").await;
    assert_eq!(org().await["members"], 1);

    browser.click("Invitations").await;
    browser.fill("Agents", "2").await;
    browser.click("Make the invitation").await;
    browser.sees("Copy it now").await;
    let link = browser.evaluate(LINK).await.as_str().unwrap().to_owned();
    browser.open_url(&link).await;
    browser.fill("Name", "clara").await;
    let saved = browser.download("Save the identity file").await;
    let terminal = Terminal::at(&directory);
    fs::write(terminal.path(IDENTITY_FILE), saved[1].as_str().unwrap()).unwrap();
    browser.choose_file("Identity file", terminal.path(IDENTITY_FILE)).await;
    for (invitation, outcome) in [
        ("", "only by invitation"),
        ("mistyped", "Invitation: it is mistyped"),
        (&link, "clara@acme.beam.directory is registered"),
    ] {
        browser.fill("Invitation", invitation).await;
        browser.click("Register and sign in").await;
        browser.sees(outcome).await;
    }
    assert_eq!(org().await["members"], 2);
    browser.open("/console/orgs/acme/members").await;
    browser.sees_heading("You do not own it").await;

    browser.open("/console/invitations").await;
    confirm(&mut browser, "Revoke", "No open invitations").await;
    browser.fill("Organisation", "acme").await;
    browser.click("Make the invitation").await;
    browser.sees("/console/new#org=acme&invitation=").await;

    browser.click("Organisations").await;
    browser.sees_heading("No claim is waiting").await;
    browser.fill("Organisation", "ACME").await;
    browser.click("Look up").await;
    browser.click("Transfer").await;
    browser.sees("owns it now").await;
    browser.fill("New owner", bob.id().as_str()).await;
    browser.click("Transfer").await;
    browser.sees(bob.id().as_str()).await;
    assert_eq!(org().await["owner"], bob.id().as_str());
    confirm(&mut browser, "Release", "Give it an owner").await;
    assert_eq!(org().await["claimed"], false);
    browser.finish().await;
}

#[tokio::test]
async fn the_owner_and_the_operator_find_out_why_a_call_failed() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let stranger = directory.agent("stranger@beam.directory").await;
    directory.operator().put("/admin/orgs/acme", json!({ "owner": alice.id() })).await.ok();
    alice.send(alice.echo("{}")).await.ok();
    let failed = stranger.intent(&alice, json!({ "card": "confidential" }));
    stranger.queue(&failed).await.expect(202);
    let result = json!({
        "v": "1", "nonce": failed.nonce, "timestamp": alice.clock.now(),
        "success": false, "errorCode": "NO_SEATS",
    });
    alice.post(&failed.path("/result"), result).await.ok();

    let mut browser = Browser::signed_in(&alice, "/console/orgs/acme/rules").await;
    browser.choose("Effect", "deny").await;
    browser.fill("From", stranger.id().as_str()).await;
    browser.click("Add the rule").await;
    browser.sees("The rule is in force").await;
    let refused = stranger.intent(&alice, "{}");
    stranger.queue(&refused).await.refused(403, "FORBIDDEN");
    let refusals = async || alice.get("/orgs/acme/intents?refused=true").await.ok();
    eventually("the refusal is listed", async || refusals().await["intents"] != json!([])).await;
    let rule = refusals().await["intents"][0]["refusedBy"].as_str().unwrap().replace('`', "");

    browser.click("Calls").await;
    browser.sees("NO_SEATS").await;
    browser.sees(&rule).await;
    browser.misses("confidential").await;
    let all = json!(["Refused", "Failed at the recipient", "Answered"]);
    assert_eq!(browser.evaluate(CALLS).await, all);
    browser.click("Refused").await;
    browser.misses("NO_SEATS").await;
    assert_eq!(browser.evaluate("location.search").await, "?refused=true");

    browser.open("/console/calls?from=nobody").await;
    browser.sign_in("Operator token", OPERATOR_TOKEN).await;
    browser.sees("a Beam ID looks like").await;
    browser.fill("From", stranger.id().as_str()).await;
    browser.fill("Error code", "NO_SEATS").await;
    browser.fill("Since", "2020-01-05T09:00:30").await;
    browser.click("Filter").await;
    browser.sees("Failed at the recipient").await;
    browser.reload().await;
    assert_eq!(browser.value("Since").await, "2020-01-05T09:00:30");
    assert_eq!(browser.evaluate(CALLS).await, json!(["Failed at the recipient"]));
    browser.fill("Nonce", &refused.nonce).await;
    browser.click("Filter").await;
    browser.sees_heading("No call matches").await;
    browser.finish().await;
}
