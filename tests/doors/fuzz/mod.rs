//! Schemathesis makes requests from the OpenAPI document, and holds the replies to it.
//!
//! `schemathesis.toml` sets a short, seeded run. For a wider one, give options of its `run`:
//! `FUZZ_OPTIONS="--seed 7 --max-examples 100" scripts/test fuzz`.

use std::env;

use super::python::python;
use crate::support::{Directory, OPERATOR_TOKEN};

#[tokio::test]
async fn generated_requests_get_the_documented_replies() {
    let flags = ["--rate-limits=off", "--webhook-allow=127.0.0.1", "--intent-timeout=1s"];
    let directory = Directory::with_flags(&flags).await;
    let [agent, spare] = directory.agents(["fuzz", "spare@beam.directory"]).await;
    let keys = agent.get(&agent.path("/api-keys")).await.ok();
    // It leaves files in its working folder.
    let (sources, scratch) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doors/fuzz"), tempfile::tempdir().unwrap());

    let run = python()
        .args(["-m", "schemathesis.cli", "--config-file", &format!("{sources}/schemathesis.toml")])
        .args(["run", &directory.url("/openapi.json")])
        .args(env::var("FUZZ_OPTIONS").unwrap_or_default().split_whitespace())
        .current_dir(&scratch)
        .env("SCHEMATHESIS_HOOKS", format!("{sources}/hooks.py"))
        .env("FUZZ_AGENT", agent.id().as_str())
        .env("FUZZ_KEY", agent.api_key())
        .env("FUZZ_KEY_ID", keys["apiKeys"][0]["id"].as_str().unwrap())
        .env("FUZZ_SPARE", spare.id().as_str())
        .env("FUZZ_OPERATOR", OPERATOR_TOKEN)
        .env("FUZZ_WEBHOOK", directory.url("/nowhere"))
        .output()
        .await
        .unwrap();

    let report = [run.stdout, run.stderr].concat();
    println!("{}", String::from_utf8_lossy(&report));
    assert!(run.status.success(), "schemathesis has found something: see its report");
    // A run that lost its key on the way would have passed on 401s alone.
    agent.get(&agent.path("/api-keys")).await.ok();
}
