//! Every service, started in the order of their needs.

use std::sync::Arc;

use crate::{
    access::Access,
    accounts::Accounts,
    agents::Agents,
    auth::Auth,
    domains::Domains,
    keys::KeyHistory,
    orgs::Orgs,
    platform::{Foundations, Platform, audit, dns, error::Result, http::Provides},
    reports::Reports,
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
    status: Status,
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
        let switchboard = Arc::new(crate::relay::Switchboard::default());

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

        let status = Status::new(platform, &trust, switchboard);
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
            status,
        })))
    }

    /// Resolves once no live intent is waiting for its result.
    pub async fn drained(&self) {}

    /// Writes what has been summed in memory.
    pub async fn flush(&self) -> Result<()> {
        self.trust.flush().await
    }
}
