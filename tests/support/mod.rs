//! The harness: a test starts a directory, gets agents from it, and tells its story.
//!
//! ```ignore
//! let directory = Directory::start().await;
//! let [alice, bob] = directory.agents(["alice", "bob"]).await;
//! let mut socket = bob.connect().await;
//!
//! let reply = alice.send(&alice.intent(&bob, json!({ "ask": 1 })));
//! socket.answer_next(&bob, json!({ "answer": 2 })).await;
//! assert_eq!(reply.await.ok()["payload"]["answer"], 2);
//! ```
//!
//! | To get | Use |
//! |---|---|
//! | a directory with its own database, clock and DNS | [`Directory`] |
//! | requests by a stranger, the operator or an agent | [`Caller`], which a directory and an agent deref to |
//! | signed intents, results and bodies | [`Agent`] |
//! | a raw WebSocket | [`Agent::connect`], [`Caller::open_socket`] |
//! | a task's server-sent events | [`Caller::follow`] |
//! | a request that is left unfinished or unread | [`RawRequest`] |
//! | time | `directory.clock.advance(2 * DAY)` |
//! | an outage | [`Directory::behind_proxy`] |
//! | several nodes | [`Nats`], [`Directory::second_node`] |
//! | two directories that federate | [`Company::pair`] |
//! | signals, exit codes and logs | [`Process`] |
//!
//! Tests run side by side on busy machines. They wait for a condition with [`eventually`], and
//! never assert that something was quick. The server shares the test's runtime, so a test must not
//! block: run other programs with `tokio::process`.

mod agent;
mod caller;
mod database;
mod directory;
mod dns;
mod documented;
mod federation;
mod follower;
mod nats;
mod process;
mod proxy;
mod raw_request;
mod reply;
mod socket;
mod stepped_clock;
mod wait;

pub use self::{
    agent::{Agent, Intent},
    caller::{BEHIND_PROXY, Caller, OPERATOR_TOKEN},
    database::Database,
    directory::Directory,
    dns::{Dns, Zone},
    federation::Company,
    follower::{Event, Follower},
    nats::Nats,
    process::Process,
    proxy::Proxy,
    raw_request::RawRequest,
    reply::{Reply, each},
    socket::Socket,
    stepped_clock::SteppedClock,
    wait::{DAY, HOUR, MINUTE, eventually, patiently},
};
