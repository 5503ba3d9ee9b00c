//! Reading and closing reports.

use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        auth::{Auth, Operator},
        reports::{Report, ReportPage, ReportStatus, Reports},
    },
    platform::{
        error::Result,
        http::{Limit, Page, Path, Provides, Query, Service},
        schemas,
    },
};

pub fn routes<S: Provides<Reports> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(list_reports)).routes(routes!(close_report))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ReportQuery {
    /// `open` unless given.
    #[param(inline)]
    status: Option<ReportStatus>,
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,18}$")]
    cursor: Option<i64>,
}

/// List reports, the newest first
#[utoipa::path(get, path = "/admin/reports", tag = "Operator", security(("operator" = [])), params(ReportQuery), responses((status = 200, body = ReportPage)))]
async fn list_reports(
    reports: Service<Reports>,
    _: Operator,
    Query(query): Query<ReportQuery>,
) -> Result<Json<ReportPage>> {
    let page = Page::new(query.limit, query.cursor);
    reports.list(query.status.unwrap_or_default(), page).await.map(Json)
}

/// Close a report
#[utoipa::path(post, path = "/admin/reports/{reportId}/close", tag = "Operator", security(("operator" = [])), responses((status = 200, body = Report)))]
async fn close_report(
    reports: Service<Reports>,
    _: Operator,
    Path(id): Path<i64>,
) -> Result<Json<Report>> {
    reports.close(id).await.map(Json)
}
