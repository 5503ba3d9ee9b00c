//! Other directories: which there are, who may speak for them, and how to reach them.
//!
//! A *peer* is a domain at another directory. Its URL and key are *pinned* when first seen. Each of
//! its agents that we deal with has a *stand-in* here, so that the ledger, mail and progress treat it
//! as any other. What is said to and by peers about tasks is the business of `exchange`.

mod asking;
mod back_off;
mod client;
mod crossing;
mod failure;
mod home;
mod links;
mod names;
mod operator;
mod peers;
mod pin;
mod rates;
mod requests;
mod shares;
mod stand_ins;
mod store;
pub(super) mod waiting;

use std::{sync::Arc, time::Duration};

pub use crossing::{Crossing, Pair};
pub use failure::{Failure, from_peer, is_lasting, to_peer};
use hickory_resolver::TokioResolver;
pub use home::{FederationCheck, FederationRecord, OwnFederation};
pub use names::Named;
pub use operator::{PeerPage, PeerTerms};
pub use shares::Site;

use self::{client::PeerClient, links::Links, peers::Peers, shares::Shares, stand_ins::StandIns};
use super::{guard::Guard, ledger::Meter};
use crate::{
    directory::{
        agents::Agents,
        federation_key::FederationKey,
        keys::KeyHistory,
        orgs::{Orgs, federation_is_off},
    },
    platform::{
        Platform,
        error::Result,
        tasks::{Job, RunsOn},
    },
};

pub struct FederationParts<'a> {
    pub agents: &'a Arc<Agents>,
    pub keys: &'a Arc<KeyHistory>,
    pub orgs: &'a Arc<Orgs>,
    pub meter: &'a Arc<Meter>,
    pub resolver: TokioResolver,
}

pub struct Federation {
    platform: Platform,
    agents: Arc<Agents>,
    keys: Arc<KeyHistory>,
    meter: Arc<Meter>,
    resolver: TokioResolver,
    client: PeerClient,
    links: Links,
    peers: Peers,
    stand_ins: StandIns,
    pub(super) orgs: Arc<Orgs>,
    pub(super) key: FederationKey,
    pub(super) shares: Shares,
}

impl Federation {
    pub async fn start(platform: &Platform, parts: FederationParts<'_>) -> Result<Arc<Self>> {
        let guard = Guard::new(parts.resolver.clone(), platform.config.federation_allow.clone());
        let federation = Arc::new(Self {
            platform: platform.clone(),
            agents: parts.agents.clone(),
            keys: parts.keys.clone(),
            orgs: parts.orgs.clone(),
            meter: parts.meter.clone(),
            resolver: parts.resolver,
            key: FederationKey::start(platform).await?,
            client: PeerClient::new(guard),
            links: Links::default(),
            peers: Peers::new(platform),
            stand_ins: StandIns::new(platform),
            shares: Shares::new(platform),
        });
        requests::count_from_zero();
        operator::set_gauges(Default::default());
        if platform.config.federates() {
            federation.end_all_back_offs().await?;
            let job = |name, seconds, runs_on| Job {
                name,
                period: Duration::from_secs(seconds),
                runs_on,
            };
            job("recheck_peers", 60, RunsOn::OneNode).start(
                platform,
                &federation,
                |it| async move { it.recheck_peers().await },
            );
            job("measure_peers", 30, RunsOn::EveryNode).start(
                platform,
                &federation,
                |it| async move {
                    it.measure_storage().await?;
                    it.measure_queues().await
                },
            );
        }
        Ok(federation)
    }

    pub fn check_on(&self) -> Result<()> {
        self.platform.config.federates().then_some(()).ok_or_else(federation_is_off)
    }
}
