//! Collision warnings for agents that work in one repository.

mod bom;
pub mod client;
pub mod daemon;
mod git;
pub mod home;
pub mod hook;
pub mod install;
pub mod mcp;
pub mod phrase;
mod rules;
pub mod run;
mod sharing;
pub mod shell;
pub mod watch;
pub mod wire;
