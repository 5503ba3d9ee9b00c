//! Tracing any call.

use axum::Json;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    delivery::{Broker, IntentList, LogFilter, Reader},
    directory::auth::{Auth, Operator},
    platform::{
        error::Result,
        http::{Provides, Query, Service},
    },
};

pub fn routes<S: Provides<Broker> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(list_all_intents))
}

/// Trace calls
///
/// The newest first, refused ones too. No entry has a payload, or more of a result than its code.
#[utoipa::path(get, path = "/admin/intents", tag = "Operator", security(("operator" = [])), params(LogFilter), responses((status = 200, body = IntentList)))]
async fn list_all_intents(
    broker: Service<Broker>,
    _: Operator,
    Query(filter): Query<LogFilter>,
) -> Result<Json<IntentList>> {
    broker.list(&Reader::Operator, filter).await.map(Json)
}
