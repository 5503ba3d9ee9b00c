//! The SQL that turns times into IDs of the log, and IDs into entries.

use chrono::{DateTime, Utc};

use super::AcceptedIntent;
use crate::platform::{database::Pool, error::Result};

/// Without their results.
pub async fn accepted(pool: &Pool, ids: &[i64]) -> Result<Vec<AcceptedIntent>> {
    let select = sqlx::query_as(
        "SELECT i.*, finished_at, delivered_at, error_code, error, success, result_code, refused_by,
             NULL::text AS result, (SELECT traceparent FROM traceparents WHERE intent_id = i.id)
         FROM intents i LEFT JOIN LATERAL (SELECT * FROM outcomes WHERE intent_id = i.id LIMIT 1) o ON true
         WHERE id = ANY($1)",
    );
    Ok(select.bind(ids).fetch_all(pool).await?)
}

/// The IDs of the last intent before `moment` and of the first after it, if there are any. Refusals
/// between the two may be on either side. They are found by halving, since no index has the times.
pub async fn ids_around(pool: &Pool, moment: DateTime<Utc>) -> Result<(Option<i64>, Option<i64>)> {
    let select = sqlx::query_as(
        "WITH RECURSIVE halves (low, high) AS (
             SELECT min(id), max(id) + 1 FROM intents
             UNION ALL
             SELECT CASE WHEN is_early THEN middle + 1 ELSE low END, CASE WHEN is_early THEN high ELSE middle END
             FROM halves, LATERAL (SELECT (low + high) / 2 AS middle) half, LATERAL (
                 SELECT accepted_at < $1 AS is_early FROM intents WHERE id >= middle ORDER BY id LIMIT 1) probe
             WHERE low < high)
         SELECT (SELECT max(id) FROM intents WHERE id < border), (SELECT min(id) FROM intents WHERE id >= border)
         FROM (SELECT max(low) AS border FROM halves) found",
    );
    Ok(select.bind(moment).fetch_one(pool).await?)
}
