//! The door for Agentic Resource Discovery (ARD): a manifest of our agents, and a search of them.
//!
//! This directory publishes and searches only its own agents. It crawls nobody.

mod catalog;
mod error;
mod search;

use axum::{
    Json, Router,
    routing::{get, post},
};
use beam_protocol::api::Visibility;
use serde_json::{Value, json};

use self::{
    catalog::{Catalog, Entry},
    error::{ArdError, not_implemented},
};
use crate::{
    directory::{
        agents::{Agents, SearchQuery, Viewer},
        auth::Auth,
    },
    platform::{
        PlatformParts,
        error::{Because, ErrorCode, Result},
        http::{BaseUrl, Limit, Path, Provides, Service},
    },
};

/// A manifest has no pages, and crawlers refuse a large one. Its first entry leads to the search.
const AGENTS_IN_MANIFEST: usize = 20;

pub fn routes<S: Provides<PlatformParts> + Provides<Agents> + Provides<Auth>>() -> Router<S> {
    Router::new()
        .route("/.well-known/ard.json", get(manifest))
        // The only path that clients from before v0.91 know.
        .route("/.well-known/ai-catalog.json", get(manifest))
        .route("/ard/search", post(search::serve))
        .route("/ard/agents/{identifier}", get(retrieve))
        .route("/ard/agents", get(not_implemented))
        .route("/ard/explore", post(not_implemented))
}

async fn manifest(agents: Service<Agents>, base: BaseUrl) -> Result<Json<Value>, ArdError> {
    let catalog = Catalog::at(&base);
    let most_trusted = SearchQuery::having(&[], Limit::new(AGENTS_IN_MANIFEST), None);
    let listed = agents.search(&Viewer::Stranger, most_trusted).await?.agents;
    let mut entries = vec![catalog.search_api()];
    entries.extend(listed.into_iter().map(|agent| catalog.entry(agent)));
    let host = json!({ "displayName": catalog.name() });
    Ok(Json(json!({ "specVersion": "1.0", "host": host, "entries": entries })))
}

async fn retrieve(
    agents: Service<Agents>,
    viewer: Viewer,
    base: BaseUrl,
    identifier: Result<Path<String>>,
) -> Result<Json<Entry>, ArdError> {
    let (catalog, Path(identifier)) = (Catalog::at(&base), identifier?);
    let absent = || ErrorCode::NotFound.because("no listed agent has this identifier");
    let id = catalog.agent_named(&identifier)?.ok_or_else(absent)?;
    let agent = agents.record(&viewer, &id).await?;
    if agent.suspended || agent.profile.visibility != Visibility::Public {
        return Err(absent().into());
    }
    Ok(Json(catalog.entry(agent)))
}
