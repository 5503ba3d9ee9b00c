//! Project knowledge: an agent publishes a manifest and docs, and anyone can ask about them.

mod publication;
mod routes;
mod screening;
mod store;

use std::sync::Arc;

use beam_knowledge::{Knowledge, Server};
use beam_protocol::BeamId;
pub use routes::{mcp_routes, routes};
use serde_json::json;
use uuid::Uuid;

use self::{
    publication::{Publication, Summary, Upload},
    screening::Screening,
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
    indexes: Cache<Uuid, Arc<Knowledge>>,
    screening: Screening,
}

impl Publications {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, meter: &Arc<Meter>) -> Arc<Self> {
        meter.purge_with(store::PURGE);
        Arc::new(Self {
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
                |knowledge: &Arc<Knowledge>| knowledge.bytes(),
            ),
            screening: Screening::new(),
        })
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
        let knowledge = self.indexes.get(&edition, || self.load(&publisher, address)).await?;
        Ok(Server::new(knowledge).holding(permit))
    }

    async fn load(&self, publisher: &Account, address: Address) -> Result<Arc<Knowledge>> {
        // The turn comes first, so that those who wait for one hold no docs.
        let turn = self.screening.turn(address).await?;
        let texts = store::texts(self.platform.db.pool(), publisher.id).await?;
        let texts = texts.ok_or_else(|| unpublished(&publisher.beam_id))?;
        turn.run(move || Ok(Arc::new(Knowledge::new(texts.project()?)))).await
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
