//! The rows that the index is made from, and all SQL that writes `embeddings`.

use beam_protocol::BeamId;
use beam_search::{Listing, Vector};
use sha2::{Digest, Sha256};

use crate::{
    directory::agents::AgentId,
    platform::{
        changes::Edit,
        database::{Pool, column},
        error::Result,
    },
};

/// Small models read no further, and some servers refuse what their model cannot read.
const MAX_EMBEDDED_CHARS: usize = 2000;

#[derive(sqlx::FromRow)]
pub struct IndexedRow {
    pub id: AgentId,
    #[sqlx(try_from = "String")]
    pub beam_id: BeamId,
    listed: bool,
    private: bool,
    display_name: String,
    description: String,
    capabilities: Vec<String>,
    examples: Vec<String>,
    domain: Option<String>,
    trust: i16,
    webhook_works: bool,
    text_hash: Option<[u8; 32]>,
    vector: Option<Vec<u8>>,
}

impl IndexedRow {
    /// `None` for an agent that is unlisted, suspended or deleted.
    pub fn listing(&self) -> Option<Listing<'_>> {
        self.listed.then(|| Listing {
            key: self.id.0,
            id: &self.beam_id,
            name: &self.display_name,
            description: &self.description,
            capabilities: &self.capabilities,
            examples: &self.examples,
            domain: self.domain.as_deref(),
            trust: self.trust.unsigned_abs(),
            has_webhook: self.webhook_works,
            is_private: self.private,
            vector: self.vector(),
        })
    }

    /// What it does, for a model. A name is often a brand that misleads one, so it serves only where
    /// there is nothing else.
    pub fn text_to_embed(&self) -> String {
        let capabilities = self.capabilities.join(", ");
        let parts = [&self.description, &capabilities].into_iter().chain(&self.examples);
        let parts: Vec<_> = parts.map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
        let text = if parts.is_empty() { self.display_name.clone() } else { parts.join("\n") };
        text.chars().take(MAX_EMBEDDED_CHARS).collect()
    }

    /// `None` if none is stored for the profile as it is now.
    fn vector(&self) -> Option<Vector> {
        let stored = self.vector.as_deref().filter(|_| self.text_hash == Some(self.hash()));
        stored.map(Vector::from_bytes)
    }

    fn hash(&self) -> [u8; 32] {
        Sha256::digest(self.text_to_embed()).into()
    }
}

/// The agents that meet `$rest`, with their embeddings by the model `$1`.
macro_rules! select {
    ($rest:literal) => {
        sqlx::query_as(concat!(
            "SELECT id, beam_id, listed, private, display_name, coalesce(description, '') AS description,
                 capabilities, examples, coalesce(own_domain, inherited_domain) AS domain, trust,
                 webhook_works, text_hash, vector
             FROM agents LEFT JOIN LATERAL (
                 SELECT * FROM embeddings WHERE $1::text IS NOT NULL AND agent_id = id AND model = $1 LIMIT 1
             ) embedded ON true WHERE ",
            $rest
        ))
    };
}

pub async fn named(pool: &Pool, model: Option<&str>, agents: &[BeamId]) -> Result<Vec<IndexedRow>> {
    Ok(select!("beam_id = ANY($2)")
        .bind(model)
        .bind(column(agents, BeamId::as_str))
        .fetch_all(pool)
        .await?)
}

pub async fn numbered(pool: &Pool, model: Option<&str>, keys: &[i64]) -> Result<Vec<IndexedRow>> {
    Ok(select!("id = ANY($2)").bind(model).bind(keys).fetch_all(pool).await?)
}

pub async fn after(
    pool: &Pool,
    model: Option<&str>,
    key: i64,
    count: usize,
) -> Result<Vec<IndexedRow>> {
    Ok(select!("id > $2 ORDER BY id LIMIT $3")
        .bind(model)
        .bind(key)
        .bind(count as i64)
        .fetch_all(pool)
        .await?)
}

pub async fn save_vectors(
    edit: &mut Edit<'_>,
    model: &str,
    embedded: &[(&IndexedRow, Vector)],
) -> Result<()> {
    sqlx::query(
        "INSERT INTO embeddings (model, agent_id, text_hash, vector)
         SELECT $1, * FROM unnest($2::int8[], $3::bytea[], $4::bytea[]) AS new (agent, hash, vector)
         WHERE (SELECT NOT deleted FROM agents WHERE id = agent) ORDER BY agent
         ON CONFLICT (agent_id) DO UPDATE
         SET model = $1, text_hash = excluded.text_hash, vector = excluded.vector",
    )
    .bind(model)
    .bind(column(embedded, |(row, _)| row.id))
    .bind(column(embedded, |(row, _)| row.hash()))
    .bind(column(embedded, |(_, vector)| vector.to_bytes()))
    .execute(&mut **edit)
    .await?;
    Ok(())
}
