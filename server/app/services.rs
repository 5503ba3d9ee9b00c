//! Every service, started in the order of their needs.

use std::sync::Arc;

use crate::{
    delivery::{Broker, BrokerParts, Connections, Exchange},
    directory::{
        accounts::Accounts, agents::Agents, auth::Auth, domains::Domains, keys::KeyHistory,
        orgs::Orgs, reports::Reports, trust::Trust,
    },
    doors::{a2a::PushNotifications, mcp::Mcp, socket::Sockets, status::Status},
    platform::{Platform, PlatformParts, audit, dns, error::Result, http::Provides},
    wings::{
        knowledge::Publications,
        presence::SharedPresence,
        social::{Social, SocialParts},
    },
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
    platform: PlatformParts,
    agents: Agents,
    auth: Auth,
    domains: Domains,
    trust: Trust,
    orgs: Orgs,
    key_history: KeyHistory,
    accounts: Accounts,
    reports: Reports,
    broker: Broker,
    exchange: Exchange,
    mcp: Mcp,
    push: PushNotifications,
    sockets: Sockets,
    status: Status,
    social: Social,
    presence: SharedPresence,
    publications: Publications,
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
        let resolver = dns::resolver_even_without_servers(platform.config.dns_server)?;
        audit::start_retention(platform);
        let connections = Connections::start(platform).await?;

        let agents = Agents::start(platform, connections.clone()).await?;
        let auth = Auth::start(platform, &agents);
        let domains = Domains::start(platform, &agents, resolver.clone());
        let trust = Trust::start(platform, &agents);
        let orgs = Orgs::start(platform, &agents);
        let key_history = KeyHistory::new(platform);

        let parts = BrokerParts {
            agents: agents.clone(),
            auth: auth.clone(),
            keys: key_history.clone(),
            orgs: orgs.clone(),
            trust: trust.clone(),
            connections,
            resolver,
        };
        let broker = Broker::start(platform, parts).await?;
        let parts =
            SocialParts { agents: &agents, keys: &key_history, trust: &trust, broker: &broker };

        Ok(Self(Arc::new(AllServices {
            accounts: Accounts::new(platform, &agents, &auth, broker.clone()),
            reports: Reports::start(platform, &agents, broker.meter().clone()),
            exchange: Exchange::start(platform, &broker, &key_history).await?,
            mcp: Mcp::new(platform, &agents, &broker),
            push: PushNotifications::start(platform, &agents, &broker),
            sockets: Sockets::new(platform, &agents, &auth, &trust, &broker),
            status: Status::new(platform, &agents, &trust),
            social: Social::start(platform, parts)?,
            presence: SharedPresence::start(platform),
            publications: Publications::new(platform, &agents, broker.meter())?,
            platform: platform.clone(),
            agents,
            auth,
            domains,
            trust,
            orgs,
            key_history,
            broker,
        })))
    }

    /// Writes what has been summed in memory.
    pub async fn flush(&self) -> Result<()> {
        let (trust, broker) = tokio::join!(self.trust.flush(), self.broker.flush());
        trust.and(broker)
    }
}
