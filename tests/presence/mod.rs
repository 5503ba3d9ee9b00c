//! Collision warnings: the daemon, its clients, and sharing through the directory.

mod daemon;
mod dashboard;
mod desk;
mod hook;
mod hosted;
mod init;
pub mod laptop;
mod mcp;
mod scripts;
mod sharing;
mod starting;
mod upkeep;
mod watch;
