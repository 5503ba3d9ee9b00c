//! What every feature stands on. Nothing here knows about agents' rules or delivery.

pub mod audit;
pub mod batch;
pub mod cache;
pub mod changes;
pub mod clock;
pub mod config;
pub mod costly;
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

/// The world that a service runs in. Cheap to clone.
pub type Platform = Arc<Foundations>;

pub struct Foundations {
    pub config: Config,
    pub clock: Clock,
    pub db: Database,
    pub changes: Changes,
    pub limits: Limits,
    pub tasks: Tasks,
    pub key: DirectoryKey,
}

impl Foundations {
    /// Begins a transaction whose commit tells every node's caches and sockets what it changed.
    pub async fn edit(&self) -> Result<Edit<'_>> {
        Ok(Edit::new(self.db.pool().begin().await?, &self.changes, self.clock.now()))
    }
}
