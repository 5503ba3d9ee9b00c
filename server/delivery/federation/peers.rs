//! Whether a domain may be dealt with, and where its directory is.

use std::{iter, sync::Arc, time::Instant};

use beam_federation::{DirectoryUrl, Introduction, Location};
use beam_protocol::{AddressDomain, api::Effect};
use chrono::TimeDelta;
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::{
    Federation, Site,
    pin::Pin,
    store::{self, PeerRow},
};
use crate::platform::{
    Platform,
    audit::Actor,
    cache::Cache,
    changes::{Change, Edit},
    config::FederationMode,
    dns,
    error::{Because, ErrorCode, Refusal, Result},
    limits::Rate,
    memory::Part,
    turns::Turns,
};

const RECHECK_INTERVAL: TimeDelta = TimeDelta::minutes(10);
const CONCURRENT_RECHECKS: usize = 16;
/// Of those that the operator has not named.
const MAX_PER_SITE: i64 = 100;
const MAX_IN_ALL: i64 = 20_000;

pub(super) struct Peers {
    rows: Cache<AddressDomain, Option<Arc<PeerRow>>>,
    /// One look at a domain at a time, whose verdict serves all who waited for it to begin.
    looking: Arc<Turns<AddressDomain>>,
    last_looks: quick_cache::sync::Cache<AddressDomain, (Instant, Result<()>)>,
    /// How often a peer's requests may end its back-off.
    pub returns: Rate<AddressDomain>,
}

impl Peers {
    pub fn new(platform: &Platform) -> Self {
        let capacity = platform.memory.bytes_for(Part::SmallCache) / 2;
        Self {
            rows: Cache::new(&platform.changes, capacity, Change::domain, |row| {
                row.as_ref().map_or(0, |_| 2 * size_of::<PeerRow>())
            }),
            looking: Turns::new(1),
            last_looks: quick_cache::sync::Cache::new(1024),
            returns: Rate::new("returns of a peer", 60, 3, true, &platform.clock),
        }
    }
}

impl Federation {
    /// Cached.
    pub(super) async fn peer(&self, domain: &AddressDomain) -> Result<Option<Arc<PeerRow>>> {
        let load =
            || async { Ok(store::peer(self.platform.db.pool(), domain).await?.map(Arc::new)) };
        self.peers.rows.get(domain, load).await
    }

    /// Refuses a domain that the operator keeps out. A denial also holds for the names under it,
    /// which cost their owner nothing.
    pub async fn check_standing(&self, domain: &AddressDomain) -> Result<()> {
        let own = self.peer(domain).await?.and_then(|peer| peer.effect);
        let parents = iter::successors(Some(domain.as_str()), |name| Some(name.split_once('.')?.1));
        let mut effect = own;
        for parent in Vec::from_iter(parents.skip(1).filter_map(|name| name.parse().ok())) {
            if effect.is_none() {
                effect = self
                    .peer(&parent)
                    .await?
                    .and_then(|it| it.effect)
                    .filter(|it| *it == Effect::Deny);
            }
        }
        let why = match (effect, self.platform.config.federation) {
            (Some(Effect::Deny), _) => format!("this directory's operator has denied {domain}"),
            (None, FederationMode::Peers) => {
                format!(
                    "this directory deals only with domains that its operator has allowed, and {domain} is none"
                )
            }
            _ => return Ok(()),
        };
        Err(ErrorCode::Forbidden.because(why))
    }

    /// Cached. `None` if DNS must be asked first.
    pub async fn pinned(&self, domain: &AddressDomain) -> Result<Option<Location>> {
        let peer = self.peer(domain).await?;
        Ok(peer.and_then(|peer| Some(peer.pin().filter(|pin| !pin.withdrawn)?.location.clone())))
    }

    /// Brings the pin up to date with DNS and with the peer's own word, and returns its location.
    pub async fn locate(&self, domain: &AddressDomain) -> Result<Location> {
        let asked_at = self.platform.clock.instant();
        let turn = self.peers.looking.take(domain.clone()).await;
        match self.peers.last_looks.get(domain).filter(|(began, _)| *began >= asked_at) {
            Some((_, verdict)) => verdict?,
            None => {
                let began = self.platform.clock.instant();
                let verdict = self.look_at(domain, true).await;
                self.peers.last_looks.insert(domain.clone(), (began, verdict.clone()));
                verdict?;
            }
        }
        drop(turn);
        self.pinned(domain).await?.ok_or_else(|| unknown_domain(domain))
    }

    pub(super) async fn recheck_peers(&self) -> Result<()> {
        let (pool, now) = (self.platform.db.pool(), self.platform.clock.now());
        store::forget_unused(pool, now - TimeDelta::days(1)).await?;
        let due = store::claim_rechecks(pool, now - RECHECK_INTERVAL, now).await?;
        let recheck =
            |domain: AddressDomain| async move { drop(self.look_at(&domain, false).await) };
        stream::iter(due).for_each_concurrent(CONCURRENT_RECHECKS, recheck).await;
        Ok(())
    }

    /// Unless it `asks_peer`, the peer is asked only about a record that is new.
    async fn look_at(&self, domain: &AddressDomain, asks_peer: bool) -> Result<()> {
        let known = self.peer(domain).await?;
        let Some(before) = known.as_deref().and_then(PeerRow::pin) else {
            let pin = Pin::by_record(self.first_record(domain).await?);
            return self.change_pin(domain, None, pin).await;
        };

        let mut pin = before.clone();
        if asks_peer && let Some(told) = self.introduction(domain, &pin.location.url).await {
            pin.hear(&told);
        }
        if pin.record.is_some()
            && let Some(records) = self.records(domain).await
        {
            let record = pin.choose(&records);
            let told = match record.filter(|record| !pin.knows(record)) {
                Some(new) => self.introduction(domain, &new.url).await,
                None => None,
            };
            pin.see(record, told.as_ref(), self.platform.clock.now());
        }
        if pin == *before { Ok(()) } else { self.change_pin(domain, Some(before), pin).await }
    }

    async fn first_record(&self, domain: &AddressDomain) -> Result<Location> {
        let unavailable = |why: String| ErrorCode::Unavailable.because(why);
        match self.records(domain).await.as_deref() {
            None => Err(unavailable(format!(
                "DNS did not say where the directory of {domain} is: try again later"
            ))),
            Some([]) => Err(unknown_domain(domain)),
            Some([record]) => Ok(record.clone()),
            Some(_) => Err(unavailable(format!(
                "{domain} has several records that begin with v=beam1: its owner must keep one"
            ))),
        }
    }

    /// In an order that does not depend on the resolver. `None` if DNS could not say.
    async fn records(&self, domain: &AddressDomain) -> Option<Vec<Location>> {
        let answer = dns::txt_records(&self.resolver, &Location::record_name(domain)).await?;
        Some(locations_in(&answer.records))
    }

    async fn introduction(
        &self,
        domain: &AddressDomain,
        url: &DirectoryUrl,
    ) -> Option<Introduction> {
        let site = Site::of(domain);
        let _question = self.shares.question_out(&site).ok()?;
        let (_connection, mut memory) = self.shares.call_out(&site).ok()?;
        let reply = self.client.request(url, None, &mut memory).await.ok()?;
        serde_json::from_slice(&reply.body).ok()
    }

    /// Does nothing if another node, or the operator, has changed the pin since `before`.
    async fn change_pin(
        &self,
        domain: &AddressDomain,
        before: Option<&Pin>,
        pin: Pin,
    ) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        edit.announce(Change::Domain(domain.clone()));
        if lock_or_add(&mut edit, domain).await?.pin() == before {
            store::set_pin(&mut edit, domain, &pin).await?;
            if before.is_some_and(|before| before.location != pin.location) {
                edit.audit(Actor::Directory, "peer.move", domain.as_str(), json!(pin.location))
                    .await?;
            }
        }
        edit.commit().await
    }
}

pub(super) async fn lock_or_add(edit: &mut Edit<'_>, domain: &AddressDomain) -> Result<PeerRow> {
    if store::peer(&mut **edit, domain).await?.is_none() {
        let (of_site, in_all) = store::count_peers(edit, &Site::of(domain)).await?;
        if of_site >= MAX_PER_SITE || in_all >= MAX_IN_ALL {
            return Err(ErrorCode::LimitReached.because(format!(
                "this directory knows as many domains as it keeps: its operator can allow {domain} by name"
            )));
        }
    }
    store::lock_peer(edit, domain).await
}

/// The distinct ones. Other TXT records at that name are none of our business.
pub(super) fn locations_in(records: &[String]) -> Vec<Location> {
    let mut found = Vec::from_iter(records.iter().filter_map(|it| dns::unquote(it).parse().ok()));
    found.sort_by_cached_key(Location::to_string);
    found.dedup();
    found
}

fn unknown_domain(domain: &AddressDomain) -> Refusal {
    let name = Location::record_name(domain);
    ErrorCode::NotFound.because(format!("no directory is known for {domain}, which has no valid TXT record at {name}: check the address"))
}
