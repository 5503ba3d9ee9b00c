//! What one agent makes of another, put together from its notes, accords, heartbeats and rules.

use beam_protocol::{BeamId, api::Liveness, beacon::accord::State};
use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    notes::Notes,
    score::{Balance, Count},
};
use crate::{
    directory::agents::AgentId,
    wings::social::{accords::Bond, rounding::round},
};

/// All that an agent has been through with one peer.
#[derive(Default)]
pub struct Dealings {
    balance: Balance,
    recorded: Count,
    accords: Count,
    rtc_volume: f64,
}

impl Dealings {
    pub fn add_notes(&mut self, notes: &Notes, today: NaiveDate) {
        for (count, age) in notes.by_age(today) {
            self.balance.add(count, age);
            self.recorded += count;
        }
        self.rtc_volume += notes.rtc_volume;
    }

    /// An active accord is one good interaction, and each breach that `peer` admitted a bad one.
    pub fn add_accord(&mut self, bond: &Bond, peer: AgentId, today: NaiveDate) {
        let conduct = bond.conduct;
        let breaches = if bond.proposer == peer {
            conduct.breaches_by_proposer
        } else {
            conduct.breaches_by_peer
        };
        let count = Count {
            good: u64::from(bond.state == State::Active),
            bad: breaches.unsigned_abs().into(),
        };
        self.balance.add(count, (today - bond.updated_at.date_naive()).num_days());
        self.accords += count;
    }

    pub fn into_view(mut self, beam_id: BeamId, liveness: Liveness, blocked: bool) -> PeerView {
        match liveness {
            Liveness::Healthy => self.balance.add_heartbeats(true),
            Liveness::PresumedDead => self.balance.add_heartbeats(false),
            _ => {}
        }
        let Self { balance, recorded, accords, rtc_volume } = self;
        let (score, rtc_volume) = (balance.score(), round(rtc_volume, 6));
        PeerView { beam_id, score, balance, rtc_volume, recorded, accords, liveness, blocked }
    }
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PeerView {
    #[schema(value_type = String)]
    pub beam_id: BeamId,
    /// From -1 to 1, and 0 for a stranger.
    pub score: f64,
    #[serde(flatten)]
    balance: Balance,
    rtc_volume: f64,
    /// The outcomes that the agent recorded.
    recorded: Count,
    /// Their active accords, and the breaches that the peer admitted.
    accords: Count,
    liveness: Liveness,
    /// A rule of the agent denies the peer every intent. That leaves the score alone.
    blocked: bool,
}
