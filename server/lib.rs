//! Beam Directory as a library: start a [`Server`] from a [`Config`], and stop it again.
//!
//! ```no_run
//! use beam_directory::{Config, Server};
//!
//! # async fn run() -> anyhow::Result<()> {
//! let server = Server::start(Config::from_flags(["--listen", "127.0.0.1:0"])?).await?;
//! println!("listening on {}", server.address());
//! server.stop().await;
//! # Ok(())
//! # }
//! ```

// Imports point one way, from the last group to the first.
mod platform;

mod agents;
mod auth;
mod domains;
mod keys;
mod orgs;
mod reports;
mod trust;

mod access;
mod cluster;
mod ledger;
mod mailbox;
mod relay;
mod webhooks;

mod accounts;
mod intents;

mod a2a;
mod admin;
mod console;
mod mcp;
mod socket;
mod status;

mod knowledge;
mod presence;
mod social;

mod app;
pub mod operations;

pub use app::{Server, openapi};
pub use platform::{
    clock::Clock,
    config::{Config, Networks, Registration, Secret},
    postgres::{PostgresError, PrivatePostgres},
    public_url::PublicUrl,
};
