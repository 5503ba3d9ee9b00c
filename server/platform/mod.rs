//! What every feature stands on. Nothing here knows about agents' rules or delivery.

pub mod audit;
pub mod batch;
pub mod budget;
pub mod cache;
pub mod call;
pub mod changes;
pub mod clock;
pub mod config;
pub mod database;
pub mod directory_key;
pub mod disk;
pub mod dns;
pub mod embeddings;
pub mod error;
pub mod http;
pub mod limits;
pub mod memory;
pub mod origins;
pub mod postgres;
pub mod public_url;
pub mod schemas;
pub mod slow_query;
pub mod tasks;
pub mod telemetry;
pub mod text;
pub mod tls;
pub mod turns;

use std::sync::Arc;

use self::{
    changes::{Changes, Edit},
    clock::Clock,
    config::Config,
    database::Database,
    directory_key::DirectoryKey,
    error::{Refusal, Result},
    limits::Limits,
    memory::Memory,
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
    pub memory: Memory,
    pub tasks: Tasks,
    pub key: DirectoryKey,
}

impl PlatformParts {
    /// Begins a transaction whose commit tells every node's caches and sockets what it changed.
    pub async fn edit(&self) -> Result<Edit<'_>> {
        Ok(Edit::new(self.db.begin().await?, &self.changes, self.clock.now()))
    }

    /// Refuses unless this node can take new work.
    pub fn check_ready(&self) -> Result<()> {
        if self.tasks.draining.is_cancelled() {
            return Err(Refusal::shutting_down());
        }
        if self.tasks.failed.is_cancelled() {
            return Err(Refusal::unavailable("this node has failed: its log says why"));
        }
        self.db.check_working()
    }
}
