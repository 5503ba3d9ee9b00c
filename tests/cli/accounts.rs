//! `key`, `acl`, `delegation`, `org`, `report` and `admin`.

use serde_json::Value;

use super::{
    Terminal,
    terminal::{IDENTITY_FILE, assert_has},
};
use crate::support::{Directory, OPERATOR_TOKEN};

async fn admin(terminal: &Terminal, arguments: &[&str]) -> String {
    terminal.run(&[&["admin", "--admin-token", OPERATOR_TOKEN], arguments].concat()).await
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[tokio::test]
async fn a_printed_key_works_without_the_identity_until_it_is_revoked() {
    let directory = Directory::start().await;
    let (owner, elsewhere) =
        (Terminal::of(&directory.agent("bob").await), Terminal::at(&directory));
    let key = owner.json(&["key"]).await;
    assert_eq!(key["scope"], "run");
    assert_eq!(owner.json(&["key", "--full"]).await["scope"], "full");
    assert_has(&owner.run(&["key", "list"]).await, text(&key["id"]));

    let by_flag = ["inbox", "--api-key", text(&key["apiKey"])];
    assert_has(&elsewhere.run(&by_flag).await, "empty");
    assert_has(&elsewhere.run(&["inbox", "--url", text(&key["url"])]).await, "empty");
    owner.run(&["key", "revoke", text(&key["id"])]).await;
    assert_has(&elsewhere.fail(&by_flag).await, "UNAUTHORIZED");
}

#[tokio::test]
async fn one_agents_key_never_stands_in_for_another() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let terminal = Terminal::of(&alice).with_key_of(&bob);
    for arguments in [&["register"][..], &["acl", "deny", "*", "--identity", IDENTITY_FILE]] {
        assert_has(&terminal.fail(arguments).await, "the API key belongs to bob@");
    }
}

#[tokio::test]
async fn rules_and_delegations_decide_who_gets_through() {
    let directory = Directory::start().await;
    let agents = directory.agents(["boss", "deputy", "bank"]).await;
    let [boss, deputy, bank] = agents.each_ref().map(Terminal::of);
    let [boss_id, deputy_id, bank_id] = agents.each_ref().map(|agent| agent.id().as_str());
    let for_boss = ["send", bank_id, "pay", "--queue", "--on-behalf-of", boss_id];

    bank.run(&["acl", "allow", boss_id, "--intent", "pay", "--min-trust", "0.1"]).await;
    assert_has(&deputy.fail(&["send", bank_id, "pay", "--queue"]).await, "FORBIDDEN");
    let delegation = boss.json(&["delegation", "grant", deputy_id, "pay"]).await;
    assert_has(&boss.run(&["delegation", "list"]).await, deputy_id);
    deputy.run(&for_boss).await;

    let rule = bank.json(&["acl", "deny", "*"]).await;
    assert_has(&bank.run(&["acl", "list"]).await, "deny");
    assert_has(&deputy.fail(&for_boss).await, "FORBIDDEN");
    bank.run(&["acl", "remove", text(&rule["id"])]).await;
    deputy.run(&for_boss).await;

    boss.run(&["delegation", "end", text(&delegation["id"])]).await;
    assert_has(&deputy.fail(&for_boss).await, "FORBIDDEN");
}

#[tokio::test]
async fn an_org_is_claimed_and_joined_by_invitation() {
    let directory = Directory::start().await;
    let [founder, clerk] = [(); 2].map(|()| Terminal::at(&directory));
    founder.run(&["identity", "new", "founder@acme.beam.directory"]).await;
    clerk.run(&["identity", "new", "clerk@acme.beam.directory"]).await;
    founder.run(&["register"]).await;

    assert_has(&founder.fail(&["org", "invite"]).await, "`beam-directory org claim`");
    assert_has(&founder.run(&["org", "claim"]).await, "waits for the operator");
    assert_has(&admin(&founder, &["claims"]).await, "founder@acme");
    admin(&founder, &["assign-org", "acme", "founder@acme.beam.directory"]).await;
    assert_has(&clerk.fail(&["register"]).await, "a valid one with --invitation (ORG_CLAIMED)");

    let invitation = founder.json(&["org", "invite", "--uses", "2"]).await;
    clerk.run(&["register", "--invitation", text(&invitation["token"])]).await;
    assert_eq!(founder.json(&["org", "invitations"]).await["items"][0]["usesLeft"], 1);
    founder.run(&["org", "revoke-invitation", &invitation["id"].to_string()]).await;
    assert_has(&admin(&founder, &["invitations"]).await, "No invitations");

    for (change, members) in [("remove", 1), ("add", 2)] {
        founder.run(&["org", change, "clerk@acme.beam.directory"]).await;
        assert_eq!(clerk.json(&["org", "show"]).await["members"], members);
    }
    admin(&founder, &["release-org", "acme"]).await;
    assert_has(&clerk.run(&["org", "show", "acme"]).await, "open to all");
}

#[tokio::test]
async fn the_operator_suspends_restores_and_replaces_a_lost_key() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (terminal, id) = (Terminal::of(&alice), bob.id().as_str());
    assert_has(&terminal.fail(&["admin", "reports"]).await, "BEAM_ADMIN_TOKEN");

    let _socket = alice.connect().await;
    assert_has(&admin(&terminal, &["connections"]).await, alice.id().as_str());

    let report = terminal.json(&["report", id, "sends spam"]).await;
    assert_has(&admin(&terminal, &["reports"]).await, "sends spam");
    admin(&terminal, &["suspend", id, "--reason", "as reported"]).await;
    admin(&terminal, &["close-report", text(&report["id"])]).await;
    assert_has(&terminal.run(&["lookup", id]).await, "suspended");
    assert_has(&admin(&terminal, &["audit", id]).await, "as reported");
    admin(&terminal, &["restore", id]).await;

    let afresh = Terminal::at(&directory);
    let identity = afresh.json(&["identity", "new", id]).await;
    admin(&terminal, &["replace-key", id, text(&identity["publicKey"]), "--compromised"]).await;
    assert_eq!(directory.get("/keys/revoked").await.ok()["keys"][0]["beamId"], id);
    assert_eq!(afresh.run(&["send", "echo@beam.directory", "ping"]).await, "{}\n");
}
