//! What an operator relies on: backups, checks, metrics, logs, and the files in `deploy/`.

mod backup;
pub mod command;
mod connections;
pub mod daemon;
mod databases;
mod doctor;
mod health;
mod logs;
mod metrics;
mod pgbouncer;
// They call from a second loopback address, which other systems lack.
#[cfg(target_os = "linux")]
pub mod proxies;
mod variables;
mod versions;
