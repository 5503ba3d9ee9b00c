//! The REST door: a file for each resource. A handler reads the request, calls one service and
//! shapes the reply.

mod accounts;
mod agents;
mod api_keys;
mod delegations;
mod domains;
mod federation;
mod files;
mod frames;
mod intents;
mod keys;
mod orgs;
mod reports;
mod rules;
mod tasks;
mod trust;
mod webhooks;

use utoipa_axum::router::OpenApiRouter;

use crate::{
    delivery::Broker,
    directory::{
        accounts::Accounts, agents::Agents, auth::Auth, domains::Domains, keys::KeyHistory,
        orgs::Orgs, reports::Reports, trust::Trust,
    },
    platform::{PlatformParts, http::Provides},
};

pub fn routes<S>() -> OpenApiRouter<S>
where
    S: Provides<Accounts>
        + Provides<Agents>
        + Provides<Auth>
        + Provides<Broker>
        + Provides<Domains>
        + Provides<KeyHistory>
        + Provides<Orgs>
        + Provides<PlatformParts>
        + Provides<Reports>
        + Provides<Trust>,
{
    OpenApiRouter::new()
        .merge(accounts::routes())
        .merge(agents::routes())
        .merge(api_keys::routes())
        .merge(delegations::routes())
        .merge(domains::routes())
        .merge(federation::routes())
        .merge(files::routes())
        .merge(intents::routes())
        .merge(keys::routes())
        .merge(orgs::routes())
        .merge(reports::routes())
        .merge(rules::routes())
        .merge(tasks::routes())
        .merge(trust::routes())
        .merge(webhooks::routes())
}
