//! The directories of a run: one for everybody, or one for the senders and one for the recipients.

use std::{fmt, sync::Arc};

use beam_protocol::AgentName;
use tokio_util::task::AbortOnDropHandle;

use super::{recipient::Recipient, rig::Rig};
use crate::support::{Agent, Dns, Proxy, eventually};

/// With one directory, both are the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Senders,
    Recipients,
}

pub struct Network {
    /// The senders' comes first, and the recipients' last.
    rigs: Vec<Rig>,
    /// One for each rig.
    probes: Vec<Agent>,
    federation: Option<Federation>,
}

struct Federation {
    /// An agent beside the recipients that only answers probes.
    far_end: AgentName,
    _answering: AbortOnDropHandle<()>,
    _dns: Dns,
}

impl Network {
    pub async fn of_one(nodes: usize) -> Self {
        Self::of(vec![Rig::start(nodes).await], None).await
    }

    pub async fn of_two() -> Self {
        let dns = Dns::start().await;
        let (near, far) =
            tokio::join!(Rig::federating("quay", &dns), Rig::federating("harbor", &dns));
        let agent = far.agent(7, "far-end").await;
        let answering = Recipient::new(&agent, &far.addresses, &Arc::default()).hold_socket("");
        let federation = Federation {
            far_end: far.name_of(&agent),
            _answering: AbortOnDropHandle::new(tokio::spawn(answering)),
            _dns: dns,
        };
        Self::of(vec![near, far], Some(federation)).await
    }

    async fn of(rigs: Vec<Rig>, federation: Option<Federation>) -> Self {
        let mut probes = Vec::new();
        for rig in &rigs {
            probes.push(rig.agent(1, "probe").await);
        }
        Self { rigs, probes, federation }
    }

    pub fn federates(&self) -> bool {
        self.federation.is_some()
    }

    pub fn rigs(&self) -> &[Rig] {
        &self.rigs
    }

    pub fn rig(&self, side: Side) -> &Rig {
        &self.rigs[self.place_of(side)]
    }

    pub fn rig_mut(&mut self, side: Side) -> &mut Rig {
        let place = self.place_of(side);
        &mut self.rigs[place]
    }

    pub fn probe(&self, side: Side) -> &Agent {
        &self.probes[self.place_of(side)]
    }

    /// The way there, the way back, or both.
    pub fn links(&self, choice: usize) -> Vec<&Proxy> {
        let (there, back) = (&self.rig(Side::Recipients).link, &self.rig(Side::Senders).link);
        match choice % 3 {
            0 => vec![there],
            1 => vec![back],
            _ => vec![there, back],
        }
    }

    /// Waits until every node serves, and an intent gets from one directory to the other and back.
    pub async fn await_service(&self) {
        for (rig, probe) in self.rigs.iter().zip(&self.probes) {
            rig.await_service(probe).await;
        }
        if let Some(Federation { far_end, .. }) = &self.federation {
            let (rig, probe) = (self.rig(Side::Senders), self.probe(Side::Senders));
            let crosses = async || rig.relays(probe, probe.intent_to(far_end, "{}")).await;
            eventually("the other directory answers", crosses).await;
        }
    }

    fn place_of(&self, side: Side) -> usize {
        match side {
            Side::Senders => 0,
            Side::Recipients => self.rigs.len() - 1,
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {} node(s)", self.rigs.len(), self.rigs[0].node_count())
    }
}
