//! How caches and sockets learn that what they hold is out of date.
//!
//! A change is announced twice: in this process right after its commit, and to every node by
//! `NOTIFY`.

mod edit;
mod notices;

use std::fmt;

use beam_protocol::{AddressDomain, BeamId};
use parking_lot::RwLock;

use self::notices::Notices;
pub use self::{
    edit::Edit,
    notices::{CHANNELS, start_repeating},
};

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
    fn parse(text: &str) -> Self {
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
    notices: Notices,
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

    /// Tells this node of what has come by `NOTIFY`.
    pub(super) fn hear(&self, channel: &str, payload: &str) {
        self.notices.read(channel, payload).inspect(|change| self.announce(change));
    }
}
