//! The daemon's HTTP routes.

mod activities;
mod dashboard;
mod edge;
mod json;
mod logs;
mod overview;
mod upkeep;

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    middleware::from_fn_with_state,
    routing::{get, post},
};
use tower_http::normalize_path::NormalizePath;

use self::edge::Refused;
use super::service::Service;

const MAX_BODY_BYTES: usize = 1_000_000;

type Shared = State<Arc<Service>>;

pub fn router(service: Arc<Service>) -> Router {
    let routes = Router::new()
        .route("/report", post(activities::report))
        .route("/activity", get(activities::list))
        .route("/clear", post(activities::clear))
        .route("/events", get(activities::events))
        .route("/overview", get(overview::overview))
        .route("/health", get(upkeep::health))
        .route("/shutdown", post(upkeep::shutdown))
        .route("/restart", post(upkeep::restart))
        .route("/settings", get(upkeep::settings).post(upkeep::change_settings))
        .route("/update/check", get(upkeep::check_for_update))
        .route("/update/apply", post(upkeep::apply_update))
        .route("/logs", get(logs::read))
        .route("/logs/days", get(logs::days))
        .route("/logs/delete", post(logs::delete))
        .merge(dashboard::routes())
        .fallback(not_found)
        .method_not_allowed_fallback(not_found)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(service.clone(), edge::guard))
        .with_state(service);
    Router::new().fallback_service(NormalizePath::trim_trailing_slash(routes))
}

async fn not_found() -> Refused {
    Refused::new(StatusCode::NOT_FOUND, "not found")
}
