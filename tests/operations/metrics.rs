//! `/metrics`, and the alerts and the dashboard that read it. Metrics belong to a process, so
//! these tests run the binary.

use std::collections::BTreeSet;

use serde_json::json;

use super::daemon::Port;
use crate::support::{Caller, Database, Directory, Nats, OPERATOR_TOKEN, Process, eventually};

const ALERTS: &str = include_str!("../../deploy/prometheus/alerts.yml");
const DASHBOARD: &str = include_str!("../../deploy/grafana/dashboard.json");
const MANUAL: &str = include_str!("../../docs/operating.md");

async fn scrape(node: &Caller) -> String {
    let reply = node.operator().get("/metrics").await;
    assert_eq!(reply.status, 200, "{}", reply.text);
    reply.text
}

fn metrics_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("beam_")).collect()
}

/// Two new agents do one of everything that is counted.
async fn make_traffic(node: &Caller, org: &str) {
    let [alice, bob] = ["alice", "bob"].map(|name| format!("{name}@{org}.beam.directory"));
    let [alice, bob] = node.agents([&alice, &bob]).await;
    alice.send(alice.intent(&bob, json!({}))).await.refused(503, "OFFLINE");
    let mail = alice.intent(&bob, json!({}));
    alice.queue(&mail).await.expect(202);

    alice.post("/files", "text").await.expect(201);

    let mut socket = bob.connect().await;
    socket.next_of("intent").await;
    bob.post(&mail.path("/progress"), json!({ "run": "a", "seq": 1 })).await.ok();
    bob.post(&mail.path("/progress"), json!({ "run": "b", "seq": 1 })).await.expect(409);
    bob.post(&mail.path("/result"), bob.failure(&mail.nonce)).await.ok();
    alice.get(&mail.path("?wait=40")).await.ok();
    let reply = alice.send(alice.intent(&bob, json!({})));
    socket.answer_next(&bob, json!({})).await;
    reply.await.ok();

    let nowhere = Port::reserve();
    let webhook = json!({ "url": format!("http://{}/{org}", nowhere.address) });
    alice.put(&alice.path("/webhook"), webhook).await.ok();
    bob.send(bob.intent(&alice, json!({}))).await.refused(502, "DELIVERY_FAILED");

    let proof = alice.path("/verify/domain");
    alice.post(&proof, json!({ "domain": format!("{org}.example.com") })).await.ok();
    alice.get(&proof).await.ok();
}

async fn serve(database: &Database, flags: &[&str]) -> Process {
    let own = ["--database-url", database.url.as_str(), "--webhook-allow=127.0.0.1"];
    Process::serve(&[&own, flags].concat()).await
}

#[tokio::test]
async fn only_the_operator_reads_them() {
    let mut directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.get("/metrics").await.refused(401, "UNAUTHORIZED");
    alice.get("/metrics").await.refused(401, "UNAUTHORIZED");
    assert!(scrape(&directory).await.contains("beam_database_up"));

    directory.restart_with(&["--admin-token="]).await;
    for token in ["", OPERATOR_TOKEN] {
        let caller = Caller::new(directory.address, directory.clock.clone()).with_key(token);
        assert!(matches!(caller.get("/metrics").await.status, 401 | 403));
    }
}

#[tokio::test]
async fn they_count_what_happened_and_name_no_agent() {
    let database = Database::create().await;
    let node = serve(&database, &[]).await;
    for org in ["north", "south"] {
        make_traffic(&node, org).await;
    }

    let metrics = scrape(&node).await;

    for line in [
        r#"beam_intents_total{outcome="ANSWERED"} 2"#,
        r#"beam_intents_total{outcome="OFFLINE"} 2"#,
        r#"beam_intents_total{outcome="QUEUED"} 2"#,
        r#"beam_dns_checks_total{outcome="no_record"} 2"#,
        r#"beam_progress_reports_total{outcome="ACCEPTED"} 2"#,
        r#"beam_progress_reports_total{outcome="LEASE_LOST"} 2"#,
        "beam_failed_results_total 2",
        "beam_file_limit_bytes 21474836480",
        "beam_intent_seconds_count 2",
        "beam_internal_errors_total 0",
    ] {
        assert!(metrics.lines().any(|found| found == line), "no {line} in {metrics}");
    }
    // Prometheus sets the last two itself, and would rename ours.
    for word in ["alice", "bob", "north", "south", "127.0.0.1", "job=", "instance="] {
        assert!(!metrics.contains(word), "{word} is in {metrics}");
    }
}

#[tokio::test]
async fn the_alerts_the_dashboard_and_the_manual_name_the_metrics_that_exist() {
    serde_json::from_str::<serde_json::Value>(DASHBOARD).unwrap();
    let (database, nats) = (Database::create().await, Nats::start().await);
    let nowhere = Port::reserve();
    let embeddings = format!("--embeddings-url=http://{}", nowhere.address);
    let node = serve(&database, &[&nats.flag(), &embeddings, "--embeddings-model=any"]).await;
    let has_joined = async || scrape(&node).await.contains("beam_nats_up 1");
    eventually("the node has reached NATS", has_joined).await;
    make_traffic(&node, "north").await;
    let in_the_background = [
        "beam_sockets_closed_total",
        "beam_mail_waiting",
        "beam_file_bytes",
        "beam_embedding_failures_total",
    ];
    eventually("the background work is counted", async || {
        let metrics = scrape(&node).await;
        in_the_background.iter().all(|name| metrics.contains(name))
    })
    .await;

    // Only a node with a private Postgres sees its disk.
    let folder = tempfile::tempdir().unwrap();
    let standalone = Process::serve(&["--data-dir", folder.path().to_str().unwrap()]).await;
    let metrics = scrape(&node).await + &scrape(&standalone).await;
    let exported = metrics_in(&metrics);
    for text in [ALERTS, DASHBOARD, MANUAL] {
        let missing: Vec<_> = metrics_in(text).difference(&exported).copied().collect();
        assert!(missing.is_empty(), "{missing:?} are not in {metrics}");
    }
    let documented = metrics_in(MANUAL);
    for declaration in metrics.lines().filter(|line| line.starts_with("# TYPE")) {
        assert!(metrics_in(declaration).is_subset(&documented), "undocumented: {declaration}");
    }
}
