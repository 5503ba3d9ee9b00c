//! Who stores what, and purging it.

use axum::{Json, http::StatusCode};
use beam_protocol::BeamId;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::{Broker, StoragePage},
    directory::auth::{Auth, Operator},
    platform::{
        error::Result,
        http::{PageQuery, Path, Provides, Query, Service},
    },
};

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new()
        .routes(routes!(list_storage))
        .routes(routes!(list_file_storage))
        .routes(routes!(purge_storage))
}

/// List the agents by the bytes that they store, the largest first
#[utoipa::path(get, path = "/admin/storage", tag = "Operator", security(("operator" = [])), params(PageQuery), responses((status = 200, body = StoragePage)))]
async fn list_storage(
    broker: Service<Broker>,
    _: Operator,
    Query(page): Query<PageQuery>,
) -> Result<Json<StoragePage>> {
    broker.storage(page).await.map(Json)
}

/// List the agents by the bytes of their files, the largest first
#[utoipa::path(get, path = "/admin/storage/files", tag = "Operator", security(("operator" = [])), params(PageQuery), responses((status = 200, body = StoragePage)))]
async fn list_file_storage(
    broker: Service<Broker>,
    _: Operator,
    Query(page): Query<PageQuery>,
) -> Result<Json<StoragePage>> {
    broker.file_storage(page).await.map(Json)
}

/// Remove all that an agent stores
///
/// Its waiting mail fails as `DISCARDED`. Its files, results, progress, reports, published knowledge and
/// social records go, among them every accord that it took a step in. Its account stays.
#[utoipa::path(delete, path = "/admin/agents/{id}/storage", tag = "Operator", security(("operator" = [])), responses((status = 204)))]
async fn purge_storage(
    broker: Service<Broker>,
    _: Operator,
    Path(id): Path<BeamId>,
) -> Result<StatusCode> {
    broker.purge(&id).await.map(|()| StatusCode::NO_CONTENT)
}
