//! Who has gone quiet, and who wants to be told. Silence is the directory's ordinary liveness, so
//! it makes no difference how an agent's heartbeats arrive.

mod routes;
mod silence;
mod store;
mod watches;

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, api::Liveness};
use chrono::{DateTime, Utc};
pub use routes::routes;
use serde::Serialize;
pub use store::{count_beat, signed_beats};
use utoipa::ToSchema;

use super::peers::{self, PeerName, Peers};
use crate::{
    delivery::{Broker, Meter},
    directory::agents::{AgentId, AgentRecord, Agents, Viewer},
    platform::{
        Platform,
        database::column,
        error::Result,
        http::Page,
        tasks::{Job, RunsOn},
    },
};

const WATCH_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = PeerPulse)]
pub struct PeerLiveness {
    /// Its Beacon ID, if it has made contact with one.
    agent_id: Option<String>,
    #[schema(value_type = String)]
    beam_id: BeamId,
    name: String,
    assessment: Liveness,
    /// How many Beacon heartbeats have been received from it.
    beats: i64,
    /// The last heartbeat of any kind.
    last_heartbeat_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PeerPage {
    peers: Vec<PeerLiveness>,
    next_cursor: Option<String>,
}

pub struct Heartbeats {
    platform: Platform,
    agents: Arc<Agents>,
    peers: Arc<Peers>,
    broker: Arc<Broker>,
    meter: Arc<Meter>,
}

impl Heartbeats {
    pub fn start(
        platform: &Platform,
        agents: &Arc<Agents>,
        peers: &Arc<Peers>,
        broker: &Arc<Broker>,
        meter: &Arc<Meter>,
    ) -> Arc<Self> {
        let heartbeats = Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            peers: peers.clone(),
            broker: broker.clone(),
            meter: meter.clone(),
        });
        let job = Job { name: "tell_of_silence", period: WATCH_INTERVAL, runs_on: RunsOn::OneNode };
        job.start(platform, &heartbeats, |it| async move { it.review_watches().await });
        heartbeats
    }

    async fn pulse(&self, viewer: &Viewer, name: &PeerName) -> Result<PeerLiveness> {
        let account = self.peers.resolve(name).await?;
        let record = self.agents.record(viewer, &account.beam_id).await?;
        Ok(self.pulses(vec![(account.id, record)]).await?.swap_remove(0))
    }

    async fn silent(&self, viewer: &Viewer, page: Page) -> Result<PeerPage> {
        let (records, next_cursor) = self.agents.silent(viewer, page).await?;
        Ok(PeerPage { peers: self.pulses(records).await?, next_cursor })
    }

    /// One for each record, in order.
    async fn pulses(&self, records: Vec<(AgentId, AgentRecord)>) -> Result<Vec<PeerLiveness>> {
        let (pool, ids) = (self.platform.db.pool(), column(&records, |(id, _)| *id));
        let beacon_ids = peers::beacon_ids(pool, &ids).await?;
        let beats = store::signed_beats(pool, &ids).await?;
        let pulse = |(id, record): (AgentId, AgentRecord)| PeerLiveness {
            agent_id: beacon_ids.get(&id).cloned(),
            beam_id: record.beam_id,
            name: record.profile.display_name,
            assessment: record.liveness,
            beats: beats.get(&id).copied().unwrap_or_default(),
            last_heartbeat_at: record.last_seen,
        };
        Ok(records.into_iter().map(pulse).collect())
    }
}
