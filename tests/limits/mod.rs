//! Nobody can use up what is another's, and no outage goes unseen.

mod log;
mod memory;
mod outages;
mod posing;
mod shares;
mod storage;
mod streams;

use serde_json::{Value, json};

use crate::support::{Agent, RawRequest};

fn bulk(bytes: usize) -> Value {
    json!({ "bulk": "x".repeat(bytes) })
}

/// An intent without a signature, with `extra` as a member beside its payload.
fn padded(from: &Agent, to: &Agent, extra: Value) -> Value {
    let mut frame: Value = from.draft(to.id(), "{}").unsigned(from.id()).unwrap().parse().unwrap();
    frame["extra"] = extra;
    frame
}
