//! A peer that lies gets nowhere. It is at `liar.example`, and harbor's rules let every peer in.

mod answers;
mod cancels;
mod floods;
mod locations;
mod peer;
mod reading;
mod replays;
mod replies;
mod speaking;

use serde_json::Value;

pub use self::peer::{MockPeer, Signed};
use crate::support::{Agent, Company, Directory, each};

const MALLORY: &str = "mallory@liar.example";

/// Harbor, its agent Bob, and the liar.
pub async fn start(flags: &[&str]) -> (Company, Agent, MockPeer) {
    let harbor = Company::at(Directory::start().await, "harbor", flags).await;
    harbor.allow("*@*").await;
    let (bob, liar) = (harbor.member("bob").await, MockPeer::at(&harbor, MALLORY).await);
    (harbor, bob, liar)
}

/// `object` with these members in place of its own.
fn with(mut object: Value, members: Value) -> Value {
    object.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    object
}

/// The nonces of the mail that waits for `agent`.
async fn mailbox(agent: &Agent) -> Value {
    each(&agent.get(&agent.path("/mail")).await.ok()["mail"], "nonce")
}
