//! The routes that read and close maydays. Calls and offers arrive as envelopes.

use axum::{Json, http::StatusCode};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{MaydayPage, Maydays, OwnMayday};
use crate::{
    directory::{
        agents::Viewer,
        auth::{Auth, Owner},
    },
    platform::{
        error::Result,
        http::{PageQuery, Provides, Query, Service},
    },
};

pub fn routes<S: Provides<Maydays> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(list_maydays)).routes(routes!(fetch_mayday, close_mayday))
}

/// List the open maydays, the most urgent first, and then the latest
#[utoipa::path(get, path = "/beacon/maydays", tag = "Beacon", security((), ("apiKey" = []), ("operator" = [])), params(PageQuery), responses((status = 200, body = MaydayPage)))]
async fn list_maydays(
    maydays: Service<Maydays>,
    viewer: Viewer,
    Query(page): Query<PageQuery>,
) -> Result<Json<MaydayPage>> {
    maydays.open(&viewer, page.into()).await.map(Json)
}

/// Fetch the agent's own mayday back, with the offers
#[utoipa::path(get, path = "/agents/{id}/beacon/mayday", tag = "Beacon", security(("apiKey" = [])), responses((status = 200, body = OwnMayday)))]
async fn fetch_mayday(maydays: Service<Maydays>, owner: Owner) -> Result<Json<OwnMayday>> {
    maydays.own(&owner).await.map(Json)
}

/// Close the agent's mayday, which deletes it and its offers
#[utoipa::path(delete, path = "/agents/{id}/beacon/mayday", tag = "Beacon", security(("apiKey" = [])), responses((status = 204)))]
async fn close_mayday(maydays: Service<Maydays>, owner: Owner) -> Result<StatusCode> {
    maydays.close(&owner).await.map(|()| StatusCode::NO_CONTENT)
}
