//! Directories that deal with each other, each on a database of its own.

mod addresses;
mod calls;
// Elsewhere a directory takes its root certificates only from the system.
#[cfg(target_os = "linux")]
mod clients;
mod keys;
mod liar;
mod mail;
mod nodes;
mod peers;
mod rules;
mod signatures;
mod tasks;

use std::time::Duration;

use serde_json::Value;

use crate::support::{Agent, Company, Intent, eventually};

const SECOND: Duration = Duration::from_secs(1);
const ALICE: &str = "alice@quay.example";
const BOB: &str = "bob@harbor.example";
const ALICES_STAND_IN: &str = "alice@via--quay_example.beam.directory";
const BOBS_STAND_IN: &str = "bob@via--harbor_example.beam.directory";

/// Alice at quay and Bob at harbor, who may write to each other.
async fn start(flags: &[&str]) -> ([Company; 2], [Agent; 2]) {
    let [quay, harbor] = Company::partners(flags).await;
    let agents = [quay.member("alice").await, harbor.member("bob").await];
    ([quay, harbor], agents)
}

async fn mail(sender: &Agent, to: &str) -> Intent {
    let intent = sender.intent_to(to, r#"{"n":1.0}"#);
    sender.queue(&intent).await.expect(202);
    intent
}

async fn ended(sender: &Agent, intent: &Intent) -> Value {
    let status = sender.get(&intent.path("?wait=55")).await.ok();
    assert!(!matches!(status["status"].as_str(), Some("queued" | "delivered")), "{status}");
    status
}

/// Waits until the recipient's directory has the intent.
async fn arrived(recipient: &Agent, intent: &Intent) {
    eventually("it has crossed", async || recipient.get(&intent.path("")).await.status == 200)
        .await;
}

/// The code with which a live intent to an agent that is not connected ends: `OFFLINE` if admitted.
async fn outcome(sender: &Agent, to: &str) -> Value {
    sender.send(sender.intent_to(to, "{}")).await.json()["errorCode"].take()
}
