//! The operator's routes: a door onto the other features, with no rules or tables of its own.

mod agents;
mod audit;
mod connections;
mod intents;
mod orgs;
mod peers;
mod reports;
mod storage;

use utoipa_axum::router::OpenApiRouter;

use crate::{
    delivery::Broker,
    directory::{accounts::Accounts, agents::Agents, auth::Auth, orgs::Orgs, reports::Reports},
    platform::{PlatformParts, http::Provides},
};

pub fn routes<S>() -> OpenApiRouter<S>
where
    S: Provides<Auth> + Provides<PlatformParts> + Provides<Agents>,
    S: Provides<Accounts> + Provides<Orgs> + Provides<Reports> + Provides<Broker>,
{
    OpenApiRouter::new()
        .merge(agents::routes())
        .merge(audit::routes())
        .merge(connections::routes())
        .merge(intents::routes())
        .merge(orgs::routes())
        .merge(peers::routes())
        .merge(reports::routes())
        .merge(storage::routes())
}
