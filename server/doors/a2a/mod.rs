//! The A2A door: every agent gets an A2A 1.0 card and a JSON-RPC endpoint.
//!
//! A message is an intent, and a task is a view of that intent and its progress. The door itself
//! stores only where to push notifications.

mod attachment;
mod card;
mod endpoint;
mod error;
mod listing;
mod message;
mod part;
mod push;
mod rpc;
mod sending;
mod signing;
mod stream;
mod task;
mod updates;

use axum::{
    Router,
    routing::{get, post},
};
pub use push::PushNotifications;

use crate::{
    delivery::Broker,
    directory::{agents::Agents, auth::Auth},
    platform::{PlatformParts, http::Provides},
};

const PROTOCOL_VERSION: &str = "1.0";

pub fn routes<S>() -> Router<S>
where
    S: Provides<PlatformParts> + Provides<Agents> + Provides<Auth> + Provides<Broker>,
    S: Provides<PushNotifications>,
{
    Router::new()
        .route("/agents/{id}/.well-known/agent-card.json", get(card::serve))
        // The Python library adds the card's path to the URL that it is given, and the JavaScript
        // one puts it in place of the last segment. From the endpoint's URL, both get to a card.
        .route("/agents/{id}/a2a/.well-known/agent-card.json", get(card::serve))
        .route("/agents/{id}/a2a", post(rpc::serve))
        .route(signing::KEY_SET_PATH, get(card::serve_key_set))
}
