//! What every feature stands on. Nothing here knows about agents' rules or delivery.

pub mod audit;
pub mod batch;
pub mod cache;
pub mod changes;
pub mod clock;
pub mod config;
pub mod database;
pub mod directory_key;
pub mod dns;
pub mod error;
pub mod http;
pub mod limits;
pub mod monitor;
pub mod postgres;
pub mod public_url;
pub mod schemas;
pub mod slow_query;
pub mod tasks;
pub mod telemetry;
pub mod text;
pub mod tls;

use std::sync::Arc;

use self::{
    changes::{Changes, Edit},
    clock::Clock,
    config::Config,
    database::Database,
    directory_key::DirectoryKey,
    error::Result,
    limits::Limits,
    tasks::Tasks,
};

/// The settings, database, clock and limits that every service shares. Cheap to clone.
pub type Platform = Arc<PlatformParts>;

pub struct PlatformParts {
    pub config: Config,
    pub clock: Clock,
    pub db: Database,
    pub changes: Changes,
    pub limits: Limits,
    pub tasks: Tasks,
    pub key: DirectoryKey,
}

impl PlatformParts {
    /// Begins a transaction whose commit tells every node's caches and sockets what it changed.
    pub async fn edit(&self) -> Result<Edit<'_>> {
        Ok(Edit::new(self.db.pool().begin().await?, &self.changes, self.clock.now()))
    }
}
