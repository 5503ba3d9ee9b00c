//! The directory, tested through its doors, on real Postgres and real sockets.
//!
//! `scripts/test` runs them. Start reading at [`support`].

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails, in its helpers too")]

mod support;

mod accounts;
mod beacon;
mod cli;
mod client;
mod cluster;
mod console;
mod directory;
mod doors;
mod examples;
mod faults;
mod federation;
mod knowledge;
mod layering;
mod limits;
mod mailbox;
mod openapi;
mod operations;
mod presence;
mod published;
mod relay;
mod released;
mod sdks;
mod social;
mod tasks;
mod trace;
