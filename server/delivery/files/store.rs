//! All SQL on `files`, `file_chunks` and `file_bytes`.
//!
//! Every change of size passes through the one row that has the total. So it comes last in its
//! transaction, and before any agent's row.

use std::ops::Range;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::{
    budget::{Charged, signed},
    remote::RemoteFile,
    upload::Upload,
};
use crate::{
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, column},
        error::Result,
    },
};

/// A file without its bytes.
#[derive(sqlx::FromRow)]
pub struct FileHead {
    pub(super) id: Uuid,
    pub name: String,
    pub media_type: String,
    #[sqlx(try_from = "i64")]
    pub size: u64,
    pub sha256: [u8; 32],
    #[sqlx(skip)]
    pub(super) remote: Option<RemoteFile>,
}

/// For all but a file's last chunk, whose commit waits for the disk and so for these too.
pub(super) async fn commit_without_waiting(edit: &mut Edit<'_>) -> Result<()> {
    sqlx::query("SET LOCAL synchronous_commit = off").execute(&mut **edit).await?;
    Ok(())
}

pub(super) async fn create(edit: &mut Edit<'_>, file: &Upload) -> Result<()> {
    let insert = "INSERT INTO files (id, owner, name, media_type, size, expires_at)
        VALUES ($1, $2, $3, $4, 0, $5)";
    let insert = sqlx::query(insert).bind(file.id).bind(file.owner).bind(&file.name);
    insert.bind(&file.media_type).bind(edit.now).execute(&mut **edit).await?;
    Ok(())
}

/// False if the stored file does not end where this chunk begins.
pub(super) async fn append(
    edit: &mut Edit<'_>,
    file: &Upload,
    chunk: &[u8],
    sha256: Option<[u8; 32]>,
    expires_at: DateTime<Utc>,
) -> Result<bool> {
    let insert = sqlx::query(
        "WITH grown AS (
             UPDATE files SET size = size + length($3::bytea), sha256 = $4, expires_at = $5
             WHERE id = $1 AND size = $2 RETURNING id)
         INSERT INTO file_chunks SELECT id, $2, $3 FROM grown",
    );
    let insert = insert.bind(file.id).bind(signed(file.size)).bind(chunk).bind(sha256);
    Ok(insert.bind(expires_at).execute(&mut **edit).await?.rows_affected() > 0)
}

/// Returns the amounts with `bytes` added.
pub(super) async fn charge(edit: &mut Edit<'_>, owner: AgentId, bytes: i64) -> Result<Charged> {
    let add = sqlx::query_as(
        "WITH added AS (
             INSERT INTO file_bytes VALUES (0, $2), ($1, $2)
             ON CONFLICT (owner) DO UPDATE SET bytes = file_bytes.bytes + $2 RETURNING owner, bytes)
         SELECT max(bytes) FILTER (WHERE owner = $1) AS own, max(bytes) FILTER (WHERE owner = 0) AS total
         FROM added",
    );
    Ok(add.bind(owner).bind(bytes).fetch_one(&mut **edit).await?)
}

pub(super) async fn charged(pool: &Pool, owner: AgentId) -> Result<Charged> {
    let select = sqlx::query_as(
        "SELECT coalesce((SELECT bytes FROM file_bytes WHERE owner = $1), 0) AS own,
             coalesce((SELECT bytes FROM file_bytes WHERE owner = 0), 0) AS total",
    );
    Ok(select.bind(owner).fetch_one(pool).await?)
}

pub(super) async fn total(pool: &Pool) -> Result<i64> {
    let select = sqlx::query_scalar("SELECT bytes FROM file_bytes WHERE owner = 0");
    Ok(select.fetch_optional(pool).await?.unwrap_or_default())
}

/// The agents at these `places`, the largest first.
pub(super) async fn holdings(pool: &Pool, places: Range<i64>) -> Result<Vec<(AgentId, i64)>> {
    let select = "SELECT owner, bytes FROM file_bytes WHERE owner <> 0 AND bytes > 0
        ORDER BY 2 DESC, 1 OFFSET $1 LIMIT $2 - $1";
    Ok(sqlx::query_as(select).bind(places.start).bind(places.end).fetch_all(pool).await?)
}

/// `None` unless the file is whole and has not expired.
pub(super) async fn head(pool: &Pool, id: Uuid, now: DateTime<Utc>) -> Result<Option<FileHead>> {
    let select = "SELECT id, name, media_type, size, sha256 FROM files
        WHERE id = $1 AND sha256 IS NOT NULL AND (expires_at > $2) IS TRUE";
    Ok(sqlx::query_as(select).bind(id).bind(now).fetch_optional(pool).await?)
}

pub(super) async fn owner(pool: &Pool, id: Uuid) -> Result<Option<AgentId>> {
    let select = sqlx::query_scalar("SELECT owner FROM files WHERE id = $1");
    Ok(select.bind(id).fetch_optional(pool).await?)
}

/// The start of `range`, as far as one chunk has it. Never empty.
pub(super) async fn piece(pool: &Pool, id: Uuid, range: &Range<u64>) -> Result<Option<Vec<u8>>> {
    let select = sqlx::query_scalar(
        "SELECT substr(bytes, ($2 - start + 1)::int4, least($3 - $2, length(bytes))::int4)
         FROM file_chunks WHERE file_id = $1 AND start <= $2 ORDER BY start DESC LIMIT 1",
    );
    let select = select.bind(id).bind(signed(range.start)).bind(signed(range.end));
    Ok(select.fetch_optional(pool).await?.filter(|piece: &Vec<u8>| !piece.is_empty()))
}

/// The first files that meet the condition, until they have about as many bytes as one statement
/// removes quickly.
macro_rules! first_few {
    ($condition:literal) => {
        sqlx::query_scalar(concat!(
            "SELECT id FROM (
                 SELECT id, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS before
                 FROM (SELECT id, size FROM files WHERE ",
            $condition,
            " LIMIT 1000) first) counted WHERE before < 64 << 20"
        ))
    };
}

pub(super) async fn expired(pool: &Pool, now: DateTime<Utc>) -> Result<Vec<Uuid>> {
    Ok(first_few!("expires_at <= $1").bind(now).fetch_all(pool).await?)
}

pub(super) async fn owned_by(pool: &Pool, owner: AgentId) -> Result<Vec<Uuid>> {
    Ok(first_few!("owner = $1").bind(owner).fetch_all(pool).await?)
}

/// Refunds each file's bytes and `row_bytes`.
pub(super) async fn remove(edit: &mut Edit<'_>, ids: &[Uuid], row_bytes: i64) -> Result<()> {
    let delete = sqlx::query_as("DELETE FROM files WHERE id = ANY($1) RETURNING owner, size + $2");
    let gone: Vec<(AgentId, i64)> = delete.bind(ids).bind(row_bytes).fetch_all(&mut **edit).await?;
    let refund = sqlx::query(
        "INSERT INTO file_bytes
         SELECT coalesce(owner, 0), -coalesce(sum(bytes), 0)
         FROM unnest($1::int8[], $2::int8[]) AS gone (owner, bytes) GROUP BY ROLLUP (owner) ORDER BY 1
         ON CONFLICT (owner) DO UPDATE SET bytes = file_bytes.bytes + excluded.bytes",
    );
    let refund = refund.bind(column(&gone, |file| file.0)).bind(column(&gone, |file| file.1));
    refund.execute(&mut **edit).await?;
    Ok(())
}
