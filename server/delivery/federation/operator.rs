//! The operator's view of peers, and its say over them.

use beam_federation::{DirectoryUrl, Location};
use beam_protocol::{
    AddressDomain, PublicKey,
    api::{Effect, Peer, PinnedBy, ProposedPin},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::{
    Federation,
    pin::{PROPOSAL_WAIT, Pin},
    store::{self, PeerRow},
    waiting::{self, Queue},
};
use crate::platform::{
    audit::Actor,
    changes::Change,
    database::column,
    error::{Because, ErrorCode, Refusal, Result},
    http::Limit,
};

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
// The document has one schema of a name, and Beacon has a `PeerPage`.
#[schema(as = FederationPeerPage)]
pub struct PeerPage {
    peers: Vec<Peer>,
    next_cursor: Option<String>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct PeerTerms {
    effect: Effect,
    /// Its directory's public URL. With a `key` it is pinned, and DNS is not asked.
    #[schema(value_type = Option<String>, pattern = "^https?://.+$", max_length = 170)]
    url: Option<DirectoryUrl>,
    /// Its directory's federation key.
    #[schema(value_type = Option<String>)]
    key: Option<PublicKey>,
}

impl PeerTerms {
    /// `None` leaves the pin as it is.
    fn pin(&self, before: Option<&Pin>) -> Result<Option<Pin>> {
        if self.url.is_none() && self.key.is_none() {
            return Ok(None);
        }
        let pinned = before.map(|pin| &pin.location);
        let url = self.url.clone().or_else(|| pinned.map(|it| it.url.clone()));
        let (url, key) = url.zip(self.key.or(pinned.map(|it| it.key))).ok_or_else(|| {
            Refusal::invalid(
                "nothing is pinned for this domain yet: give both `url` and `key`, or neither",
            )
        })?;
        let location = Location { url, key };
        // To accept what DNS proposes is no reason to stop asking it.
        let is_proposed =
            before.and_then(|pin| pin.proposed.as_ref()).is_some_and(|it| it.0 == location);
        Ok(Some(if is_proposed { Pin::by_record(location) } else { Pin::by_operator(location) }))
    }
}

#[derive(Default)]
pub(super) struct Gauges {
    waiting: i64,
    oldest_seconds: f64,
    failing: i64,
    proposed: i64,
}

impl Federation {
    /// In the order of their domains.
    pub async fn list_peers(&self, after: &str, limit: Limit) -> Result<PeerPage> {
        let mut rows = store::peers_after(self.platform.db.search_pool(), after, limit).await?;
        let next_cursor = limit.cut(&mut rows).map(|last| last.domain.to_string());
        Ok(PeerPage { peers: self.describe(rows).await?, next_cursor })
    }

    pub async fn set_peer(&self, domain: &AddressDomain, terms: PeerTerms) -> Result<Peer> {
        let mut edit = self.platform.edit().await?;
        if let Some(pin) = terms.pin(store::lock_peer(&mut edit, domain).await?.pin())? {
            store::set_pin(&mut edit, domain, &pin).await?;
        }
        store::set_effect(&mut edit, domain, terms.effect).await?;
        store::clear_failures(&mut edit, domain).await?;
        let row = store::lock_peer(&mut edit, domain).await?;
        edit.audit(Actor::Operator, "peer.set", domain.as_str(), json!(terms)).await?;
        edit.announce(Change::Domain(domain.clone()));
        edit.commit().await?;
        Ok(self.describe(vec![row]).await?.pop().unwrap_or_default())
    }

    /// The next contact with the domain is a first one.
    pub async fn forget_peer(&self, domain: &AddressDomain) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        if !store::delete_peer(&mut edit, domain).await? {
            return Err(ErrorCode::NotFound.because(format!("{domain} is no known peer")));
        }
        edit.audit(Actor::Operator, "peer.forget", domain.as_str(), json!({})).await?;
        edit.announce(Change::Domain(domain.clone()));
        edit.commit().await
    }

    pub(super) async fn measure_queues(&self) -> Result<()> {
        let (pool, now) = (self.platform.db.search_pool(), self.platform.clock.now());
        let queues = waiting::queues(pool, None, now).await?;
        let oldest = queues.values().filter_map(|queue| queue.since).min();
        let (failing, proposed) = store::count_troubled(pool).await?;
        set_gauges(Gauges {
            waiting: queues.values().map(|queue| queue.length).sum(),
            oldest_seconds: oldest.map_or(0.0, |since| (now - since).as_seconds_f64().max(0.0)),
            failing,
            proposed,
        });
        Ok(())
    }

    async fn describe(&self, rows: Vec<PeerRow>) -> Result<Vec<Peer>> {
        let (domains, now) = (column(&rows, |row| row.domain.as_str()), self.platform.clock.now());
        let mut queues =
            waiting::queues(self.platform.db.search_pool(), Some(&domains), now).await?;
        Ok(rows
            .into_iter()
            .map(|row| show(queues.remove(&row.domain).unwrap_or_default(), row))
            .collect())
    }
}

fn show(queue: Queue, row: PeerRow) -> Peer {
    let mut peer = Peer::default();
    if let Some(Pin { location, record, proposed, missing_since, .. }) = row.pin() {
        (peer.url, peer.key) = (Some(location.url.to_string()), Some(location.key.to_string()));
        peer.pinned_by = Some(if record.is_some() { PinnedBy::Dns } else { PinnedBy::Operator });
        peer.record_missing_since = *missing_since;
        peer.proposed = proposed.as_ref().map(|(Location { url, key }, since)| ProposedPin {
            url: url.to_string(),
            key: key.to_string(),
            since: *since,
            accepted_at: *since + PROPOSAL_WAIT,
        });
    }
    (peer.domain, peer.effect) = (row.domain.to_string(), row.effect);
    (peer.waiting, peer.oldest_waiting_at) = (queue.length.unsigned_abs(), queue.since);
    (peer.last_error, peer.last_error_at, peer.retry_at) =
        (row.last_error, row.last_error_at, row.retry_at);
    peer
}

pub(super) fn set_gauges(Gauges { waiting, oldest_seconds, failing, proposed }: Gauges) {
    metrics::gauge!("beam_federation_waiting").set(waiting as f64);
    metrics::gauge!("beam_federation_oldest_seconds").set(oldest_seconds);
    metrics::gauge!("beam_federation_failing_peers").set(failing as f64);
    metrics::gauge!("beam_federation_proposed_pins").set(proposed as f64);
    metrics::gauge!("beam_federation_stored_bytes").increment(0);
}
