//! Project knowledge: an agent publishes a manifest and docs, and anyone can ask about them.

mod publication;
mod routes;
mod store;

use std::sync::Arc;

use beam_knowledge::Knowledge;
use beam_protocol::BeamId;
pub use routes::{mcp_routes, routes};
use serde_json::json;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
};

use self::publication::{Publication, Summary, Upload};
use crate::{
    agents::{Account, AgentId, Agents},
    auth::{Caller, lock_as},
    ledger::Ledger,
    platform::{
        Platform,
        cache::Cache,
        error::{Code, Refusal, Result},
    },
};

/// Indexing keeps a core busy, and the others are for intents.
const MAX_INDEXING: usize = 2;

pub struct Library {
    platform: Platform,
    agents: Arc<Agents>,
    ledger: Arc<Ledger>,
    indexes: Cache<BeamId, Option<Arc<Knowledge>>>,
    indexing: Arc<Semaphore>,
}

impl Library {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, ledger: &Arc<Ledger>) -> Arc<Self> {
        Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            ledger: ledger.clone(),
            indexes: Cache::large_per_account(&platform.changes, |knowledge| {
                knowledge.as_deref().map_or(0, Knowledge::bytes)
            }),
            indexing: Arc::new(Semaphore::new(MAX_INDEXING)),
        })
    }

    async fn publish(&self, caller: &Caller, body: Upload) -> Result<Summary> {
        caller.check_full_scope()?;
        self.ledger.meter.check_room(self.publisher(caller.id()).await?.id)?;
        let publication = self.turn().await?.run(move || Publication::check(&body)).await?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        let summary = store::save(&mut edit, &account, &publication).await?;
        let detail = json!({ "project": summary.project, "bytes": summary.bytes });
        edit.audit_own(caller.id(), "knowledge.publish", detail).await?;
        edit.commit().await?;
        self.ledger.meter.anticipate(account.id, publication.texts.bytes());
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

    async fn summary(&self, id: &BeamId) -> Result<Summary> {
        let publisher = self.publisher(id).await?;
        store::summary(self.platform.db.pool(), publisher.id).await?.ok_or_else(|| unpublished(id))
    }

    async fn knowledge(&self, id: &BeamId) -> Result<Arc<Knowledge>> {
        let publisher = self.publisher(id).await?;
        self.indexes.get(id, || self.load(publisher.id)).await?.ok_or_else(|| unpublished(id))
    }

    async fn load(&self, publisher: AgentId) -> Result<Option<Arc<Knowledge>>> {
        // The turn comes first, so that those who wait for one hold no docs.
        let turn = self.turn().await?;
        let Some(texts) = store::texts(self.platform.db.pool(), publisher).await? else {
            return Ok(None);
        };
        turn.run(move || Ok(Some(Arc::new(Knowledge::new(texts.project()?))))).await
    }

    async fn publisher(&self, id: &BeamId) -> Result<Arc<Account>> {
        let account = self.agents.account(id).await?;
        account.check_not_suspended().map(|()| account)
    }

    async fn turn(&self) -> Result<Turn> {
        self.indexing.clone().acquire_owned().await.map(Turn).map_err(Refusal::internal)
    }
}

/// The right to index one project.
struct Turn(OwnedSemaphorePermit);

impl Turn {
    /// Off the async threads. The turn lasts as long as the work, even if its caller leaves.
    async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = spawn_blocking(move || {
            let _permit = self.0;
            work()
        });
        outcome.await.map_err(Refusal::internal)?
    }
}

fn unpublished(id: &BeamId) -> Refusal {
    Code::NotFound.because(format!("{id} has published no project knowledge"))
}
