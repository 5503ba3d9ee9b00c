//! Who is registered: accounts, public records, search and browsing.

mod account;
mod counts;
mod edits;
mod lookups;
mod membership;
mod profile;
mod record;
mod search;
mod stand_in;
mod store;
mod viewer;

use std::{collections::HashMap, sync::Arc};

pub use account::{Account, AgentId};
use beam_protocol::{
    BeamId, PublicKey,
    api::{Liveness, Visibility},
};
pub use counts::{CapabilityCount, Headcount, LastSeen, ListedAgent};
pub use edits::{Activity, record_activity, record_webhook_posts};
pub use membership::{Sponsorship, set_org_sponsor};
pub use profile::{Capabilities, Examples, Profile, ProfileChanges};
pub use record::{AgentRecord, ConnectedAgents, Connectivity};
pub use search::{AgentPage, BrowsePage, BrowseQuery, Cursor, NEED_PATIENCE, SearchQuery};
pub use stand_in::RemoteDetails;
pub use viewer::Viewer;

use self::{lookups::LookUp, record::RecordRow, search::Engine};
use crate::platform::{
    Platform,
    batch::Batcher,
    cache::Cache,
    changes::Change,
    error::{Because, ErrorCode, Refusal, Result},
    http::Page,
    memory::Part,
};

pub struct Agents {
    platform: Platform,
    connections: Arc<dyn ConnectedAgents>,
    /// Apart from the records, which change with every heartbeat and would keep evicting the
    /// keys that each frame needs.
    accounts: Cache<BeamId, Option<Arc<Account>>>,
    records: Cache<BeamId, Option<Arc<RecordRow>>>,
    lookups: Batcher<LookUp>,
    engine: Engine,
}

impl Agents {
    /// Also makes sure that the echo agent has its row, under the directory's own key. It returns once
    /// every listed agent can be found.
    pub async fn start(
        platform: &Platform,
        connections: Arc<dyn ConnectedAgents>,
    ) -> anyhow::Result<Arc<Self>> {
        let echo = Profile {
            description: Some("Answers any intent with its payload.".to_owned()),
            visibility: Visibility::Unlisted,
            ..Profile::named("Echo")
        };
        let mut edit = platform.edit().await?;
        Account::insert(&mut edit, &BeamId::echo(), &platform.key.public, &echo).await?;
        edit.commit().await?;

        let (changes, capacity) = (&platform.changes, platform.memory.bytes_for(Part::LargeCache));
        Ok(Arc::new(Self {
            platform: platform.clone(),
            connections,
            accounts: Cache::per_account(changes, capacity, |_| size_of::<Account>()),
            records: Cache::new(
                changes,
                capacity,
                |change| match change {
                    Change::Account(id) | Change::Record(id) => Some(id),
                    _ => None,
                },
                |row| row.as_deref().map_or(0, RecordRow::bytes),
            ),
            lookups: Batcher::start(platform, LookUp(platform.db.pool().clone())),
            engine: Engine::start(platform).await?,
        }))
    }

    /// The account of an agent that is registered here, or 404. A stand-in is refused.
    pub async fn account(&self, id: &BeamId) -> Result<Arc<Account>> {
        let account = self.account_or_stand_in(id).await?;
        account.check_not_remote().map(|()| account)
    }

    pub async fn account_or_stand_in(&self, id: &BeamId) -> Result<Arc<Account>> {
        let account = self.account_or_tombstone(id).await?;
        account.filter(|account| !account.deleted).ok_or_else(|| not_registered(id))
    }

    /// The account of an agent that is registered, or once was.
    pub async fn account_or_tombstone(&self, id: &BeamId) -> Result<Option<Arc<Account>>> {
        let load =
            || async { Ok(store::account(self.platform.db.pool(), id).await?.map(Arc::new)) };
        self.accounts.get(id, load).await
    }

    pub async fn record(&self, viewer: &Viewer, id: &BeamId) -> Result<AgentRecord> {
        Ok(self.whole_record(id).await?.seen_by(viewer))
    }

    /// For the directory's own decisions, since it hides nothing of a private agent.
    pub async fn whole_record(&self, id: &BeamId) -> Result<AgentRecord> {
        let load = || self.lookups.call(id.clone());
        let row = self.records.get(id, load).await?.ok_or_else(|| not_registered(id))?;
        Ok(self.present(RecordRow::clone(&row)))
    }

    /// The records behind these row IDs, of deleted agents too, and with nothing hidden.
    pub async fn whole_records(&self, ids: &[AgentId]) -> Result<HashMap<AgentId, AgentRecord>> {
        let rows = store::records(self.platform.db.pool(), ids).await?;
        Ok(rows.into_iter().map(|row| (row.id, self.present(row.record))).collect())
    }

    /// The listed agents that are concerning or presumed dead, and the next cursor.
    pub async fn silent(
        &self,
        viewer: &Viewer,
        page: Page,
    ) -> Result<(Vec<(AgentId, AgentRecord)>, Option<String>)> {
        let since = self.platform.clock.now() - Liveness::CONCERNING_AFTER;
        let mut rows =
            store::silent(self.platform.db.search_pool(), since, &viewer.sight(), page).await?;
        let page = page.fitting(&rows, |row| row.record.bytes());
        let next_cursor = page.cut(&mut rows, |row| row.id.0);
        Ok((rows.into_iter().map(|row| (row.id, self.present(row.record))).collect(), next_cursor))
    }

    pub async fn is_key_of_suspended(&self, key: &PublicKey) -> Result<bool> {
        store::is_key_of_suspended(self.platform.db.pool(), key).await
    }

    /// Whether a socket has ever proved to be this agent's, as far as that is written.
    pub async fn has_proven_socket(&self, agent: AgentId) -> Result<bool> {
        store::has_proven_socket(self.platform.db.pool(), agent).await
    }

    /// The last heartbeat that was written.
    pub async fn last_beat(&self, agent: AgentId) -> Result<Activity> {
        store::last_beat(self.platform.db.pool(), agent).await
    }

    /// The domain that the agent has verified itself, and not inherited from its org.
    pub async fn own_domain(&self, agent: AgentId) -> Result<Option<String>> {
        store::own_domain(self.platform.db.pool(), agent).await
    }

    pub fn connections(&self) -> &dyn ConnectedAgents {
        &*self.connections
    }

    /// The Beam IDs behind these row IDs.
    pub async fn addresses(&self, ids: &[AgentId]) -> Result<HashMap<AgentId, BeamId>> {
        store::addresses(self.platform.db.pool(), ids).await
    }

    pub async fn address(&self, id: AgentId) -> Result<BeamId> {
        let address = self.addresses(&[id]).await?.remove(&id);
        address.ok_or_else(|| Refusal::internal("an agent's row has gone"))
    }

    fn present(&self, row: RecordRow) -> AgentRecord {
        let connectivity = self.connections.connectivity(&row.beam_id);
        let mut record = AgentRecord::new(row, connectivity, self.platform.clock.now());
        record.address.take_if(|_| !self.platform.config.federates());
        record
    }
}

pub fn not_registered(id: &BeamId) -> Refusal {
    ErrorCode::NotFound
        .because(format!("{id} is not registered here: check the ID, or register it"))
}
