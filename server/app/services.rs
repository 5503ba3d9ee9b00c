//! Every service, started in the order of their needs.

use std::sync::Arc;

use crate::{
    access::Access,
    accounts::Accounts,
    agents::Agents,
    auth::Auth,
    cluster::Cluster,
    domains::Domains,
    intents::Intents,
    keys::KeyHistory,
    knowledge::Library,
    ledger::Ledger,
    mailbox::{Mailbox, MailboxParts},
    mcp::Mcp,
    orgs::Orgs,
    platform::{Foundations, Platform, audit, dns, error::Result, http::Provides},
    presence::Workboard,
    relay::{Admission, Relay, Switchboard},
    reports::Reports,
    social::{Social, SocialParts},
    socket::Sockets,
    status::Status,
    trust::Trust,
    webhooks::Webhooks,
};

/// Declares the router's state, and lets a handler ask for each field by its type.
macro_rules! services {
    ($($field:ident: $service:ty,)*) => {
        pub struct AllServices {
            $(pub $field: Arc<$service>,)*
        }

        $(impl Provides<$service> for Services {
            fn provide(&self) -> &Arc<$service> {
                &self.$field
            }
        })*
    };
}

services! {
    platform: Foundations,
    agents: Agents,
    auth: Auth,
    domains: Domains,
    trust: Trust,
    orgs: Orgs,
    access: Access,
    key_history: KeyHistory,
    accounts: Accounts,
    reports: Reports,
    webhooks: Webhooks,
    cluster: Cluster,
    ledger: Ledger,
    intents: Intents,
    mcp: Mcp,
    sockets: Sockets,
    status: Status,
    social: Social,
    presence: Workboard,
    library: Library,
}

/// Behind one pointer, since the router clones its state for each request.
#[derive(Clone)]
pub struct Services(Arc<AllServices>);

impl std::ops::Deref for Services {
    type Target = AllServices;

    fn deref(&self) -> &AllServices {
        &self.0
    }
}

impl Services {
    pub async fn start(platform: &Platform) -> anyhow::Result<Self> {
        let resolver = dns::resolver(platform.config.dns_server)?;
        audit::start_retention(platform);
        let cluster = Cluster::connect(platform).await?;
        let switchboard = Switchboard::new(platform, &cluster);

        let agents = Agents::start(platform, switchboard.clone()).await?;
        let auth = Auth::start(platform, &agents);
        let domains = Domains::start(platform, &agents, resolver.clone());
        let trust = Trust::start(platform, &agents);

        let orgs = Orgs::start(platform, &agents);
        let access = Access::start(platform, &agents, &orgs);
        let key_history = KeyHistory::new(platform);
        let accounts = Accounts::new(platform, &agents, &auth);
        let reports = Reports::start(platform, &agents);
        let webhooks = Webhooks::start(platform, resolver);

        let ledger = Ledger::start(platform).await?;
        let admission = Admission::new(platform, &agents, &access, &trust, &ledger);
        let relay = Relay::start(&admission, &switchboard, &webhooks, &cluster);
        let parts = MailboxParts {
            agents: agents.clone(),
            auth: auth.clone(),
            keys: key_history.clone(),
            trust: trust.clone(),
            ledger: ledger.clone(),
            relay: relay.clone(),
            webhooks: webhooks.clone(),
            cluster: cluster.clone(),
        };
        let mailbox = Mailbox::start(platform, parts);
        let intents =
            Intents::start(platform, &agents, &ledger, &cluster, &relay, &mailbox).await?;

        let mcp = Mcp::new(platform, &agents, &intents);
        let sockets = Sockets::new(platform, &auth, &trust, &intents);
        let status = Status::new(platform, &trust, switchboard);

        let parts = SocialParts {
            agents: &agents,
            access: &access,
            keys: &key_history,
            trust: &trust,
            intents: &intents,
            meter: &ledger.meter,
        };
        let social = Social::start(platform, parts)?;
        let presence = Workboard::start(platform);
        let library = Library::new(platform, &agents, &ledger);

        let platform = platform.clone();
        Ok(Self(Arc::new(AllServices {
            platform,
            agents,
            auth,
            domains,
            trust,
            orgs,
            access,
            key_history,
            accounts,
            reports,
            webhooks,
            cluster,
            ledger,
            intents,
            mcp,
            sockets,
            status,
            social,
            presence,
            library,
        })))
    }

    /// Resolves once no live intent is waiting for its result.
    pub async fn drained(&self) {
        self.intents.relay.drained().await;
    }

    /// Writes what has been summed in memory.
    pub async fn flush(&self) -> Result<()> {
        let (trust, meter, ()) =
            tokio::join!(self.trust.flush(), self.ledger.meter.flush(), self.cluster.flush());
        trust.and(meter)
    }
}
