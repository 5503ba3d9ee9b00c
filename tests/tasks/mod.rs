//! Long work: deadlines, progress, leases, following, cancelling and files.

mod canceling;
mod deadlines;
mod files;
mod following;
mod leases;
mod nodes;
mod progress;
mod reachable;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Agent, Directory, Intent, Reply};

const SECOND: Duration = Duration::from_secs(1);

/// Alice, Bob, and mail from her to him, on a node that no longer waits for workers to return.
async fn start(flags: &[&str]) -> (Directory, [Agent; 2], Intent) {
    let directory = Directory::with_flags(flags).await;
    directory.clock.advance(15 * SECOND);
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let task = mail(&alice, &bob).await;
    (directory, [alice, bob], task)
}

async fn mail(from: &Agent, to: &Agent) -> Intent {
    from.mail(to, "{}").await
}

/// A report of the run `a`, unless `fields` name another.
fn report_of(seq: u64, mut fields: Value) -> Value {
    fields["seq"] = seq.into();
    fields.as_object_mut().unwrap().entry("run").or_insert("a".into());
    fields
}

async fn report(worker: &Agent, task: &Intent, seq: u64, fields: Value) -> Reply {
    worker.post(&task.path("/progress"), report_of(seq, fields)).await
}

async fn write(worker: &Agent, task: &Intent, seq: u64, text: &str) -> Value {
    report(worker, task, seq, json!({ "text": text })).await.ok()
}

/// A report as a socket sends it.
fn progress_message(task: &Intent, seq: u64, fields: Value) -> Value {
    let mut message = report_of(seq, fields);
    (message["type"], message["nonce"]) = ("progress".into(), task.nonce.as_str().into());
    message
}

async fn answer(worker: &Agent, task: &Intent) {
    worker.post(&task.path("/result"), worker.result(&task.nonce, "{}")).await.ok();
}

/// The nonces that a poll gets at once.
async fn fetched(worker: &Agent) -> Vec<Value> {
    let inbox = worker.get(&worker.path("/inbox")).await.ok();
    inbox["intents"].as_array().unwrap().iter().map(|it| it["frame"]["nonce"].clone()).collect()
}
