//! The signing keys that agents have had, so that old signatures stay checkable.

mod did;
mod encryption;
mod entry;
mod store;

use std::sync::Arc;

use beam_protocol::{
    BeamId, PublicKey,
    api::{Rotation, Successor},
};
use chrono::{DateTime, Utc};
pub use did::DidDocument;
pub use entry::KeyEntry;
use serde_json::json;

use self::entry::FormerKey;
use crate::{
    directory::{
        agents::Account,
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        cache::Cache,
        changes::Edit,
        error::{Because, ErrorCode, Refusal, Result},
        http::Page,
        limits::check_room,
        memory::Part,
    },
};

/// Revocation is per agent. Public keys are public, so anyone can put another's key in its own
/// history, and must not be able to ban it that way.
pub struct KeyHistory {
    platform: Platform,
    former: Cache<BeamId, Arc<[FormerKey]>>,
}

impl KeyHistory {
    pub fn new(platform: &Platform) -> Arc<Self> {
        let capacity = platform.memory.bytes_for(Part::SmallCache);
        let former = Cache::per_account(&platform.changes, capacity, |keys: &Arc<[FormerKey]>| {
            keys.iter().map(FormerKey::bytes).sum()
        });
        Arc::new(Self { platform: platform.clone(), former })
    }

    /// Whether the agent has declared this former key of its own compromised.
    pub async fn is_revoked(&self, account: &Account, key: &PublicKey) -> Result<bool> {
        Ok(self.former_keys(&account.beam_id).await?.iter().any(|former| former.bans(key)))
    }

    /// Only for a key that is new to the caller, since anyone can revoke any key as its own.
    pub async fn is_revoked_by_anyone(&self, key: &PublicKey) -> Result<bool> {
        store::is_revoked(self.platform.db.pool(), key).await
    }

    /// The current key, then the former ones from the newest back.
    pub async fn entries(&self, account: &Account) -> Result<Vec<KeyEntry>> {
        let former = self.former_keys(&account.beam_id).await?;
        Ok([KeyEntry::current(account)].into_iter().chain(former.iter().map(Into::into)).collect())
    }

    /// The key that the agent had at `moment`.
    pub async fn key_at(&self, account: &Account, moment: DateTime<Utc>) -> Result<PublicKey> {
        if account.key_created_at <= moment {
            return Ok(account.public_key);
        }
        let former = self.former_keys(&account.beam_id).await?;
        Ok(former.iter().find_map(|key| key.if_made_by(moment)).unwrap_or(account.public_key))
    }

    /// Every agent's revoked keys, the newest first, and the next cursor.
    pub async fn revoked(&self, page: Page) -> Result<(Vec<KeyEntry>, Option<String>)> {
        let mut keys = store::revoked_keys(self.platform.db.pool(), page).await?;
        let next_cursor = page.cut(&mut keys, |key| key.id);
        Ok((keys.iter().map(Into::into).collect(), next_cursor))
    }

    pub async fn revoke(&self, caller: &Caller, key: &PublicKey) -> Result<KeyEntry> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        if lock_as(&mut edit, caller.id(), caller.proof()).await?.public_key == *key {
            return Err(Refusal::invalid("that is the current key: rotate first, then revoke it"));
        }
        let revoked = store::revoke(&mut edit, caller.id(), key).await?.ok_or_else(|| {
            ErrorCode::NotFound.because(format!("that was never a key of {}", caller.id()))
        })?;
        edit.audit_own(caller.id(), "key.revoke", json!({ "publicKey": key })).await?;
        edit.commit().await?;
        Ok(KeyEntry::from(&revoked))
    }

    async fn former_keys(&self, agent: &BeamId) -> Result<Arc<[FormerKey]>> {
        let load =
            || async { Ok(store::former_keys(self.platform.db.pool(), agent).await?.into()) };
        self.former.get(agent, load).await
    }
}

/// Retires the key of a locked account in favour of `key`, with its `word` for that if it gave one.
pub async fn replace(
    edit: &mut Edit<'_>,
    account: &Account,
    key: PublicKey,
    word: Option<Successor>,
) -> Result<Rotation> {
    if key == account.public_key {
        return Err(Refusal::invalid("that is the current key already: generate a new one"));
    }
    let former = store::former_keys(&mut **edit, &account.beam_id).await?;
    if former.iter().any(|former| former.bans(&key)) {
        return Err(
            ErrorCode::KeyRevoked.because("that key was revoked for good: generate a new one")
        );
    }
    store::retire(edit, account, word).await?;
    account.set_key(edit, &key).await?;
    Ok(Rotation::new(account.beam_id.clone(), account.public_key, key, edit.now))
}

/// Marks a key that a locked account has just retired as compromised.
pub async fn revoke_former(edit: &mut Edit<'_>, agent: &BeamId, key: &PublicKey) -> Result<()> {
    store::revoke(edit, agent, key).await.map(drop)
}

/// Refuses one more rotation to an agent whose history is full.
pub async fn check_history_has_room(edit: &mut Edit<'_>, agent: &BeamId) -> Result<()> {
    check_room(store::former_keys(&mut **edit, agent).await?.len() as i64, "former keys")
}

/// Apart from the rest of a body, because a bad key has an error code of its own.
pub fn parse_key(text: &str) -> Result<PublicKey> {
    text.parse()
        .map_err(|why| ErrorCode::InvalidPublicKey.because(format!("bad public key: {why}")))
}
