//! What the directory keeps, for whom, and for how long.

use std::fs;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{KILN, copy_kiln_to, edit_manifest, kiln};
use crate::{
    cli::terminal::{Terminal, assert_has},
    support::{Agent, Caller, Directory, Nats, Reply, eventually},
};

const STORED_BYTES: &str = "SELECT coalesce(sum(bytes), 0)::int8 FROM stored_bytes";

fn publication(old: &str, new: &str) -> Value {
    let docs = json!({ "README.md": kiln("README.md"), "docs/firing.md": kiln("docs/firing.md") });
    json!({ "manifest": kiln("beacon.yaml").replacen(old, new, 1), "docs": docs })
}

async fn publish(agent: &Agent, publication: Value) -> Reply {
    agent.put(&agent.path("/knowledge"), publication).await
}

fn overview_request(node: &Caller, agent: &Agent) -> RequestBuilder {
    let params = json!({ "name": "beacon_project_overview" });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let request = node.request(Method::POST, &agent.path("/knowledge/mcp"));
    request.header("accept", "application/json, text/event-stream").json(&call)
}

async fn overview(node: &Caller, agent: &Agent) -> Reply {
    Caller::dispatch(overview_request(node, agent)).await
}

#[track_caller]
fn assert_refused(reply: &Reply, status: u16, code: &str) {
    let body = reply.expect(status);
    assert_eq!(body["error"]["data"]["errorCode"], code);
    assert_eq!(body.get("id"), Some(&Value::Null), "the official client would hide {body}");
}

#[tokio::test]
async fn every_node_answers_from_the_latest_publication() {
    let nats = Nats::start().await;
    let directory = Directory::with_flags(&[&nats.flag()]).await;
    let other = directory.second_node(&[]).await.unwrap();
    let alice = directory.agent("alice").await;
    assert_refused(&overview(&other, &alice).await, 404, "NOT_FOUND");

    for purpose in ["Fires cups", "Fires bowls"] {
        let summary = publish(&alice, publication("Fires pots", purpose)).await.ok();
        assert_eq!(other.get(&alice.path("/knowledge")).await.ok(), summary);
        assert_has(&overview(&directory, &alice).await.text, purpose);
        let has_it = async || overview(&other, &alice).await.text.contains(purpose);
        eventually("the other node has it", has_it).await;
    }

    alice.delete(&alice.path("/knowledge")).await.expect(204);
    assert_refused(&overview(&directory, &alice).await, 404, "NOT_FOUND");
    eventually("the other node drops it", async || overview(&other, &alice).await.status == 404)
        .await;
}

#[tokio::test]
async fn the_directory_checks_for_itself_and_reads_no_file() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    publish(&alice, publication("", "")).await.ok();

    let on_disk = format!("path: {KILN}/README.md");
    for (old, new, cause) in [
        ("name: Kiln", "name: [Kiln]", "line 3: project.name"),
        ("test: make", "other: make", "test_command_missing"),
        ("path: README.md", "path: Cargo.toml", "canonical_doc_missing_file"),
        ("path: README.md", &on_disk, "unsafe_canonical_path"),
        ("Fires", "Fi\0res", "line 9 is not text"),
    ] {
        let refusal = publish(&alice, publication(old, new)).await.refused(400, "INVALID_REQUEST");
        assert_has(&refusal, cause);
    }
    assert_has(&overview(&directory, &alice).await.text, "Fires pots");

    let mut excused = publication("test: make", "other: make");
    excused["acknowledge"] = json!(["test_command_missing=It is only prose."]);
    excused["docs"]["unlisted.md"] = "Dropped.".into();
    assert_eq!(publish(&alice, excused).await.ok()["documents"], 2);
    let odd_name = publication("name: Kiln", r#"name: "Kiln\0two""#);
    assert_eq!(publish(&alice, odd_name).await.ok()["project"], "Kiln two");
}

#[tokio::test]
async fn only_a_full_key_of_an_agent_in_good_standing_publishes() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    publish(&alice, publication("", "")).await.ok();
    let runner = alice.with_new_key(json!({ "scope": "run" })).await;
    publish(&runner, publication("", "")).await.refused(403, "FORBIDDEN");
    runner.delete(&alice.path("/knowledge")).await.refused(403, "FORBIDDEN");

    let foreign_page = overview_request(&directory, &alice).header("origin", "https://example.com");
    assert_eq!(Caller::dispatch(foreign_page).await.status, 403);

    let (operator, admin_path) = (directory.operator(), format!("/admin/agents/{}", alice.id()));
    operator.post(&format!("{admin_path}/suspend"), "").await.expect(204);
    assert_refused(&overview(&directory, &alice).await, 403, "FORBIDDEN");
    directory.get(&alice.path("/knowledge")).await.refused(403, "FORBIDDEN");
    publish(&alice, publication("", "")).await.refused(403, "FORBIDDEN");
    operator.post(&format!("{admin_path}/restore"), "").await.expect(204);
    overview(&directory, &alice).await.ok();
}

#[tokio::test]
async fn it_counts_as_stored_until_it_goes_with_its_agent() {
    let directory = Directory::with_flags(&["--max-stored-bytes", "3000"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    publish(&alice, publication("", "")).await.ok();
    let summary = publish(&alice, publication("Fires", &"Fires ".repeat(300))).await.ok();
    assert_eq!(directory.database.number(STORED_BYTES).await, summary["bytes"]);
    publish(&bob, publication("", "")).await.refused(429, "STORAGE_FULL");

    overview(&directory, &alice).await.ok();
    alice.delete(&alice.path("")).await.expect(204);
    assert_refused(&overview(&directory, &alice).await, 404, "NOT_FOUND");
    assert_eq!(directory.database.number("SELECT count(*) FROM knowledge").await, 0);
    assert_eq!(directory.database.number(STORED_BYTES).await, 0);
}

#[tokio::test]
async fn a_publication_may_be_larger_than_other_bodies_up_to_its_own_limit() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let with_readme = |text: String| {
        let mut publication = publication("", "");
        publication["docs"]["README.md"] = text.into();
        publication
    };
    publish(&alice, with_readme("Clay. ".repeat(60_000))).await.ok();
    for (text, cause) in [
        ("x".repeat(4 << 20), "4194304 bytes"),
        ("x".repeat(3 << 20), "limit_document_bytes"),
        ("# a\n".repeat(10_001), "limit_chunks"),
    ] {
        assert_has(&publish(&alice, with_readme(text)).await.refused(413, "TOO_LARGE"), cause);
    }
}

#[tokio::test]
async fn the_command_sends_nothing_that_has_an_unexcused_warning() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let terminal = Terminal::of(&alice);
    copy_kiln_to(&terminal.path(""));
    edit_manifest(&terminal.path(""), "guardrails:", "other:");
    terminal.fail(&["knowledge", "publish"]).await;
    directory.get(&alice.path("/knowledge")).await.refused(404, "NOT_FOUND");

    let excused = ["knowledge", "publish", "--acknowledge", "guardrails_missing=It is only prose."];
    assert_has(&terminal.run(&excused).await, "Published Kiln with 2 doc(s).");

    for doc in ["README.md", "docs/firing.md"] {
        fs::write(terminal.path(doc), "x".repeat(2 << 20)).unwrap();
    }
    let too_large = terminal.command(&excused).output().await.unwrap();
    assert_eq!(too_large.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&too_large.stderr), "a directory takes 4194304");
}

#[tokio::test]
async fn the_command_sends_no_secret_until_its_owner_says_that_it_is_none() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let terminal = Terminal::of(&alice);
    copy_kiln_to(&terminal.path(""));
    fs::write(terminal.path("docs/firing.md"), format!("Use\n{}", alice.api_key())).unwrap();

    let refused = terminal.command(&["knowledge", "publish"]).output().await.unwrap();

    let said = String::from_utf8([refused.stdout, refused.stderr].concat()).unwrap();
    assert_eq!(refused.status.code(), Some(1));
    assert_has(&said, "warning: line 2 of docs/firing.md seems to have an API key");
    assert!(!said.contains(alice.api_key()));
    directory.get(&alice.path("/knowledge")).await.refused(404, "NOT_FOUND");
    let excused = ["knowledge", "publish", "--acknowledge", "secret_suspected=It is revoked."];
    assert_has(&terminal.run(&excused).await, "Published Kiln");
}

#[tokio::test]
async fn the_command_prints_a_refusal_in_its_envelope() {
    let directory = Directory::with_flags(&["--max-stored-bytes", "1000"]).await;
    let alice = directory.agent("alice").await;
    publish(&alice, publication("", "")).await.ok();
    let terminal = Terminal::of(&alice);
    copy_kiln_to(&terminal.path(""));
    let refused = terminal.command(&["knowledge", "publish", "--json"]).output().await.unwrap();
    let envelope: Value = serde_json::from_slice(&refused.stdout).unwrap();
    assert_eq!((refused.status.code(), &envelope["ok"]), (Some(1), &json!(false)));
    assert_eq!(envelope["diagnostics"][0]["code"], "publish_failed");
    assert_has(envelope["diagnostics"][0]["message"].as_str().unwrap(), "STORAGE_FULL");
}

#[tokio::test]
async fn an_index_outlasts_other_changes_to_the_account_and_any_number_of_calls() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    publish(&alice, publication("", "")).await.ok();
    overview(&directory, &alice).await.ok();

    let spoil = "UPDATE knowledge SET manifest = '' RETURNING agent_id";
    directory.database.number(spoil).await;
    alice.with_new_key(json!({ "scope": "run" })).await;
    for _ in 0..40 {
        assert_has(&overview(&directory, &alice).await.text, "Fires pots");
    }
}
