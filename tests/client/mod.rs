//! The Rust SDK against the real server.

mod accounts;
mod directory;
mod intents;
mod mailbox;
mod sockets;

use std::fmt::Debug;

use beam_client::{Account, Client, Handlers, Intent};
use serde_json::json;

use crate::support::{Agent, Caller};

/// The SDK's handle on the node that `caller` calls.
fn sdk(caller: &Caller) -> beam_client::Directory {
    beam_client::Directory::new(&caller.address.to_string()).unwrap()
}

/// `agent` with its private key only.
pub fn client(agent: &Agent) -> Client {
    Client::new(&sdk(agent), agent.identity.clone())
}

/// `agent` with its API key only.
pub fn account(agent: &Agent) -> Account {
    Account::new(&sdk(agent), agent.api_key().parse().unwrap())
}

/// Answers anything with who is answering and who asked.
fn answering_as(name: &'static str) -> Handlers {
    Handlers::new().otherwise(move |intent: Intent| async move {
        Ok(json!({ "by": name, "for": intent.sender() }))
    })
}

#[track_caller]
fn code(outcome: beam_client::Result<impl Debug>) -> String {
    let error = outcome.unwrap_err();
    error.code().unwrap_or_else(|| panic!("{error:?} has no code")).to_owned()
}
