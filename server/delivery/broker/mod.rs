//! The facade of delivery: all that a door or a wing can do with an intent.

mod answering;
mod attested;
mod canceling;
mod content;
mod following;
mod listing;
mod local_node;
mod receiving;
mod sending;
mod status;
mod storage;

use std::sync::Arc;

pub use attested::{CONVERSATION, SendMode};
use beam_protocol::{Nonce, api::IntentStatus};
pub use content::{ResultContent, value_or_text};
pub use following::TaskEvent;
use futures_util::future::BoxFuture;
use hickory_resolver::TokioResolver;
pub use listing::IntentList;
pub use storage::StoragePage;

use super::{
    access::{self, Access},
    admission::Admission,
    cluster::Cluster,
    connections::Connections,
    federation::{Federation, FederationParts},
    files::Files,
    ledger::{Entry, Ledger, Meter, unknown_intent},
    live::Relay,
    mail::{Mailbox, MailboxParts},
    progress::Progress,
    route::Routes,
    webhooks::{self, Webhooks},
};
use crate::{
    directory::{
        accounts::Grants,
        agents::{Account, AgentId, Agents},
        auth::{Auth, Caller},
        keys::KeyHistory,
        orgs::Orgs,
        trust::Trust,
    },
    platform::{Platform, changes::Edit, error::Result},
};

/// What delivery is built on.
pub struct BrokerParts {
    pub agents: Arc<Agents>,
    pub auth: Arc<Auth>,
    pub keys: Arc<KeyHistory>,
    pub orgs: Arc<Orgs>,
    pub trust: Arc<Trust>,
    pub connections: Arc<Connections>,
    /// For the names in webhooks' URLs, and for other directories' domains.
    pub resolver: TokioResolver,
}

pub struct Broker {
    platform: Platform,
    pub(super) agents: Arc<Agents>,
    auth: Arc<Auth>,
    trust: Arc<Trust>,
    access: Arc<Access>,
    pub(super) admission: Arc<Admission>,
    pub(super) cluster: Arc<Cluster>,
    connections: Arc<Connections>,
    pub(super) federation: Arc<Federation>,
    files: Arc<Files>,
    pub(super) ledger: Arc<Ledger>,
    pub(super) mailbox: Arc<Mailbox>,
    pub(super) progress: Arc<Progress>,
    pub(super) relay: Arc<Relay>,
    webhooks: Arc<Webhooks>,
}

impl Broker {
    pub async fn start(platform: &Platform, parts: BrokerParts) -> anyhow::Result<Arc<Self>> {
        let BrokerParts { agents, auth, keys, orgs, trust, connections, resolver } = parts;
        let access = Access::start(platform, &agents, &orgs);
        let webhooks = Webhooks::start(platform, resolver.clone());
        connections.reauth_on_changes();

        let ledger = Ledger::start(platform).await?;
        let parts = FederationParts {
            agents: &agents,
            keys: &keys,
            orgs: &orgs,
            meter: &ledger.meter,
            resolver,
        };
        let federation = Federation::start(platform, parts).await?;
        let admission = Admission::new(platform, &agents, &access, &trust, &ledger, &federation);
        let routes = Arc::new(Routes {
            platform: platform.clone(),
            admission: admission.clone(),
            connections: connections.clone(),
            webhooks: webhooks.clone(),
        });
        let relay = Relay::new(&routes, &ledger, &trust, &federation);
        let parts = MailboxParts {
            access: access.clone(),
            agents: agents.clone(),
            auth: auth.clone(),
            federation: federation.clone(),
            keys,
            trust: trust.clone(),
            ledger: ledger.clone(),
            relay: relay.clone(),
            routes,
        };
        let mailbox = Mailbox::start(platform, parts);
        let broker = Arc::new(Self {
            platform: platform.clone(),
            cluster: connections.cluster.clone(),
            files: Files::start(platform, &federation),
            progress: Progress::start(platform, &ledger, &mailbox, &connections.cluster),
            agents,
            auth,
            trust,
            access,
            admission,
            connections,
            federation,
            ledger,
            mailbox,
            relay,
            webhooks,
        });
        broker.cluster.join(broker.clone()).await?;
        Ok(broker)
    }

    /// The rules on who may write to whom, and in whose name.
    pub fn access(&self) -> &Arc<Access> {
        &self.access
    }

    pub fn webhooks(&self) -> &Webhooks {
        &self.webhooks
    }

    /// Addresses, and the other directories behind them.
    pub fn federation(&self) -> &Arc<Federation> {
        &self.federation
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The count of stored bytes, against which wings charge their records too.
    pub fn meter(&self) -> &Arc<Meter> {
        &self.ledger.meter
    }

    /// Resolves once no live intent is waiting for its result. Only for a shutdown.
    pub async fn drained(&self) {
        self.relay.drained().await;
    }

    /// Writes out what is only in memory: charges for storage, and news for the other nodes.
    pub async fn flush(&self) -> Result<()> {
        tokio::join!(self.ledger.meter.flush(), self.cluster.flush()).0
    }

    /// For work that goes on for a sender after its request. The result does not count as fetched.
    pub async fn status_for_sender(
        &self,
        sender: AgentId,
        nonce: &Nonce,
    ) -> Result<Option<IntentStatus>> {
        let entry = self.ledger.find(nonce).await?.filter(|entry| entry.ticket.sender == sender);
        let Some(entry) = entry else { return Ok(None) };
        self.describe_one(self.relay.fail_if_orphaned(entry).await?).await.map(Some)
    }

    /// Anyone but the sender and the recipient is told that there is no such intent.
    async fn entry_for(&self, caller: &Caller, nonce: &Nonce) -> Result<Entry> {
        let involved = |entry: &Entry| {
            [entry.ticket.sender, entry.ticket.recipient].contains(&caller.account.id)
        };
        let entry = self.ledger.find(nonce).await?.filter(involved).ok_or_else(unknown_intent)?;
        self.relay.fail_if_orphaned(entry).await
    }
}

impl Grants for Broker {
    fn end_all<'a>(
        &'a self,
        edit: &'a mut Edit<'_>,
        account: &'a Account,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            webhooks::remove_webhook(edit, account).await?;
            access::end_delegations(edit, &account.beam_id).await
        })
    }
}
