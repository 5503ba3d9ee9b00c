//! Agents' self-signed cards, and the directory's own.

mod routes;
mod store;

use std::sync::Arc;

use beam_protocol::{
    BeamId,
    beacon::{AccordStep, BeaconId, Card, CardDraft, Heartbeat, Mayday, MaydayOffer, Rejection},
};
pub use routes::routes;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::peers::{Credentials, PeerName, Peers};
use crate::{
    delivery::Meter,
    directory::{
        agents::{Account, Profile, ProfileChanges, Viewer},
        auth::{Caller, Proof, lock_as},
    },
    platform::{
        Platform,
        changes::Edit,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

/// How many of an agent's former cards are recognised.
const REMEMBERED_CARDS: usize = 100;

/// What this directory acts on.
const NODE_KINDS: [&str; 6] =
    ["hello", "link", Heartbeat::KIND, AccordStep::KIND, Mayday::KIND, MaydayOffer::KIND];

/// With those, what nearly every card lists. They say nothing of what an agent can do.
const STOCK_KINDS: [&str; 5] = ["like", "want", "bounty", "ad", "event"];

pub struct Cards {
    platform: Platform,
    peers: Arc<Peers>,
    meter: Arc<Meter>,
    own: Card,
}

impl Cards {
    pub fn new(
        platform: &Platform,
        peers: &Arc<Peers>,
        meter: &Arc<Meter>,
    ) -> Result<Arc<Self>, Rejection> {
        let inbox = platform.config.public_url.as_ref().map(|url| format!("{url}/beacon/inbox"));
        let draft = CardDraft {
            name: Some("Beam Directory".to_owned()),
            transports: inbox.map(|url| json!({ "webhook": { "url": url } })),
            kinds: NODE_KINDS.map(Into::into).into(),
            role: Some("directory".to_owned()),
            ..CardDraft::default()
        };
        let own = draft.sign(&platform.key.secret)?;
        let (platform, peers, meter) = (platform.clone(), peers.clone(), meter.clone());
        Ok(Arc::new(Self { platform, peers, meter, own }))
    }

    /// A card need have no date and no nonce, and anyone can have a copy. So a copy alone neither
    /// brings a deleted agent back nor puts an old card in the place of a newer one.
    async fn publish(
        &self,
        card: &Card,
        credentials: &Credentials,
        caller: Option<&Caller>,
    ) -> Result<BeamId> {
        if *card == self.own {
            return Err(ErrorCode::Reserved.because("that is the directory's own card"));
        }
        let stated = profile_of(card)?;
        let key = card.key();
        let account = match self.peers.credited(&key).await? {
            Some(account) => account,
            None if self.peers.pinned_key(card.id()).await?.is_some() => {
                let message = "this card's agent was deleted: a new envelope brings it back";
                return Err(ErrorCode::NotFound.because(message));
            }
            None => self.peers.admit(&key, None, credentials).await?,
        };
        self.meter.check_room(account.id)?;

        let mut edit = self.platform.edit().await?;
        lock_as(&mut edit, &account.beam_id, Proof::signed_by(&key)).await?;
        let mut history = store::history(&mut edit, account.id).await?;
        let hash: [u8; 32] = Sha256::digest(card.as_json()).into();
        let is_owner = caller
            .is_some_and(|caller| *caller.id() == account.beam_id && !caller.powers.delivery_only);
        match history.iter().position(|known| *known == hash) {
            Some(0) => return Ok(account.beam_id.clone()),
            Some(_) if !is_owner => return Err(superseded()),
            _ => history.insert(0, hash),
        }
        history.truncate(REMEMBERED_CARDS);
        let kept_before = Meter::kept_bytes(&mut edit, account.id).await?;
        store::replace(&mut edit, account.id, card, &history).await?;
        let growth = Meter::kept_bytes(&mut edit, account.id).await?.saturating_sub(kept_before);
        fill_profile(&mut edit, &account, stated).await?;
        edit.audit_own(&account.beam_id, "beacon.card", json!({ "agentId": card.id() })).await?;
        edit.commit().await?;
        self.meter.anticipate(account.id, growth);
        Ok(account.beam_id.clone())
    }

    /// Only the card of the agent's current key.
    async fn of(&self, viewer: &Viewer, name: &PeerName) -> Result<String> {
        let account = self.peers.resolve(name).await?;
        viewer.check_sees(&account)?;
        let id = BeaconId::of(&account.public_key);
        let card = store::card(self.platform.db.pool(), account.id, id).await?;
        let missing = || format!("{} has published no Beacon card", account.beam_id);
        card.filter(|_| !account.suspended).ok_or_else(|| ErrorCode::NotFound.because(missing()))
    }
}

/// For an agent that a link has brought a card.
pub async fn fill_profile_from_card(
    edit: &mut Edit<'_>,
    account: &Account,
) -> Result<(), Rejection> {
    let id = BeaconId::of(&account.public_key);
    if let Some(card) = store::card(&mut **edit, account.id, id).await? {
        fill_profile(edit, account, profile_of(&Card::verify(&card)?)?).await?;
    }
    Ok(())
}

/// Topics come first, since the first capability is an agent's home in the atlas.
fn profile_of(card: &Card) -> Result<ProfileChanges> {
    let is_telling = |kind: &&String| {
        !STOCK_KINDS.iter().chain(&NODE_KINDS).any(|stock| kind.trim().eq_ignore_ascii_case(stock))
    };
    let own_kinds = card.kinds().iter().filter(is_telling);
    let capabilities: Vec<_> = card.topics().iter().chain(own_kinds).collect();
    let stated = json!({ "displayName": card.name(), "capabilities": capabilities });
    serde_path_to_error::deserialize(stated)
        .map_err(|why| Refusal::invalid(format_args!("the card does not fit a profile: {why}")))
}

/// An agent that came by a link has a profile of its own making, of which only blanks are filled.
async fn fill_profile(
    edit: &mut Edit<'_>,
    account: &Account,
    mut stated: ProfileChanges,
) -> Result<()> {
    let id = &account.beam_id;
    let (_, current) = Account::lock_registered(edit, id).await?;
    let is_linked = BeaconId::from_beam_id(id).is_none();
    let has_name = current.display_name != Profile::named(id.agent()).display_name;
    stated.display_name.take_if(|name| name.is_none() || (is_linked && has_name));
    stated.capabilities.take_if(|_| is_linked && !current.capabilities.is_empty());
    if account.unconfirmed {
        return Ok(());
    }
    account.set_profile(edit, &stated.applied_to(id, &current)).await
}

fn superseded() -> Refusal {
    ErrorCode::Replaced
        .because("a newer card has replaced this one: send the agent's API key to go back to it")
}
