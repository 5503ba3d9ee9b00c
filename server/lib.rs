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

// The layers, from the bottom up. Each imports only from those above it in this list.
mod platform;

mod directory;

mod delivery;

mod doors;

mod wings;

mod app;

pub mod operations;

pub use app::{Server, openapi};
pub use platform::{
    clock::Clock,
    config::{Config, FederationMode, Networks, Registration, Secret},
    origins::Origins,
    postgres::{PostgresError, PrivatePostgres},
    public_url::PublicUrl,
};
pub use wings::knowledge::KnowledgeEmbedder;
