//! Project knowledge: an agent publishes a manifest and docs, and anyone can ask about them.

mod embedder;
mod publication;
mod routes;
mod screening;
mod store;
mod vectors;

use std::sync::Arc;

use beam_knowledge::{Knowledge, Server};
use beam_protocol::BeamId;
pub use embedder::KnowledgeEmbedder;
pub use routes::{mcp_routes, routes};
use serde_json::json;
use uuid::Uuid;

use self::{
    publication::{MAX_INDEX_BYTES, Publication, Summary, Upload},
    screening::Screening,
    vectors::ProjectVectors,
};
use crate::{
    delivery::Meter,
    directory::{
        agents::{Account, Agents, Viewer},
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        cache::Cache,
        embeddings::EmbeddingService,
        error::{Because, ErrorCode, Refusal, Result},
        limits::Address,
        memory::Part,
    },
};

pub struct Publications {
    platform: Platform,
    agents: Arc<Agents>,
    meter: Arc<Meter>,
    editions: Cache<BeamId, Option<Uuid>>,
    /// By edition, so that an index outlasts the other changes to its publisher's account.
    indexes: Cache<Uuid, Index>,
    screening: Screening,
    embedder: Option<Arc<KnowledgeEmbedder>>,
}

#[derive(Clone)]
struct Index {
    knowledge: Arc<Knowledge>,
    vectors: Option<Arc<ProjectVectors>>,
}

impl Index {
    /// Without vectors if there is no room for them.
    fn new(knowledge: Knowledge, embedder: Option<&Arc<KnowledgeEmbedder>>) -> Self {
        let knowledge = Arc::new(knowledge);
        let vectors = embedder.map(|embedder| ProjectVectors::new(embedder, &knowledge));
        let index = Self { knowledge, vectors };
        if index.bytes() <= MAX_INDEX_BYTES { index } else { Self { vectors: None, ..index } }
    }

    fn bytes(&self) -> usize {
        self.knowledge.bytes() + self.vectors.as_deref().map_or(0, ProjectVectors::max_bytes)
    }
}

impl Publications {
    pub fn new(
        platform: &Platform,
        agents: &Arc<Agents>,
        meter: &Arc<Meter>,
    ) -> anyhow::Result<Arc<Self>> {
        meter.purge_with(store::PURGE);
        let service = EmbeddingService::configured(&platform.config)?;
        Ok(Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            meter: meter.clone(),
            editions: Cache::per_account(
                &platform.changes,
                platform.memory.bytes_for(Part::SmallCache),
                |_| 0,
            ),
            indexes: Cache::large_and_unchanging(
                platform.memory.bytes_for(Part::KnowledgeIndexes),
                Index::bytes,
            ),
            screening: Screening::new(),
            embedder: service.map(|it| KnowledgeEmbedder::new(it, |why| tracing::warn!("{why}"))),
        }))
    }

    async fn publish(&self, caller: &Caller, address: Address, body: Upload) -> Result<Summary> {
        caller.check_full_scope()?;
        self.meter.check_room(self.publisher(&caller.viewer(), caller.id()).await?.id)?;
        let turn = self.screening.turn(address).await?;
        let publication = turn.run(move || Publication::check(&body)).await?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        let kept_before = Meter::kept_bytes(&mut edit, account.id).await?;
        let summary = store::save(&mut edit, &account, &publication).await?;
        let growth = Meter::kept_bytes(&mut edit, account.id).await?.saturating_sub(kept_before);
        self.meter.check_room_for(account.id, growth)?;
        let detail = json!({ "project": summary.project, "bytes": summary.bytes });
        edit.audit_own(caller.id(), "knowledge.publish", detail).await?;
        edit.commit().await?;
        self.meter.anticipate(account.id, growth);
        Ok(summary)
    }

    async fn unpublish(&self, caller: &Caller) -> Result<()> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        if store::remove(&mut edit, &account).await? {
            edit.audit_own(caller.id(), "knowledge.unpublish", json!({})).await?;
        }
        edit.commit().await
    }

    async fn summary(&self, viewer: &Viewer, id: &BeamId) -> Result<Summary> {
        let publisher = self.publisher(viewer, id).await?;
        store::summary(self.platform.db.pool(), publisher.id).await?.ok_or_else(|| unpublished(id))
    }

    /// What serves one MCP request about the agent's project.
    async fn tools(&self, viewer: &Viewer, id: &BeamId, address: Address) -> Result<Server> {
        let permit = self.screening.call()?;
        let publisher = self.publisher(viewer, id).await?;
        let edition =
            self.editions.get(id, || store::edition(self.platform.db.pool(), publisher.id));
        let edition = edition.await?.ok_or_else(|| unpublished(id))?;
        let index = self.indexes.get(&edition, || self.load(&publisher, address)).await?;
        // What a private org has published is not sent to the embeddings service.
        let server = match index.vectors.filter(|_| !publisher.private) {
            Some(vectors) => vectors.server(self.charge_for_embedding(address)),
            None => Server::new(index.knowledge),
        };
        Ok(server.holding(permit))
    }

    /// Anyone may publish and ask, and the operator may be paying for each text.
    fn charge_for_embedding(&self, address: Address) -> impl Fn() -> bool + use<> {
        let platform = self.platform.clone();
        move || {
            !platform.tasks.draining.is_cancelled()
                && platform.limits.embedded_needs.charge(&address).is_ok()
        }
    }

    async fn load(&self, publisher: &Account, address: Address) -> Result<Index> {
        // The turn comes first, so that those who wait for one hold no docs.
        let turn = self.screening.turn(address).await?;
        let texts = store::texts(self.platform.db.pool(), publisher.id).await?;
        let texts = texts.ok_or_else(|| unpublished(&publisher.beam_id))?;
        let embedder = self.embedder.clone();
        turn.run(move || Ok(Index::new(Knowledge::new(texts.project()?), embedder.as_ref()))).await
    }

    async fn publisher(&self, viewer: &Viewer, id: &BeamId) -> Result<Arc<Account>> {
        let account = self.agents.account(id).await?;
        viewer.check_sees(&account)?;
        account.check_not_suspended().map(|()| account)
    }
}

fn unpublished(id: &BeamId) -> Refusal {
    ErrorCode::NotFound.because(format!("{id} has published no project knowledge"))
}
