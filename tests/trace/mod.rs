//! Finding out what became of a call: the lists, the refusals in them, and `traceparent`.

mod filters;
mod readers;
mod refusals;
mod traceparent;

use serde_json::{Value, json};

use crate::support::{Agent, Caller, Intent, each, eventually};

async fn mail(from: &Agent, to: &Agent) -> Intent {
    from.mail(to, r#"{"secret":"pineapple"}"#).await
}

async fn fail(recipient: &Agent, intent: &Intent, code: Value) {
    let failure = json!({
        "v": "1", "success": false, "nonce": intent.nonce, "timestamp": recipient.clock.now(),
        "error": "no pineapple", "errorCode": code,
    });
    recipient.post(&intent.path("/result"), failure).await.ok();
}

/// Waits until the list has `count` entries, since refusals are written in the background.
async fn listed(reader: &Caller, path: &str, count: usize) -> Value {
    let entries = async || reader.get(path).await.ok()["intents"].take();
    let is_whole = async || entries().await.as_array().unwrap().len() >= count;
    eventually(&format!("{path} has {count} entries"), is_whole).await;
    let entries = entries().await;
    assert_eq!(entries.as_array().unwrap().len(), count, "{entries:#}");
    entries
}

/// Asserts that the list has these calls, in this order.
async fn assert_lists(reader: &Caller, path: &str, calls: &[&Intent]) -> Value {
    let entries = listed(reader, path, calls.len()).await;
    let nonces: Vec<_> = calls.iter().map(|call| &call.nonce).collect();
    assert_eq!(each(&entries, "nonce"), json!(nonces), "in {path}");
    entries
}
