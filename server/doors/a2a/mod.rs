//! The A2A door: every agent gets an A2A 1.0 card and a JSON-RPC endpoint.
//!
//! It stores nothing. A message is an intent, and a task is a view of that intent in the ledger.

mod card;
mod error;
mod listing;
mod message;
mod methods;
mod rpc;
mod task;

use axum::{
    Router,
    routing::{get, post},
};

use crate::{
    delivery::Broker,
    directory::{agents::Agents, auth::Auth},
    platform::{PlatformParts, http::Provides},
};

const PROTOCOL_VERSION: &str = "1.0";

pub fn routes<S>() -> Router<S>
where
    S: Provides<PlatformParts> + Provides<Agents> + Provides<Auth> + Provides<Broker>,
{
    Router::new()
        .route("/agents/{id}/.well-known/agent-card.json", get(card::serve))
        .route("/agents/{id}/a2a", post(rpc::serve))
}
