//! The route that files a report.

use axum::{Json, http::StatusCode};
use beam_protocol::BeamId;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::{
        auth::{Auth, Caller},
        reports::{Report, Reports},
    },
    platform::{
        error::Result,
        http::{Body, Provides, Service},
        schemas,
        text::Text,
    },
};

pub fn routes<S: Provides<Reports> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(file_report))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ReportRequest {
    /// Whose API key this needs.
    #[serde(alias = "reporter_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    reporter_beam_id: BeamId,
    #[serde(alias = "target_beam_id")]
    #[schema(value_type = schemas::BeamId)]
    target_beam_id: BeamId,
    #[schema(value_type = String, min_length = 1, max_length = 4000)]
    reason: Text<4000>,
}

/// Report an agent to the operator
#[utoipa::path(post, path = "/reports", tag = "Reports", security(("apiKey" = [])), request_body = ReportRequest, responses((status = 201, body = Report)))]
async fn file_report(
    reports: Service<Reports>,
    caller: Caller,
    Body(request): Body<ReportRequest>,
) -> Result<(StatusCode, Json<Report>)> {
    caller.check_is(&request.reporter_beam_id)?;
    let report = reports.file(&caller, &request.target_beam_id, request.reason.as_str()).await?;
    Ok((StatusCode::CREATED, Json(report)))
}
