//! All SQL on `reports`.

use beam_protocol::BeamId;
use chrono::{DateTime, Utc};

use super::{Report, ReportStatus};
use crate::platform::{
    changes::Edit,
    database::{Pool, sweep},
    error::Result,
    http::Page,
};

pub const PURGE: &str = "DELETE FROM reports WHERE reporter = $1";

pub async fn count_open(edit: &mut Edit<'_>, reporter: &BeamId) -> Result<i64> {
    let select = "SELECT count(*) FROM reports WHERE reporter = $1 AND status = 'open'";
    Ok(sqlx::query_scalar(select).bind(reporter.as_str()).fetch_one(&mut **edit).await?)
}

pub async fn insert(
    edit: &mut Edit<'_>,
    reporter: &BeamId,
    target: &BeamId,
    reason: &str,
) -> Result<Report> {
    let insert = sqlx::query_as(
        "INSERT INTO reports (reporter, target, reason, created_at) VALUES ($1, $2, $3, $4)
         RETURNING *",
    );
    let insert = insert.bind(reporter.as_str()).bind(target.as_str()).bind(reason).bind(edit.now);
    Ok(insert.fetch_one(&mut **edit).await?)
}

pub async fn list(pool: &Pool, status: ReportStatus, page: Page) -> Result<Vec<Report>> {
    let select = sqlx::query_as(
        "SELECT * FROM reports WHERE status = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
    );
    Ok(select.bind(status).bind(page.before).bind(page.fetch_limit()).fetch_all(pool).await?)
}

pub async fn close(edit: &mut Edit<'_>, id: i64) -> Result<Option<Report>> {
    let update = "UPDATE reports SET closed_at = $2 WHERE id = $1 AND status = 'open' RETURNING *";
    Ok(sqlx::query_as(update).bind(id).bind(edit.now).fetch_optional(&mut **edit).await?)
}

pub async fn forget_closed(pool: &Pool, cutoff: DateTime<Utc>) -> Result<()> {
    let delete =
        "DELETE FROM reports WHERE id IN (SELECT id FROM reports WHERE closed_at < $1 LIMIT $2)";
    sweep(pool, delete, cutoff).await
}
