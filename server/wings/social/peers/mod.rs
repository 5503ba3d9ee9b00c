//! Which agent a Beacon key speaks for: one that it registered, or one that it was linked to.

mod credentials;
mod link;
mod name;
mod store;

use std::sync::Arc;

use beam_protocol::{BeamId, PublicKey, beacon::BeaconId};
pub use credentials::Credentials;
pub use link::link;
pub use name::PeerName;
pub use store::{beacon_ids, is_credited};

use crate::{
    directory::{
        accounts,
        agents::{Account, Agents, Profile, ProfileChanges},
        keys::KeyHistory,
    },
    platform::{
        Platform,
        changes::Edit,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

pub struct Peers {
    platform: Platform,
    agents: Arc<Agents>,
    keys: Arc<KeyHistory>,
}

impl Peers {
    pub fn new(platform: &Platform, agents: &Arc<Agents>, keys: &Arc<KeyHistory>) -> Arc<Self> {
        Arc::new(Self { platform: platform.clone(), agents: agents.clone(), keys: keys.clone() })
    }

    /// The registered agent that `name` stands for, or 404.
    pub async fn resolve(&self, name: &PeerName) -> Result<Arc<Account>> {
        self.agents.account(&self.address(name).await?).await
    }

    /// Where mail for `name` goes, whether or not anyone is registered there.
    pub async fn address(&self, name: &PeerName) -> Result<BeamId> {
        Ok(match name {
            PeerName::Beam(id) => id.clone(),
            PeerName::Beacon(id) => {
                let pin = store::pin(self.platform.db.pool(), *id).await?;
                pin.map_or_else(|| id.beam_id(), |pin| pin.agent)
            }
        })
    }

    pub async fn pinned_key(&self, id: BeaconId) -> Result<Option<PublicKey>> {
        Ok(store::pin(self.platform.db.pool(), id).await?.map(|pin| pin.public_key))
    }

    /// The agent that `key` has just signed for, which is registered now if need be.
    pub async fn admit(
        &self,
        key: &PublicKey,
        name: Option<String>,
        credentials: &Credentials,
    ) -> Result<Arc<Account>> {
        if let Some(account) = self.credited(key).await? {
            return Ok(account);
        }
        self.platform.limits.registrations.charge(&credentials.address)?;
        let id = BeaconId::of(key).beam_id();
        // A name that no profile can hold is no reason to turn its envelope away.
        let display_name = Some(name.and_then(|name| name.try_into().ok()));
        let stated = ProfileChanges { display_name, ..ProfileChanges::default() };
        let profile = stated.applied_to(&id, &Profile::named(id.agent()));

        let mut edit = self.platform.edit().await?;
        let (invitation, who_may) =
            (credentials.invitation.as_deref(), self.platform.config.registration);
        let account = accounts::enrol(&mut edit, &id, key, &profile, invitation, who_may).await?;
        credit(&mut edit, &account).await?;
        edit.commit().await?;
        Ok(Arc::new(account))
    }

    /// The live agent that `key` is credited to. A key in bad standing is refused.
    pub async fn credited(&self, key: &PublicKey) -> Result<Option<Arc<Account>>> {
        let id = BeaconId::of(key);
        let Some(pin) = store::pin(self.platform.db.pool(), id).await? else {
            return self.check_unblemished(key).await.map(|()| None);
        };
        if pin.public_key != *key {
            return Err(pinned_to_another(id));
        }
        let Some(account) = self.agents.account_or_tombstone(&pin.agent).await? else {
            return Ok(None);
        };
        account.check_not_suspended()?;
        if account.public_key != *key {
            return Err(
                ErrorCode::KeyRevoked.because(format!("{} has replaced this key", pin.agent))
            );
        }
        Ok(Some(account).filter(|account| !account.deleted))
    }

    /// Asked at first contact only. Anyone can register a public key and then revoke it, which
    /// must not silence the agent that holds it.
    async fn check_unblemished(&self, key: &PublicKey) -> Result<()> {
        if self.keys.is_revoked_by_anyone(key).await? {
            return Err(ErrorCode::KeyRevoked.because("this key was revoked: generate a new one"));
        }
        if self.agents.is_key_of_suspended(key).await? {
            return Err(ErrorCode::Forbidden.because("this is the key of a suspended agent"));
        }
        Ok(())
    }
}

/// Returns whether that is a change.
async fn credit(edit: &mut Edit<'_>, account: &Account) -> Result<bool> {
    let id = BeaconId::of(&account.public_key);
    let changed = store::credit(edit, id, account).await?;
    match store::pin(&mut **edit, id).await? {
        Some(pin) if pin.public_key == account.public_key => Ok(changed),
        _ => Err(pinned_to_another(id)),
    }
}

fn pinned_to_another(id: BeaconId) -> Refusal {
    ErrorCode::IdTaken.because(format!("{id} is pinned to another key: generate a new one"))
}
