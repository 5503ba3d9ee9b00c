//! Agentic Resource Discovery, with a published client and on the wire.

use serde_json::{Value, json};

use super::python::python;
use crate::support::{Directory, Reply, each};

const CARD: &str = "application/a2a-agent-card+json";
const READER: &str = "urn:air:agent.localhost:acme.beam.directory:reader";

/// `reader` suits invoices best, then `payer`.
async fn populated(flags: &[&str]) -> Directory {
    let directory = Directory::with_flags(flags).await;
    let reader = json!({
        "description": "Extracts totals from an invoice", "capabilities": ["ocr"],
        "examples": ["one", "two", "three", "four", "five", "six"],
    });
    directory.agent_with("reader", reader).await;
    let payer = json!({ "examples": ["Pay this invoice by Friday"] });
    directory.agent_with("payer@beam.directory", payer).await;
    directory.agent_with("poet", json!({ "description": "Writes poems" })).await;
    let hidden = json!({ "description": "Invoice totals", "visibility": "unlisted" });
    directory.agent_with("hidden", hidden).await;
    directory
}

/// Every call must name our URL, since the client's default is a public host.
async fn hf_discover(arguments: &[&str]) -> Value {
    let mut client = python();
    client.args(["-c", "from discover.cli import app; app()"]).args(arguments).arg("--json");
    let output = client.output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn names(entries: &Value) -> Vec<&str> {
    let identifiers = entries.as_array().unwrap().iter().map(|it| it["identifier"].as_str());
    identifiers.map(|it| it.unwrap().rsplit(':').next().unwrap()).collect()
}

#[track_caller]
fn refusal(reply: &Reply, status: u16, code: &str) -> String {
    let body = reply.expect(status);
    assert_eq!(body["errorCode"], code, "{body}");
    body["message"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn hf_discover_finds_an_agent_and_its_card() {
    let directory = populated(&[]).await;
    let (site, api) = (directory.url(""), directory.url("/ard"));

    // No profile has these very words, so only the search API can have found it.
    let navigated = hf_discover(&["navigate", &site, "extracting"]).await;
    assert_eq!(each(&navigated["discovered"], "status"), json!(["ok", "ok"]), "{navigated}");
    assert_eq!(each(&navigated["results"], "identifier"), json!([READER]));

    let found = hf_discover(&["search", "--registry-url", &api, "totals of my invoices"]).await;
    assert_eq!(names(&found["results"]), ["reader", "payer"]);
    let card = found["results"][0]["url"].as_str().unwrap().strip_prefix(&site).unwrap();
    assert_eq!(directory.get(card).await.ok()["description"], "Extracts totals from an invoice");
}

#[tokio::test]
async fn the_manifest_has_the_search_and_the_most_trusted_agents() {
    let directory = populated(&["--public-url=https://Beam.example.com/at/"]).await;
    for number in 0..20 {
        directory.agent(&format!("a{number}")).await;
    }
    let trusted = directory.agent("zed@globex.beam.directory").await;
    directory.verify_domain(&trusted, "globex.test").await;

    let manifest = directory.get("/.well-known/ard.json").await.ok();
    assert_eq!(manifest, directory.get("/.well-known/ai-catalog.json").await.ok());
    let [api, agents @ ..] = &manifest["entries"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(api["type"], "application/ai-registry+json");
    assert_eq!(api["url"], "https://beam.example.com/at/ard");
    assert_eq!(agents.len(), 20);
    assert_eq!(agents[0]["identifier"], "urn:air:beam.example.com:globex.beam.directory:zed");
    assert_eq!(agents[0]["metadata"]["verifiedDomain"], "globex.test");
}

#[tokio::test]
async fn only_a_listed_agent_is_retrieved_by_its_identifier() {
    let directory = populated(&[]).await;
    let retrieve = |name: &str| directory.get(&format!("/ard/agents/{}", name.replace(':', "%3A")));
    let id = "reader@acme.beam.directory";
    let entry = json!({
        "identifier": READER, "displayName": "reader", "type": CARD,
        "url": directory.url(&format!("/agents/{id}/.well-known/agent-card.json")),
        "description": "Extracts totals from an invoice", "capabilities": ["ocr"],
        "representativeQueries": ["one", "two", "three", "four", "five"],
        "metadata": { "beamId": id, "org": "acme", "verifiedDomain": null, "trustScore": 0.1 },
    });
    assert_eq!(retrieve(READER).await.ok(), entry);
    retrieve("urn:air:agent.localhost:beam.directory:payer").await.ok();

    for (part, other) in [("reader", "hidden"), ("reader", "nobody"), ("localhost", "example")] {
        refusal(&retrieve(&READER.replace(part, other)).await, 404, "NOT_FOUND");
    }
    refusal(&retrieve(id).await, 400, "INVALID_ARGUMENT");
}

#[tokio::test]
async fn a_search_filters_and_pages() {
    let directory = populated(&[]).await;
    let text = "totals of my invoices";
    for (filter, expected) in [
        (json!({ "type": ["application/ai-skill", CARD] }), &["reader", "payer"][..]),
        (json!({ "type": "application/ai-skill" }), &[]),
        (json!({ "publisher": ["Agent.localhost"], "capabilities": " OCR" }), &["reader"]),
        (json!({ "publisher": "example.com" }), &[]),
        (json!({ "metadata.org": ["acme"] }), &["reader"]),
    ] {
        let request = json!({ "query": { "text": text, "filter": filter } });
        let found = directory.post("/ard/search", request).await.ok();
        assert_eq!(names(&found["results"]), expected, "{filter}");
    }

    let mut request = json!({ "query": { "text": text }, "pageSize": 1, "federation": "auto" });
    let first = directory.post("/ard/search", &request).await.ok();
    request["pageToken"] = first["pageToken"].clone();
    let second = directory.post("/ard/search", &request).await.ok();
    assert_eq!([names(&first["results"]), names(&second["results"])], [["reader"], ["payer"]]);
    assert_eq!(second.get("pageToken"), None);
    let ours = directory.get(&format!("/agents/search?need={text}")).await.ok();
    let relevance = ours["agents"][0]["relevance"].as_f64().unwrap();
    assert_eq!(first["results"][0]["score"], (relevance * 100.0).round() as u64);
}

#[tokio::test]
async fn a_bad_search_is_refused_with_the_field_at_fault() {
    let directory = Directory::start().await;
    let filtered = |filter| json!({ "query": { "text": "a", "filter": filter } });
    for (request, cause) in [
        (json!({}), "query"),
        (json!({ "query": { "text": " " } }), "query.text"),
        (json!({ "query": { "text": "a".repeat(2001) } }), "2000 are allowed"),
        (json!({ "query": { "text": "a" }, "pageSize": 0 }), "pageSize"),
        (json!({ "query": { "text": "a" }, "pageToken": "?" }), "pageToken"),
        (filtered(json!({ "tags": ["a"] })), "metadata.org"),
        (filtered(json!({ "type": 1 })), "a list of strings"),
        (filtered(json!({ "capabilities": ["a", "b"] })), "give one value"),
    ] {
        let reply = directory.post("/ard/search", request).await;
        let message = refusal(&reply, 400, "INVALID_ARGUMENT");
        assert!(message.contains(cause), "{message}");
    }
    refusal(&directory.post("/ard/explore", "{}").await, 501, "NOT_IMPLEMENTED");
}
