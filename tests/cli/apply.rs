//! `apply`: an org from a file.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use super::terminal::{Terminal, assert_has};
use crate::{
    accounts::{found_acme, member},
    mailbox::receiver::ALLOW_LOOPBACK,
    support::{Agent, Directory, OPERATOR_TOKEN, each},
};

const AUDITED: &str = "SELECT count(*) FROM audit_log";

/// The manual's own, with a webhook that nothing is posted to.
fn example() -> String {
    let manual = include_str!("../../docs/organisations.md");
    let (_, from_example) = manual.split_once("```yaml\n").unwrap();
    from_example
        .split_once("```")
        .unwrap()
        .0
        .replace("https://billing.example.com", "http://127.0.0.1:9")
}

async fn apply(terminal: &Terminal, file: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    fs::create_dir_all(terminal.path("org")).unwrap();
    fs::write(terminal.path("org/acme.yaml"), file).unwrap();
    terminal
        .json(&[&["apply", "org/acme.yaml", "--admin-token", OPERATOR_TOKEN], flags].concat())
        .await
}

async fn agent_in(terminal: &Terminal, directory: &Directory, name: &str) -> Agent {
    let file = terminal.path(&format!("org/identities/{name}@acme.beam.directory.identity.json"));
    let identity = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    Agent { identity, caller: directory.without_key() }
        .with_session(json!({ "scope": "full" }))
        .await
}

#[tokio::test]
async fn the_manuals_file_makes_its_org_once_however_it_was_saved() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let (terminal, file) = (Terminal::at(&directory), example());
    let plan = apply(&terminal, &file, &["--dry-run"]).await;
    assert!(!terminal.path("org/identities").exists());
    assert_eq!(directory.database.number(AUDITED).await, 0);
    assert_eq!(apply(&terminal, &file, &[]).await["changes"], plan["changes"]);

    let [admin, billing] = [
        agent_in(&terminal, &directory, "admin").await,
        agent_in(&terminal, &directory, "billing").await,
    ];
    let org = admin.get("/orgs/acme").await.ok();
    assert_eq!(json!([org["owner"], org["private"], org["members"]]), json!([admin.id(), true, 3]));
    assert_eq!(
        admin.get(&billing.path("")).await.ok()["capabilities"],
        json!(["invoice.read", "invoice.pay"])
    );
    assert_eq!(billing.get(&billing.path("/webhook")).await.ok()["url"], "http://127.0.0.1:9/beam");
    let secret = terminal.path("org/identities/billing@acme.beam.directory.webhook-secret");
    assert_eq!(fs::metadata(&secret).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(fs::read_to_string(secret).unwrap().starts_with("whsec_"));
    let eve = directory.agent("eve@beam.directory").await;
    eve.queue(eve.intent(&billing, "{}")).await.refused(403, "FORBIDDEN");
    assert_eq!(directory.database.number("SELECT count(*) FROM api_keys").await, 1);
    assert_eq!(admin.get("/orgs/acme/invitations").await.ok()["invitations"], json!([]));

    let audited = directory.database.number(AUDITED).await;
    let windows = format!("\u{feff}{}", file.replace('\n', "  \r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let indented: String = file.lines().map(|line| format!("  {line}\n")).collect();
    for saved in [file.as_bytes(), windows.as_bytes(), &utf16, indented.as_bytes()] {
        assert_eq!(apply(&terminal, saved, &["--prune"]).await["changes"], json!([]));
    }
    assert_eq!(directory.database.number(AUDITED).await, audited);
}

#[tokio::test]
async fn only_prune_deletes_and_a_deleted_agent_can_return() {
    let directory = Directory::with_flags(&[ALLOW_LOOPBACK]).await;
    let terminal = Terminal::at(&directory);
    apply(&terminal, example(), &[]).await;
    let admin = agent_in(&terminal, &directory, "admin").await;
    member(&admin, "guest").await;

    let less = "org: acme\nowner: admin\nidentities: identities\nagents:\n  billing:\n    description: Pays\n";
    let report = apply(&terminal, less, &[]).await;
    assert_eq!(each(&report["changes"], "change"), json!(["set description"]));
    assert_has(&report["notes"].to_string(), "(5 in all): --prune deletes them");
    let report = apply(&terminal, less, &["--prune"]).await;
    assert_eq!(
        each(&report["changes"], "change"),
        json!([
            "remove the rule: allow * from *@acme.beam.directory",
            "remove the rule: allow quote from * with a trust of 0.7",
            "remove the rule: allow invoice.pay from concierge@acme.beam.directory",
            "remove its webhook",
            "delete the agent",
        ])
    );
    assert_has(
        &report["notes"].to_string(),
        "guest@acme.beam.directory is not in the file, and stays",
    );
    directory.get("/agents/concierge@acme.beam.directory").await.refused(404, "NOT_FOUND");

    apply(&terminal, example() + "  guest:\n", &[]).await;
    assert_eq!(
        admin.get("/agents/search?q=concierge").await.ok()["agents"][0]["displayName"],
        "Concierge"
    );
    assert_eq!(admin.get("/orgs/acme").await.ok()["members"], 4);
    assert_eq!(apply(&terminal, example(), &["--prune"]).await["changes"], json!([]));
}

#[tokio::test]
async fn a_mistake_is_reported_with_its_line_before_anything_changes() {
    let directory = Directory::start().await;
    directory.agent("squatter").await;
    let terminal = Terminal::of(&found_acme(&directory).await);
    let audited = directory.database.number(AUDITED).await;
    let head =
        "\n# Ours\norg: acme\nowner: boss\nidentities: keys\nprivate: true\nagents:\n  new:\n";
    for (file, error) in [
        (format!("{head}  next:\n    visibility: hidden\n"), "acme.yaml, line 10: "),
        (
            format!("{head}  squatter:\n"),
            "line 9: squatter@acme.beam.directory is registered with a key that is not here",
        ),
        (head.replace("boss", "new"), "line 4: acme belongs to boss@acme.beam.directory"),
    ] {
        fs::write(terminal.path("acme.yaml"), file).unwrap();
        assert_has(&terminal.fail(&["apply", "acme.yaml"]).await, error);
    }
    assert!(!terminal.path("keys").exists());
    assert_eq!(directory.database.number(AUDITED).await, audited);

    fs::write(terminal.path("acme.yaml"), head).unwrap();
    assert_has(&terminal.run(&["apply", "acme.yaml"]).await, "Made 3 changes.");
}

#[tokio::test]
async fn without_the_operator_it_makes_no_agent_until_the_claim_is_granted() {
    let directory = Directory::start().await;
    let terminal = Terminal::at(&directory);
    let agents: String =
        (0..100).map(|number| format!("  worker{number}:\n    capabilities: work\n")).collect();
    fs::write(
        terminal.path("acme.yaml"),
        format!("org: acme\nowner: boss\nidentities: .\nagents:\n{agents}"),
    )
    .unwrap();
    assert_has(&terminal.fail(&["apply", "acme.yaml"]).await, "the claim waits for the operator");
    assert_eq!(directory.get("/stats").await.ok()["totalAgents"], 1);

    directory
        .operator()
        .put("/admin/orgs/acme", json!({ "owner": "boss@acme.beam.directory" }))
        .await
        .ok();
    assert_has(&terminal.run(&["apply", "acme.yaml"]).await, "Made 200 changes.");
    assert_eq!(directory.get("/orgs/acme").await.ok()["members"], 101);
}
