//! How caches and sockets learn that what they hold is out of date.
//!
//! A change is announced twice: in this process right after its commit, and by `NOTIFY` from
//! inside the transaction. The second reaches the other nodes, and it still arrives when the
//! writer dies between the commit and the first.

use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use beam_protocol::{AddressDomain, BeamId};
use chrono::{DateTime, Utc};
use parking_lot::RwLock;

use super::{call, database::Connection, error::Result};

pub(super) const CHANNEL: &str = "beam_changes";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    /// Anything about this agent: its keys, rules, webhook, standing or profile.
    Account(BeamId),
    /// Only what the agent's public record shows.
    Record(BeamId),
    /// Mail waits for this agent, or it has a new way to get it.
    Mail(BeamId),
    /// Who owns this org, and its policy.
    Org(String),
    /// Whose this domain is: an org's here, or another directory's and in what standing.
    Domain(AddressDomain),
    /// Something waits to be sent to the directory of this domain.
    Outgoing(AddressDomain),
    /// Announcements may have been missed.
    Everything,
}

impl Change {
    /// The org that it concerns.
    pub fn org(&self) -> Option<&String> {
        if let Self::Org(name) = self { Some(name) } else { None }
    }

    /// The domain that it concerns.
    pub fn domain(&self) -> Option<&AddressDomain> {
        if let Self::Domain(domain) = self { Some(domain) } else { None }
    }

    /// What cannot be read, such as a newer node's kind of change, could mean anything.
    pub(super) fn parse(text: &str) -> Self {
        let known = match text.split_once(' ') {
            Some(("account", id)) => id.parse().ok().map(Self::Account),
            Some(("record", id)) => id.parse().ok().map(Self::Record),
            Some(("mail", id)) => id.parse().ok().map(Self::Mail),
            Some(("org", name)) => Some(Self::Org(name.to_owned())),
            Some(("domain", domain)) => domain.parse().ok().map(Self::Domain),
            Some(("outgoing", domain)) => domain.parse().ok().map(Self::Outgoing),
            _ => None,
        };
        known.unwrap_or(Self::Everything)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(id) => write!(f, "account {id}"),
            Self::Record(id) => write!(f, "record {id}"),
            Self::Mail(id) => write!(f, "mail {id}"),
            Self::Org(name) => write!(f, "org {name}"),
            Self::Domain(domain) => write!(f, "domain {domain}"),
            Self::Outgoing(domain) => write!(f, "outgoing {domain}"),
            Self::Everything => f.write_str("everything"),
        }
    }
}

type Listener = Box<dyn Fn(&Change) + Send + Sync>;

#[derive(Default)]
pub struct Changes {
    listeners: RwLock<Vec<Listener>>,
}

impl Changes {
    /// Listeners hear of a change in the order that they subscribed, so whatever reads a cache
    /// in response must subscribe after that cache.
    pub fn subscribe(&self, listener: impl Fn(&Change) + Send + Sync + 'static) {
        self.listeners.write().push(Box::new(listener));
    }

    /// Tells this node only.
    pub fn announce(&self, change: &Change) {
        self.listeners.read().iter().for_each(|listener| listener(change));
    }
}

/// A transaction that announces its changes when it commits.
pub struct Edit<'a> {
    transaction: Connection,
    changes: &'a Changes,
    changed: Vec<Change>,
    /// The time of everything that it writes.
    pub now: DateTime<Utc>,
}

impl<'a> Edit<'a> {
    pub(super) fn new(transaction: Connection, changes: &'a Changes, now: DateTime<Utc>) -> Self {
        Self { transaction, changes, changed: Vec::new(), now }
    }

    pub fn announce(&mut self, change: Change) {
        self.changed.push(change);
    }

    /// Announces a change to the account of `id`.
    pub fn touch(&mut self, id: &BeamId) {
        self.announce(Change::Account(id.clone()));
    }

    pub async fn commit(mut self) -> Result<()> {
        self.changed.dedup();
        if !self.changed.is_empty() {
            sqlx::query("SELECT count(pg_notify($1, change)) FROM unnest($2::text[]) change")
                .bind(CHANNEL)
                .bind(self.changed.iter().map(Change::to_string).collect::<Vec<_>>())
                .execute(&mut self.transaction)
                .await?;
        }
        call::mark_irrevocable();
        self.transaction.commit().await?;
        self.changed.iter().for_each(|change| self.changes.announce(change));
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
