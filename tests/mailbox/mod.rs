//! Queued delivery: at least once, by socket, poll or webhook.

mod detours;
mod direct;
mod inbox;
mod listing;
mod queueing;
pub mod receiver;
mod redelivery;
mod timelines;
mod webhook_guard;
mod webhooks;

use serde_json::Value;

use crate::support::{Agent, Intent, eventually};

/// Queues an empty intent.
async fn mail(from: &Agent, to: &Agent) -> Intent {
    from.mail(to, "{}").await
}

/// Waits until the intent has this status, and returns its state.
async fn reaches(status: &str, intent: &Intent, asker: &Agent) -> Value {
    let state = async || asker.get(&intent.path("")).await.ok();
    eventually(&format!("the intent is {status}"), async || state().await["status"] == status)
        .await;
    state().await
}
