//! The key that an agent has callers seal to. The directory keeps only its public half.

use beam_protocol::{REPLAY_WINDOW, api::EncryptionKey};
use serde_json::json;

use super::KeyHistory;
use crate::{
    directory::auth::{Caller, lock_as, lock_for_delivery},
    platform::error::{Refusal, Result},
};

impl KeyHistory {
    /// Any API key will do, since the identity key has signed it.
    pub async fn publish_encryption_key(&self, caller: &Caller, key: &EncryptionKey) -> Result<()> {
        let mut edit = self.platform.edit().await?;
        let account = lock_for_delivery(&mut edit, caller.id(), caller.proof()).await?;
        let (present, created_at) =
            (account.encryption_key(&mut edit).await?, key.created_at.instant());
        if present.as_ref() == Some(key) {
            return Ok(());
        }
        let fault = if key.agent != account.beam_id {
            format!("`agent` must be {}", account.beam_id)
        } else if key.to_bytes().is_none() {
            format!("`suite` must be {}, and `publicKey` 32 bytes in base64", EncryptionKey::SUITE)
        } else if key.created_at.as_str().len() > 40 || created_at > edit.now + REPLAY_WINDOW {
            "`createdAt` must be a time like 2030-01-31T12:00:00.000Z that has come".to_owned()
        } else if !key.is_signed_by(&account.public_key) {
            "`signature` does not verify against the agent's present key".to_owned()
        } else if present.is_some_and(|present| present.created_at.instant() > created_at) {
            "the agent has published a newer encryption key: use that one, or make another"
                .to_owned()
        } else {
            account.set_encryption_key(&mut edit, Some(key)).await?;
            let detail = json!({ "publicKey": key.public_key });
            edit.audit_own(caller.id(), "encryption-key.set", detail).await?;
            return edit.commit().await;
        };
        Err(Refusal::invalid(fault))
    }

    pub async fn remove_encryption_key(&self, caller: &Caller) -> Result<()> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        if account.encryption_key(&mut edit).await?.is_some() {
            account.set_encryption_key(&mut edit, None).await?;
            edit.audit_own(caller.id(), "encryption-key.remove", json!({})).await?;
        }
        edit.commit().await
    }
}
