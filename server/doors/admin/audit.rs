//! Reading the audit log.

use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    directory::auth::{Auth, Operator},
    platform::{
        PlatformParts,
        audit::{self, AuditEntry},
        error::Result,
        http::{Limit, Page, Provides, Query, Service},
        schemas,
        text::Text,
    },
};

pub fn routes<S: Provides<PlatformParts> + Provides<Auth>>() -> OpenApiRouter<S> {
    OpenApiRouter::new().routes(routes!(list_audit_entries))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct AuditQuery {
    /// Only the entries about this Beam ID or org.
    #[param(value_type = Option<String>, max_length = 200)]
    subject: Option<Text<200>>,
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,18}$")]
    cursor: Option<i64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AuditPage {
    entries: Vec<AuditEntry>,
    next_cursor: Option<String>,
}

/// Read the audit log, the newest entry first
#[utoipa::path(get, path = "/admin/audit", tag = "Operator", security(("operator" = [])), params(AuditQuery), responses((status = 200, body = AuditPage)))]
async fn list_audit_entries(
    platform: Service<PlatformParts>,
    _: Operator,
    Query(query): Query<AuditQuery>,
) -> Result<Json<AuditPage>> {
    let page = Page::new(query.limit, query.cursor);
    let subject = query.subject.map(|subject| subject.as_str().trim().to_ascii_lowercase());
    let mut entries = audit::list(platform.db.pool(), subject.as_deref(), page).await?;
    let next_cursor = page.cut(&mut entries, |entry| entry.id);
    Ok(Json(AuditPage { entries, next_cursor }))
}
