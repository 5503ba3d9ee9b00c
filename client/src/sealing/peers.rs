//! Finding out where another agent is and what to seal to, without taking the directory's word twice.

use std::time::{Duration, Instant};

use beam_protocol::{
    Address, AgentName, BeamId, PublicKey,
    api::{EncryptionKey, ErrorCode},
};
use quick_cache::sync::Cache;
use serde::Deserialize;

use super::{PeerPin, Sealer, SealingKey};
use crate::{Client, Error, KeyRecord, Result, recipient::name_of};

const REMEMBERED_ROUTES: usize = 4096;

/// How long a lookup serves further calls.
const FRESH_FOR: Duration = Duration::from_secs(30);

const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(1);

/// The parts of a record that sending needs.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    beam_id: BeamId,
    public_key: PublicKey,
    address: Option<Address>,
    encryption_key: Option<EncryptionKey>,
}

impl Record {
    /// The names that its agent is pinned under. One of this directory has its ID beside its address.
    fn names(&self, asked: &AgentName) -> Vec<AgentName> {
        let mut names = vec![asked.clone(), name_of(&self.beam_id)];
        names.dedup();
        names
    }
}

/// How an intent gets to its recipient.
#[derive(Debug, Clone)]
pub(crate) struct Route {
    /// The recipient's ID at this directory: a stand-in, if it is at another.
    pub id: BeamId,
    /// What to seal to, if anything.
    pub key: Option<SealingKey>,
}

/// What lookups have lately said.
#[derive(Debug)]
pub(crate) struct Routes {
    /// With the identity key that was shown, and when.
    recipients: Cache<BeamId, (Route, PublicKey, Instant)>,
    own_addresses: Cache<BeamId, (Address, Instant)>,
}

impl Default for Routes {
    fn default() -> Self {
        let (recipients, own_addresses) =
            (Cache::new(REMEMBERED_ROUTES), Cache::new(REMEMBERED_ROUTES));
        Self { recipients, own_addresses }
    }
}

impl Routes {
    pub fn forget(&self) {
        self.recipients.clear();
    }
}

impl Sealer<'_> {
    /// The way to `to`. `sealed` is what the call says, if it says anything.
    pub async fn route(&self, to: &BeamId, sealed: Option<bool>) -> Result<Route> {
        let (name, sealed) = (name_of(to), sealed.or(self.settings.seals_calls));
        let pinned = self.settings.keyring.pin(&name)?.and_then(|pin| pin.sealing_key());
        let (is_id, stays_plain) =
            (matches!(name, AgentName::Id(_)), sealed == Some(false) && pinned.is_none());
        let unconfirmed = Route { id: to.clone(), key: pinned };
        if is_id && stays_plain {
            return Ok(unconfirmed);
        }
        let insists = sealed == Some(true);
        let recent = self.recent_route(to).filter(|route| route.key == pinned);
        if let Some(route) = recent.filter(|route| route.key.is_some() || !insists) {
            return Ok(route);
        }
        let route = match self.look_up_route(&name, stays_plain).await {
            Err(error) if error.is_transient() && (pinned.is_some() || stays_plain) => unconfirmed,
            // The directory then refuses the intent itself, and its log shows that.
            Err(error) if error.is_refusal(ErrorCode::NotFound) && is_id && !insists => unconfirmed,
            route => route?,
        };
        if insists && route.key.is_none() {
            let why = format!("{name} has published no encryption key, so nothing was sent");
            return Err(super::error(ErrorCode::SealingRequired, why));
        }
        Ok(route)
    }

    /// The agent's own address, if its org has one.
    pub async fn own_address(&self) -> Result<Option<Address>> {
        let known = &self.directory.known.routes.own_addresses;
        if let Some((address, _)) = known.get(self.id).filter(|(_, at)| at.elapsed() < FRESH_FOR) {
            return Ok(Some(address));
        }
        let address = self.record(&self.id.clone().into()).await?.address;
        if let Some(address) = &address {
            known.insert(self.id.clone(), (address.clone(), Instant::now()));
        }
        Ok(address)
    }

    /// Has `judge` say what the pin of each of `names` becomes, and saves those if it agrees to all.
    /// The key history of `id` is fetched only if it cannot do without.
    pub(super) async fn advance_pins(
        &self,
        id: &BeamId,
        names: &[AgentName],
        judge: impl Fn(&AgentName, Option<&PeerPin>, &[KeyRecord]) -> Result<Option<PeerPin>>,
    ) -> Result<()> {
        let keyring = &self.settings.keyring;
        loop {
            let pins = names.iter().map(|name| keyring.pin(name)).collect::<Result<Vec<_>>>()?;
            let judge_all = |history: &[KeyRecord]| -> Result<Vec<_>> {
                names
                    .iter()
                    .zip(&pins)
                    .map(|(name, pin)| judge(name, pin.as_ref(), history))
                    .collect()
            };
            let next = match judge_all(&[]) {
                Ok(next) => next,
                Err(objection) => match self.directory.key_history(id).await {
                    Err(error) if error.is_refusal(ErrorCode::NotFound) => return Err(objection),
                    history => judge_all(&history?)?,
                },
            };
            let mut is_saved = true;
            for (before, after) in pins.into_iter().zip(next) {
                if let Some(after) = after.filter(|after| Some(after) != before.as_ref()) {
                    is_saved = is_saved && keyring.swap_pin(before, after).await?;
                }
            }
            if is_saved {
                return Ok(());
            }
        }
    }

    fn recent_route(&self, to: &BeamId) -> Option<Route> {
        let (route, identity_key, at) = self.directory.known.routes.recipients.get(to)?;
        let is_as_given =
            self.directory.pinned_key(&route.id).is_none_or(|key| *key == identity_key);
        (at.elapsed() < FRESH_FOR && (is_as_given || route.key.is_none())).then_some(route)
    }

    async fn look_up_route(&self, name: &AgentName, stays_plain: bool) -> Result<Route> {
        let record = self.record(name).await?;
        let (id, names, keyring) = (&record.beam_id, record.names(name), &self.settings.keyring);
        if stays_plain && keyring.pin(&name_of(id))?.is_none_or(|pin| pin.encryption_key.is_none())
        {
            return Ok(Route { id: id.clone(), key: None });
        }
        let (identity_key, offered) = (record.public_key, record.encryption_key.as_ref());
        let given = self.directory.pinned_key(id).filter(|_| offered.is_some());
        if given.is_some_and(|given| *given != identity_key) {
            return Err(Error::unverified(format!("{name} does not have the key pinned for it")));
        }
        let judge = |name: &AgentName, pin: Option<&PeerPin>, history: &[KeyRecord]| {
            let given = given.map(|key| PeerPin::of_identity(name.clone(), *key));
            match pin.or(given.as_ref()) {
                Some(pin) => pin.after_record(identity_key, offered, history).map(Some),
                None if offered.is_none() => Ok(None),
                None => PeerPin::first(name, identity_key, offered, history).map(Some),
            }
        };
        self.advance_pins(id, &names, judge).await?;
        let route =
            Route { id: id.clone(), key: keyring.pin(name)?.and_then(|pin| pin.sealing_key()) };
        let routes = &self.directory.known.routes.recipients;
        routes.insert(name.to_id(), (route.clone(), identity_key, Instant::now()));
        Ok(route)
    }

    async fn record(&self, name: &AgentName) -> Result<Record> {
        let ask = || async { self.directory.get(&[&"agents", name]).read::<Record>().await };
        // Once more, since a call that is tried only once should seldom fail of its lookup.
        let record = match ask().await {
            Err(Error::Unreachable { .. }) => ask().await?,
            Err(error) if error.is_refusal(ErrorCode::RateLimited) => {
                tokio::time::sleep(RATE_LIMIT_PAUSE).await;
                ask().await?
            }
            record => record?,
        };
        let is_the_one = match name {
            AgentName::Id(id) => record.beam_id == *id,
            AgentName::Address(address) => AgentName::Id(record.beam_id.clone()).can_mean(address),
        };
        if !is_the_one {
            return Err(Error::unverified(format!("the record of {name} is another agent's")));
        }
        Ok(record)
    }
}

impl Client {
    /// Pins the keys that the directory now shows for `agent`, in place of those that it had. Do
    /// this after `KEY_CHANGED`, once the agent's owner has confirmed the change.
    pub async fn accept_keys(&self, agent: &BeamId) -> Result<PeerPin> {
        let (name, sealer) = (name_of(agent), self.sealer_for(agent).await?);
        let record = sealer.record(&name).await?;
        let history = sealer.directory.key_history(&record.beam_id).await?;
        let pin =
            PeerPin::first(&name, record.public_key, record.encryption_key.as_ref(), &history)?;
        // The directory chooses the second name, which could be any other agent's.
        let signer = |name: &AgentName| Some(self.keyring().pin(name).ok()??.identity_key);
        let (before, other) = (signer(&name), name_of(&record.beam_id));
        if other != name && before.is_some() && signer(&other) == before {
            self.keyring().set_pin(pin.called(other)).await?;
        }
        self.keyring().set_pin(pin.clone()).await?;
        Ok(pin)
    }
}
