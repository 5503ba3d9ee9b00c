//! How an intent gets from its sender to its recipient, and its result back.
//!
//! Everything outside this layer calls the [`Broker`], or the rules, webhooks and meter that it
//! hands out. The directory also asks [`Connections`] who is connected. Behind the broker, an
//! intent passes `admission`, claims its nonce in the `ledger`, and takes a `route`: at once if it
//! is `live`, or whenever the recipient can be reached if it is `mail`. Until it ends it is a
//! *task*, on which its recipient can report `progress`. What is too large for it goes in `files`.
//! `federation` knows the other directories, and the `exchange` keeps tasks in step with them.

mod access;
mod admission;
mod broker;
mod cluster;
mod connections;
mod exchange;
mod federation;
mod files;
mod guard;
mod guarded_client;
mod handover;
mod ledger;
mod live;
mod mail;
mod progress;
mod results;
mod route;
mod time_limits;
mod watchers;
mod webhooks;

pub use access::{
    Access, Blocks, Delegation, DelegationView, Holder, IntentPattern, RuleRequest, RuleSpec,
    RuleView, SenderPattern,
};
pub use admission::{Admitted, Via};
pub use broker::{
    Broker, BrokerParts, CONVERSATION, IntentList, ResultContent, SendMode, StoragePage, TaskEvent,
    value_or_text,
};
pub use cluster::NatsServers;
pub use connections::{Connections, Outbox, OutboxEvent, Outgoing};
pub use exchange::Exchange;
pub use federation::{
    FederationCheck, FederationRecord, Named, OwnFederation, PeerPage, PeerTerms,
};
pub use files::{FileHead, NewFile};
pub use ledger::{LogFilter, Meter, Reader};
pub use live::LiveResult;
pub use mail::{InboxRequest, MailList, PollId};
pub use results::failure;
pub use webhooks::NotificationPermit;
