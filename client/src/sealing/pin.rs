//! What is remembered of another agent's keys, and which changes are believed.

use beam_protocol::{
    AgentName, BeamId, PublicKey, Timestamp,
    api::{EncryptionKey, ErrorCode, KeyStatus},
};
use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::{SealingKey, cipher::KeyBytes};
use crate::{Error, KeyRecord, Result};

const MOST_FORMER_KEYS: usize = 16;
const FORMER_KEYS_COUNT_FOR: TimeDelta = TimeDelta::days(30);

/// The keys that an agent had when sealing was last used with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PeerPin {
    /// The agent.
    pub name: AgentName,
    /// The key that it signs with.
    pub identity_key: PublicKey,
    /// Its newest encryption key, unless it has only ever been a sender.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encryption_key: Option<PinnedKey>,
    /// The identity keys that were pinned before, the newest first. Mail that they signed may wait.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    former_keys: Vec<FormerKey>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct FormerKey {
    public_key: PublicKey,
    replaced_at: Timestamp,
}

/// An encryption key in a pin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PinnedKey {
    /// The key.
    pub public_key: SealingKey,
    /// When its owner made it.
    pub created_at: Timestamp,
}

impl PeerPin {
    pub(super) fn of_identity(name: AgentName, identity_key: PublicKey) -> Self {
        Self { name, identity_key, encryption_key: None, former_keys: Vec::new() }
    }

    pub(crate) fn sealing_key(&self) -> Option<SealingKey> {
        self.encryption_key.as_ref().map(|key| key.public_key)
    }

    /// The pin after its agent was seen to sign with `identity_key`.
    pub(super) fn after_signature(
        &self,
        identity_key: PublicKey,
        history: &[KeyRecord],
    ) -> Result<Self> {
        if self.recent_keys(history).any(|former| former == identity_key) {
            return Ok(self.clone());
        }
        Ok(self.moved_along(&self.rotations_to(identity_key, history)?))
    }

    /// The pin after a directory has shown these keys in its agent's record.
    pub(super) fn after_record(
        &self,
        identity_key: PublicKey,
        offered: Option<&EncryptionKey>,
        history: &[KeyRecord],
    ) -> Result<Self> {
        let mut signers = self.rotations_to(identity_key, history)?;
        let (pinned, mut next) = (self.encryption_key.as_ref(), self.moved_along(&signers));
        let Some(offered) = offered else {
            return pinned.map_or(Ok(next), |_| Err(self.changed("its encryption key is missing")));
        };
        let is_known = pinned.is_some_and(|key| offered.to_bytes() == Some(key.public_key.0.0));
        if is_known {
            // Only then: a directory can make up keys from before the pinned one.
            signers.extend(history.iter().map(|record| record.public_key));
        } else if pinned.is_none() {
            signers.extend(self.recent_keys(history));
        }
        let key = vouched(&self.name, offered, &signers, history).ok_or_else(|| {
            self.changed("its pinned identity key has not signed its encryption key")
        })?;
        if !is_known {
            if pinned.is_some_and(|old| key.created_at.instant() <= old.created_at.instant()) {
                return Err(self.changed("its encryption key is older than the pinned one"));
            }
            next.encryption_key = Some(key);
        }
        Ok(next)
    }

    /// The pin of an agent that is met for the first time, on the directory's word.
    pub(super) fn first(
        name: &AgentName,
        identity_key: PublicKey,
        offered: Option<&EncryptionKey>,
        history: &[KeyRecord],
    ) -> Result<Self> {
        let former = history.iter().map(|record| record.public_key);
        let signers: Vec<_> = [identity_key].into_iter().chain(former).collect();
        let check = |offered| {
            vouched(name, offered, &signers, history).ok_or_else(|| {
                Error::unverified(format!(
                    "the encryption key of {name} is not its own, or not usable"
                ))
            })
        };
        let encryption_key = offered.map(check).transpose()?;
        Ok(Self { encryption_key, ..Self::of_identity(name.clone(), identity_key) })
    }

    /// The same under another of its agent's names.
    pub(super) fn called(&self, name: AgentName) -> Self {
        Self { name, ..self.clone() }
    }

    /// With the last of `rotations` as its identity key, and the others as former ones.
    fn moved_along(&self, rotations: &[PublicKey]) -> Self {
        let mut next = self.clone();
        for &key in rotations.iter().skip(1) {
            let public_key = std::mem::replace(&mut next.identity_key, key);
            next.former_keys.insert(0, FormerKey { public_key, replaced_at: Utc::now().into() });
        }
        next.former_keys.truncate(MOST_FORMER_KEYS);
        next
    }

    /// The keys that were pinned until lately, and that `history` shows as not revoked.
    fn recent_keys(&self, history: &[KeyRecord]) -> impl Iterator<Item = PublicKey> {
        let is_recent =
            |key: &&FormerKey| Utc::now() - key.replaced_at.instant() < FORMER_KEYS_COUNT_FOR;
        let stands = move |key: &PublicKey| {
            history.iter().any(|old| old.public_key == *key && old.status != KeyStatus::Revoked)
        };
        self.former_keys.iter().filter(is_recent).map(|key| key.public_key).filter(stands)
    }

    /// The pinned identity key and those after it up to `present`, each named by the one before.
    fn rotations_to(&self, present: PublicKey, history: &[KeyRecord]) -> Result<Vec<PublicKey>> {
        let successor = |former: &PublicKey| {
            let record = history.iter().find(|record| record.public_key == *former)?;
            let (agent, next) = record.successor.as_ref()?.verify(former)?;
            is_called(&self.name, &agent).then_some(next)
        };
        let mut keys = Vec::new();
        // Bounded, since rotations can go round in a circle.
        for key in std::iter::successors(Some(self.identity_key), successor).take(history.len() + 1)
        {
            keys.push(key);
            if key == present {
                return Ok(keys);
            }
        }
        Err(self.changed("the pinned identity key has not signed for its present one"))
    }

    fn changed(&self, how: &str) -> Error {
        let name = &self.name;
        let why = format!(
            "the keys of {name} have changed: {how}. If its owner confirms that, accept them with \
             `accept_keys` or `beam-directory seal accept {name}`"
        );
        super::error(ErrorCode::KeyChanged, why)
    }
}

/// `offered`, if it is the key of `name` by the word of one of `signers` that is not revoked.
fn vouched(
    name: &AgentName,
    offered: &EncryptionKey,
    signers: &[PublicKey],
    history: &[KeyRecord],
) -> Option<PinnedKey> {
    let signer = signers.iter().find(|key| offered.is_signed_by(key))?;
    let is_revoked =
        history.iter().any(|old| old.public_key == *signer && old.status == KeyStatus::Revoked);
    let public_key = SealingKey(KeyBytes(offered.to_bytes()?));
    (!is_revoked && is_called(name, &offered.agent))
        .then(|| PinnedKey { public_key, created_at: offered.created_at.clone() })
}

/// Whether `id` can be what `name` is called at its own directory. An address does not tell the org.
fn is_called(name: &AgentName, id: &BeamId) -> bool {
    match name {
        AgentName::Id(own) => own == id,
        AgentName::Address(address) => address.agent() == id.agent(),
    }
}
