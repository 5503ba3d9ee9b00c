//! Each agent's own view of its peers. Only its owner sees it, and nothing else is computed from it.

mod notes;
mod page;
mod routes;
mod score;
mod store;
mod view;

use std::{collections::HashMap, slice, sync::Arc};

use beam_protocol::{
    BeamId,
    api::{Liveness, Outcome},
    beacon::BeaconId,
};
pub use routes::routes;

use self::{
    notes::Notes,
    view::{Dealings, PeerView},
};
use super::{
    accords,
    peers::{PeerName, Peers},
};
use crate::{
    delivery::{Access, Blocks, Meter},
    directory::{
        agents::{AgentId, Agents, LastSeen, Viewer, not_registered},
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        error::{Refusal, Result},
        limits::check_room,
    },
};

pub struct PeerTrust {
    platform: Platform,
    agents: Arc<Agents>,
    peers: Arc<Peers>,
    access: Arc<Access>,
    meter: Arc<Meter>,
}

impl PeerTrust {
    pub fn new(
        platform: &Platform,
        agents: &Arc<Agents>,
        peers: &Arc<Peers>,
        access: &Arc<Access>,
        meter: &Arc<Meter>,
    ) -> Arc<Self> {
        Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            peers: peers.clone(),
            access: access.clone(),
            meter: meter.clone(),
        })
    }

    /// The address behind `name`, which need not be registered: a peer may since have been deleted.
    async fn peer_of(&self, caller: &Caller, name: &PeerName) -> Result<BeamId> {
        let peer = self.peers.address(name).await?;
        if peer == *caller.id() {
            return Err(Refusal::invalid("an agent is not its own peer: name another"));
        }
        Ok(peer)
    }

    async fn record(
        &self,
        caller: &Caller,
        peer: &BeamId,
        outcome: Outcome,
        rtc: f64,
    ) -> Result<()> {
        self.agents.account_or_tombstone(peer).await?.ok_or_else(|| not_registered(peer))?;
        let mut edit = self.platform.edit().await?;
        let own = lock_as(&mut edit, caller.id(), caller.proof()).await?.id;
        let earlier = store::notes(&mut *edit, own, Some(peer)).await?.pop();
        let is_new = earlier.is_none();
        if is_new {
            check_room(store::count_peers(&mut edit, own).await?, "peers with recorded outcomes")?;
            self.meter.check_room(own)?;
        }
        let mut notes = earlier.map(|noted| noted.notes).unwrap_or_default();
        notes.record(outcome, rtc, edit.now.date_naive());
        store::save(&mut edit, own, peer, &notes).await?;
        edit.commit().await?;
        if is_new {
            self.meter.anticipate(own, Notes::BYTES);
        }
        Ok(())
    }

    async fn forget(&self, caller: &Caller, peer: &BeamId) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let own = lock_as(&mut edit, caller.id(), caller.proof()).await?.id;
        store::forget(&mut edit, own, peer).await?;
        edit.commit().await
    }

    async fn view(&self, owner: &BeamId, peer: BeamId) -> Result<PeerView> {
        let dealings = self.dealings(owner, Some(&peer)).await?.remove(&peer).unwrap_or_default();
        let seen = self.last_seen(owner, slice::from_ref(&peer)).await?.remove(&peer);
        Ok(self.judge(peer, dealings, seen.as_ref(), &self.access.blocks_of(owner).await?))
    }

    /// Also ends a block that the peer's key had before it was linked.
    async fn unblock(&self, caller: &Caller, peer: &BeamId) -> Result<()> {
        if let Some(seen) = self.last_seen(caller.id(), slice::from_ref(peer)).await?.get(peer) {
            self.access.unblock(caller, &key_address(seen)).await?;
        }
        self.access.unblock(caller, peer).await
    }

    /// Of all that the owner has recorded, bound or blocked by name.
    async fn views(&self, owner: &BeamId) -> Result<Vec<PeerView>> {
        let mut dealings = self.dealings(owner, None).await?;
        let blocks = self.access.blocks_of(owner).await?;
        for peer in blocks.named() {
            dealings.entry(peer.clone()).or_default();
        }
        let last_seen =
            self.last_seen(owner, &dealings.keys().cloned().collect::<Vec<_>>()).await?;
        let view = |(peer, dealings): (BeamId, Dealings)| {
            let seen = last_seen.get(&peer);
            self.judge(peer, dealings, seen, &blocks)
        };
        Ok(dealings.into_iter().map(view).collect())
    }

    /// With `only`, what it says of any other peer is incomplete.
    async fn dealings(
        &self,
        owner: &BeamId,
        only: Option<&BeamId>,
    ) -> Result<HashMap<BeamId, Dealings>> {
        let (pool, today) =
            (self.platform.db.search_pool(), self.platform.clock.now().date_naive());
        let own = self.agents.account(owner).await?.id;
        let mut dealings = HashMap::<_, Dealings>::new();
        for noted in store::notes(pool, own, only).await? {
            dealings.entry(noted.peer).or_default().add_notes(&noted.notes, today);
        }

        let mut bonds = accords::bonds(pool, own).await?;
        bonds.retain(|bond| bond.partner_of(own) != own);
        let partners: Vec<AgentId> = bonds.iter().map(|bond| bond.partner_of(own)).collect();
        let addresses = self.agents.addresses(&partners).await?;
        for (bond, partner) in bonds.iter().zip(partners) {
            if let Some(peer) = addresses.get(&partner) {
                dealings.entry(peer.clone()).or_default().add_accord(bond, partner, today);
            }
        }
        Ok(dealings)
    }

    async fn last_seen(
        &self,
        owner: &BeamId,
        peers: &[BeamId],
    ) -> Result<HashMap<BeamId, LastSeen>> {
        let viewer = Viewer::Agent(self.agents.account(owner).await?);
        let last_seen = self.agents.last_seen(&viewer, peers).await?;
        Ok(last_seen.into_iter().map(|seen| (seen.beam_id.clone(), seen)).collect())
    }

    fn judge(
        &self,
        peer: BeamId,
        dealings: Dealings,
        seen: Option<&LastSeen>,
        blocks: &Blocks,
    ) -> PeerView {
        let now = self.platform.clock.now();
        let liveness = seen.map_or(Liveness::Unknown, |seen| {
            Liveness::after(seen.last_seen.map(|at| now - at), seen.status)
        });
        let blocked = blocks.cover(&peer) || seen.is_some_and(|it| blocks.name(&key_address(it)));
        dealings.into_view(peer, liveness, blocked)
    }
}

/// The address that the agent's key has, or had, as a Beacon agent.
fn key_address(agent: &LastSeen) -> BeamId {
    BeaconId::of(&agent.public_key).beam_id()
}
