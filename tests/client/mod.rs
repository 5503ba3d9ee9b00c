//! The Rust SDK against the real server.

mod accounts;
mod addresses;
mod calls;
mod directory;
mod files;
mod intents;
mod lying;
mod mailbox;
mod outages;
pub mod sealed;
mod sockets;
mod starting;
mod tasks;
pub mod worker;

use std::fmt::Debug;

use beam_client::{Account, Call, Client, Handlers, Intent, LocalAgent, Progress};
use serde_json::json;

use crate::support::{Agent, Caller, patiently};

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

/// `agent` as a program runs it.
pub async fn local(agent: &Agent) -> LocalAgent {
    LocalAgent::from_client(client(agent)).await.unwrap()
}

/// The next report of a task that must not end yet.
async fn next(call: &mut Call) -> Progress {
    patiently("a report comes", call.next()).await.unwrap().expect("the task has ended")
}

/// The text of all further reports, as a follower puts it together.
async fn text_to_the_end(call: &mut Call) -> String {
    let mut text = String::new();
    while let Some(progress) = patiently("the task goes on", call.next()).await.unwrap() {
        assert!(!progress.restarted);
        text += &progress.text;
    }
    text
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
