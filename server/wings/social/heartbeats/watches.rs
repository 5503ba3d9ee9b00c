//! An agent's wish to be told when another goes quiet, and the telling.

use beam_protocol::{BeamId, IntentDraft};
use chrono::{DateTime, Utc};
use serde_json::json;

use super::{
    Heartbeats, PeerLiveness, PeerPage,
    silence::Silence,
    store::{self, Watch},
};
use crate::{
    directory::{
        agents::{AgentId, Viewer},
        auth::{Caller, lock_as},
    },
    platform::{
        database::column,
        error::{Because, ErrorCode, Refusal, Result, status_of},
        http::Page,
        limits::check_room,
    },
    wings::social::peers::PeerName,
};

const NOTICE: &str = "beacon.silent";

impl Heartbeats {
    pub(super) async fn watch(&self, caller: &Caller, name: &PeerName) -> Result<()> {
        let peer = self.peers.resolve(name).await?;
        if peer.id == caller.account.id {
            return Err(Refusal::invalid("an agent cannot watch itself"));
        }
        self.meter.check_room(caller.account.id)?;
        let mut edit = self.platform.edit().await?;
        let watcher = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        watcher.check_not_suspended()?;
        check_room(store::count_other_watches(&mut edit, watcher.id, peer.id).await?, "watches")?;
        store::add_watch(&mut edit, watcher.id, peer.id).await?;
        edit.commit().await
    }

    pub(super) async fn unwatch(&self, caller: &Caller, name: &PeerName) -> Result<()> {
        caller.powers.check_may_change()?;
        let peer = self.peers.resolve(name).await?;
        if store::remove_watch(self.platform.db.pool(), caller.account.id, peer.id).await? {
            return Ok(());
        }
        Err(ErrorCode::NotFound.because(format!("{} does not watch {}", caller.id(), peer.beam_id)))
    }

    pub(super) async fn watched_by(&self, caller: &Caller, page: Page) -> Result<PeerPage> {
        let mut watches = store::watches(self.platform.db.pool(), caller.account.id, page).await?;
        let next_cursor = page.cut(&mut watches, |watch| watch.id);
        let peers = self.with_pulses(watches).await?.into_iter().map(|(_, pulse)| pulse).collect();
        Ok(PeerPage { peers, next_cursor })
    }

    /// A notice that cannot be stored is tried again at the next look.
    pub(super) async fn review_watches(&self) -> Result<()> {
        let pool = self.platform.db.pool();
        loop {
            let now = self.platform.clock.now();
            let due = self.with_pulses(store::due_watches(pool, now).await?).await?;
            if due.is_empty() {
                return Ok(());
            }
            let watchers = self.agents.addresses(&column(&due, |(it, _)| it.agent_id)).await?;
            let mut next_looks = Vec::new();
            for (watch, pulse) in &due {
                let silence = Silence::of(pulse.assessment, pulse.last_heartbeat_at, now);
                let untold = silence.crossed_at.filter(|at| Some(*at) != watch.told_of);
                if let (Some(crossed_at), Some(watcher)) = (untold, watchers.get(&watch.agent_id)) {
                    match self.tell(watcher, watch, pulse, crossed_at).await {
                        Err(why) if status_of(why.code).is_server_error() => return Err(why),
                        Err(why) => tracing::debug!(%watcher, %why, "a notice was not delivered"),
                        Ok(()) => {}
                    }
                }
                next_looks.push((watch.id, silence.next_look));
            }
            store::reschedule(pool, &next_looks).await?;
        }
    }

    async fn tell(
        &self,
        watcher: &BeamId,
        watch: &Watch,
        pulse: &PeerLiveness,
        crossed_at: DateTime<Utc>,
    ) -> Result<()> {
        let draft = IntentDraft::new(watcher.clone(), NOTICE, json!(pulse).to_string());
        let notice = self.broker.admit_attested(&BeamId::echo(), draft).await?;
        let mut edit = self.platform.edit().await?;
        if store::mark_told(&mut edit, watch.id, crossed_at).await? {
            let stored = self.broker.enqueue_within(&mut edit, notice).await?;
            edit.commit().await?;
            self.broker.mail_committed(stored);
        }
        Ok(())
    }

    async fn with_pulses(&self, watches: Vec<Watch>) -> Result<Vec<(Watch, PeerLiveness)>> {
        if watches.is_empty() {
            return Ok(Vec::new());
        }
        let records = self.agents.whole_records(&column(&watches, |watch| watch.peer_id)).await?;
        let (mut seen, mut kept) = (Vec::new(), Vec::new());
        for watch in watches {
            let Some(record) = records.get(&watch.peer_id) else { continue };
            let viewer =
                if record.private { self.viewer(watch.agent_id).await? } else { Viewer::Stranger };
            seen.push((watch.peer_id, record.clone().seen_by(&viewer)));
            kept.push(watch);
        }
        Ok(kept.into_iter().zip(self.pulses(seen).await?).collect())
    }

    async fn viewer(&self, watcher: AgentId) -> Result<Viewer> {
        let account =
            self.agents.account_or_tombstone(&self.agents.address(watcher).await?).await?;
        Ok(account.map_or(Viewer::Stranger, Viewer::Agent))
    }
}
