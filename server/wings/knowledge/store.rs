//! All SQL on `knowledge`. Triggers keep the stored bytes in step, and remove a deleted agent's.

use sqlx::types::Json;
use uuid::Uuid;

use super::publication::{Publication, Summary, Texts};
use crate::{
    directory::agents::{Account, AgentId},
    platform::{changes::Edit, database::Pool, error::Result},
};

pub const PURGE: &str = "DELETE FROM knowledge WHERE agent_id = $1";

pub async fn summary(pool: &Pool, publisher: AgentId) -> Result<Option<Summary>> {
    let select = sqlx::query_as(
        "SELECT project, documents, bytes, published_at FROM knowledge WHERE agent_id = $1",
    );
    Ok(select.bind(publisher).fetch_optional(pool).await?)
}

pub async fn edition(pool: &Pool, publisher: AgentId) -> Result<Option<Uuid>> {
    let select = sqlx::query_scalar("SELECT edition FROM knowledge WHERE agent_id = $1");
    Ok(select.bind(publisher).fetch_optional(pool).await?)
}

pub async fn texts(pool: &Pool, publisher: AgentId) -> Result<Option<Texts>> {
    let select = sqlx::query_as("SELECT manifest, docs FROM knowledge WHERE agent_id = $1");
    Ok(select.bind(publisher).fetch_optional(pool).await?)
}

pub async fn save(
    edit: &mut Edit<'_>,
    publisher: &Account,
    Publication { name, texts }: &Publication,
) -> Result<Summary> {
    let upsert = sqlx::query_as(
        "INSERT INTO knowledge VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (agent_id) DO UPDATE
             SET project = $2, documents = $3, bytes = $4, published_at = $5, manifest = $6,
                 docs = $7, edition = DEFAULT
         RETURNING project, documents, bytes, published_at",
    )
    .bind(publisher.id)
    .bind(name)
    .bind(texts.docs.len() as i32)
    .bind(texts.bytes() as i32)
    .bind(edit.now)
    .bind(&texts.manifest)
    .bind(Json(&texts.docs));
    Ok(upsert.fetch_one(&mut **edit).await?)
}

/// Says whether there was anything to remove.
pub async fn remove(edit: &mut Edit<'_>, publisher: &Account) -> Result<bool> {
    let delete = sqlx::query(PURGE).bind(publisher.id);
    Ok(delete.execute(&mut **edit).await?.rows_affected() > 0)
}
