//! The directory as a Beacon node. `beacon/` has the commands and `beacon-skill`.

mod accords;
mod atlas;
mod cards;
mod heartbeats;
mod inbox;
mod keys;
mod maydays;
mod messages;
mod nodes;
mod peer;
mod peer_trust;

pub use peer::Peer;
use serde_json::Value;

use crate::{
    cli::terminal::succeed,
    doors::python::python,
    support::{Agent, Caller, Directory},
};

/// Posts one envelope to the general inbox, and returns its receipt.
pub async fn post(node: &Caller, envelope: &str) -> Value {
    node.post("/beacon/inbox", envelope).await.json()["results"][0].take()
}

/// Takes the frames that wait for `agent`.
pub async fn mail_of(agent: &Agent) -> Vec<Value> {
    let mut inbox = agent.get(&agent.path("/inbox?limit=100")).await.ok();
    let deliveries = inbox["intents"].as_array_mut().unwrap();
    deliveries.iter_mut().map(|delivery| delivery["frame"].take()).collect()
}

/// What `beacon-skill`'s own formulas give: see `formulas.py`.
async fn ask_beacon_skill(question: Value) -> Value {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/social/formulas.py");
    succeed(python().arg(script).arg(question.to_string())).await.parse().unwrap()
}

/// How many rows there are in all the tables that an envelope can add to.
async fn rows(directory: &Directory) -> i64 {
    let sum = "SELECT (SELECT count(*) FROM agents) + (SELECT count(*) FROM beacon_keys)
        + (SELECT count(*) FROM beacon_nonces) + (SELECT count(*) FROM mail)
        + (SELECT count(*) FROM beacon_accord_events) + (SELECT count(*) FROM beacon_maydays)
        + (SELECT coalesce(sum(beats), 0)::int8 FROM beacon_beats)";
    directory.database.number(sum).await
}

/// What the records that stay until they are deleted count towards the storage limits.
async fn kept_bytes(directory: &Directory) -> i64 {
    let sum = "SELECT coalesce(sum(bytes), 0)::int8 FROM stored_bytes WHERE until = 'infinity'";
    directory.database.number(sum).await
}

async fn suspend(directory: &Directory, agent: &Agent) {
    directory.operator().post(&format!("/admin{}", agent.path("/suspend")), "").await.expect(204);
}
