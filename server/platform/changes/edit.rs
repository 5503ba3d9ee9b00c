//! A transaction that announces its changes when it commits.

use std::ops::{Deref, DerefMut};

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};

use super::{Change, Changes};
use crate::platform::{call, database::Connection, error::Result};

pub struct Edit<'a> {
    transaction: Connection,
    changes: &'a Changes,
    changed: Vec<Change>,
    for_other_nodes: Vec<Change>,
    /// The time of everything that it writes.
    pub now: DateTime<Utc>,
}

impl<'a> Edit<'a> {
    pub(in crate::platform) fn new(
        transaction: Connection,
        changes: &'a Changes,
        now: DateTime<Utc>,
    ) -> Self {
        Self { transaction, changes, changed: Vec::new(), for_other_nodes: Vec::new(), now }
    }

    pub fn announce(&mut self, change: Change) {
        self.changed.push(change);
    }

    /// For a change that the caller itself acts on after the commit. This node hears of it only if
    /// the commit is in doubt.
    pub fn announce_to_other_nodes(&mut self, change: Change) {
        self.for_other_nodes.push(change);
    }

    /// Announces a change to the account of `id`.
    pub fn touch(&mut self, id: &BeamId) {
        self.announce(Change::Account(id.clone()));
    }

    pub async fn commit(self) -> Result<()> {
        let Self { transaction, changes, mut changed, for_other_nodes, .. } = self;
        if changed.is_empty() && for_other_nodes.is_empty() {
            call::mark_irrevocable();
            return Ok(transaction.commit().await?);
        }
        changed.dedup();
        changes.notices.commit(transaction, &changed, &for_other_nodes).await?;
        changed.iter().for_each(|change| changes.announce(change));
        Ok(())
    }
}

impl Deref for Edit<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.transaction
    }
}

impl DerefMut for Edit<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.transaction
    }
}
