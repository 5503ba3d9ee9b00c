//! An org's policy and its calls, at the terminal.

use serde_json::json;

use super::terminal::{Terminal, assert_has};
use crate::{
    accounts::{found_acme, member},
    support::{Directory, OPERATOR_TOKEN, each, eventually},
};

#[tokio::test]
async fn an_owner_closes_its_org_and_traces_a_refusal_to_its_rule() {
    let directory = Directory::start().await;
    let (owner, eve) = (found_acme(&directory).await, directory.agent("eve@beam.directory").await);
    let (clerk, terminal) = (member(&owner, "clerk").await, Terminal::of(&owner));
    let added = terminal.run(&["org", "rules", "allow", "*@bank.beam.directory"]).await;
    assert_has(&added, "Warning: nobody has claimed the org bank");
    let (refused, echoed) = (eve.intent(&clerk, "{}"), clerk.echo("{}"));
    clerk.send(&echoed).await.ok();
    eve.queue(&refused).await.refused(403, "FORBIDDEN");

    let shown = async || terminal.run(&["trace", "--org", &refused.nonce]).await;
    eventually("the refusal is listed", async || shown().await.contains("refused: FORBIDDEN"))
        .await;
    assert_has(&shown().await, "no rule of the org acme admits eve@beam.directory");
    let nonces = async |terminal: &Terminal, flags: &[&str]| {
        each(&terminal.json(&[&["trace"], flags].concat()).await["items"], "nonce")
    };
    assert_eq!(
        nonces(&terminal, &["--org=acme", "--failed", "--since", "1h"]).await,
        json!([refused.nonce])
    );
    assert_eq!(nonces(&terminal, &[]).await, json!([]));
    let all = nonces(&Terminal::at(&directory), &["--admin-token", OPERATOR_TOKEN]).await;
    assert_eq!(all, json!([refused.nonce, echoed.nonce]));

    terminal.run(&["org", "private"]).await;
    assert_has(&terminal.run(&["search", "clerk"]).await, clerk.id().as_str());
    assert_has(&terminal.run(&["org", "members"]).await, "clerk@acme.beam.directory  member");
    assert_has(&Terminal::of(&eve).run(&["search", "clerk"]).await, "No agent matches.");
    assert_has(&Terminal::of(&eve).run(&["lookup", clerk.id().as_str()]).await, "private");
}

#[tokio::test]
async fn registering_can_leave_no_key_behind_and_a_key_can_be_for_delivery_only() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    terminal.run(&["identity", "new", "me@beam.directory"]).await;
    let register = async |description| {
        terminal.json(&["register", "--no-key", "--description", description]).await
    };
    assert_eq!(register("First").await["apiKey"], json!(null));
    assert_eq!(register("").await["description"], json!(null));
    terminal.run(&["delete", "me@beam.directory"]).await;
    assert_eq!(register("Back").await["description"], "Back");
    assert_eq!(terminal.json(&["key", "list"]).await, json!([]));

    let key = terminal.json(&["key", "--delivery-only"]).await["apiKey"].take();
    let why = terminal.fail(&["acl", "deny", "*", "--api-key", key.as_str().unwrap()]).await;
    assert_has(&why, "delivery only");
    assert_has(&terminal.run(&["key", "list"]).await, "delivery only");
}
