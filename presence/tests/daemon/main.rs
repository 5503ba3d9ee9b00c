//! The daemon alone, over real sockets, files and git repositories.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails, in its helpers too")]

mod git;
mod rig;

mod bad_input;
mod leases;
mod limits;
mod paths;
mod restarts;
mod trees;
mod wire;
