//! Starts the wing's services on top of the core's, and hands each to the routes that ask for it.

use std::sync::Arc;

use super::{
    accords::Accords,
    atlas::Atlas,
    cards::Cards,
    heartbeats::Heartbeats,
    inbox::{BeaconInbox, BeaconInboxParts},
    maydays::Maydays,
    peer_trust::PeerTrust,
    peers::Peers,
};
use crate::{
    delivery::Broker,
    directory::{agents::Agents, keys::KeyHistory, trust::Trust},
    platform::{Platform, http::Provides},
};

/// What is charged to an agent. An accord goes as a whole, since its history is a chain of hashes.
const PURGES: [&str; 6] = [
    "DELETE FROM beacon_cards WHERE agent_id = $1",
    "DELETE FROM beacon_watches WHERE agent_id = $1",
    "DELETE FROM beacon_offers WHERE agent_id = $1",
    "DELETE FROM beacon_maydays WHERE agent_id = $1",
    "DELETE FROM peer_notes WHERE agent_id = $1",
    "DELETE FROM beacon_accords accord USING beacon_keys own
     WHERE own.agent_id = $1 AND own.beacon_id IN (accord.proposer, accord.peer)
         AND EXISTS (SELECT FROM beacon_accord_events e WHERE e.accord = accord.id AND e.agent_id = $1)",
];

/// What the wing needs of the core.
pub struct SocialParts<'a> {
    pub agents: &'a Arc<Agents>,
    pub keys: &'a Arc<KeyHistory>,
    pub trust: &'a Arc<Trust>,
    pub broker: &'a Arc<Broker>,
}

macro_rules! social {
    ($($visibility:vis $field:ident: $service:ty,)*) => {
        pub struct Social {
            $($visibility $field: Arc<$service>,)*
        }

        $(impl<S: Provides<Social>> Provides<$service> for S {
            fn provide(&self) -> &Arc<$service> {
                &Provides::<Social>::provide(self).$field
            }
        })*
    };
}

social! {
    pub inbox: BeaconInbox,
    cards: Cards,
    heartbeats: Heartbeats,
    accords: Accords,
    maydays: Maydays,
    atlas: Atlas,
    peer_trust: PeerTrust,
}

impl Social {
    pub fn start(platform: &Platform, parts: SocialParts<'_>) -> anyhow::Result<Arc<Self>> {
        let SocialParts { agents, keys, trust, broker } = parts;
        let (access, meter) = (broker.access(), broker.meter());
        PURGES.into_iter().for_each(|delete| meter.purge_with(delete));
        let peers = Peers::new(platform, agents, keys);
        let accords = Accords::start(platform, meter);
        let maydays = Maydays::start(platform, agents, meter);
        let parts = BeaconInboxParts {
            access: access.clone(),
            meter: meter.clone(),
            trust: trust.clone(),
            broker: broker.clone(),
            peers: peers.clone(),
            accords: accords.clone(),
            maydays: maydays.clone(),
        };
        Ok(Arc::new(Self {
            inbox: BeaconInbox::start(platform, parts),
            cards: Cards::new(platform, &peers, meter)?,
            heartbeats: Heartbeats::start(platform, agents, &peers, broker, meter),
            accords,
            maydays,
            atlas: Atlas::start(platform, agents, trust, &peers),
            peer_trust: PeerTrust::new(platform, agents, &peers, access, meter),
        }))
    }
}
