//! An agent's own encryption keys: making them, keeping them and publishing the newest.

use std::path::Path;

use beam_protocol::{Timestamp, api::EncryptionKey};
use chrono::{TimeDelta, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::{Keyring, OpeningKey, SealingKey};
use crate::{Account, Client, Result};

const FILE: &str = "keys.json";

/// The newest comes first.
#[derive(Default, Serialize, Deserialize)]
struct KeyFile {
    keys: Vec<OwnKey>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OwnKey {
    private_key: OpeningKey,
    created_at: Timestamp,
}

impl OwnKey {
    /// Callers take only a key that is newer than the one that they know, whatever the clock says.
    fn after(newest: Option<&Self>) -> Self {
        let earliest = newest.map(|key| key.created_at.instant() + TimeDelta::milliseconds(1));
        let created_at = Utc::now().max(earliest.unwrap_or_default()).into();
        Self { private_key: OpeningKey::generate(), created_at }
    }
}

impl Keyring {
    /// The public halves of the agent's own encryption keys, the newest first.
    pub fn sealing_keys(&self) -> Result<Vec<SealingKey>> {
        Ok(self.own_keys()?.iter().map(OpeningKey::sealing_key).collect())
    }

    pub(super) fn own_keys(&self) -> Result<Vec<OpeningKey>> {
        let file: KeyFile = self.store().read(Path::new(FILE))?.unwrap_or_default();
        Ok(file.keys.into_iter().map(|key| key.private_key).collect())
    }

    /// The key to publish: a new one if `renew` says so or there is none. Those that were replaced
    /// too long ago are dropped.
    fn newest_key(&self, renew: bool) -> Result<OwnKey> {
        let (store, path) = (self.store(), Path::new(FILE));
        // Workers that start at once end up with one key, also if they are of different SDKs.
        let is_first = store.read::<KeyFile>(path)?.is_none()
            && store.create(path, &KeyFile { keys: vec![OwnKey::after(None)] })?;
        store.exclusively(|| {
            let KeyFile { mut keys } = store.read(path)?.unwrap_or_default();
            let is_renewed = (renew && !is_first) || keys.is_empty();
            if is_renewed {
                keys.insert(0, OwnKey::after(keys.first()));
            }
            let is_recent = |key: &&OwnKey| {
                (Utc::now() - key.created_at.instant()).to_std().unwrap_or_default()
                    < self.retention
            };
            // A key was replaced when the one before it in the list was made.
            let needed = keys.iter().take_while(is_recent).count() + 1;
            if is_renewed || needed < keys.len() {
                keys.truncate(needed);
                store.replace(path, &KeyFile { keys: keys.clone() })?;
            }
            Ok(keys.swap_remove(0))
        })
    }
}

impl Client {
    /// Makes the agent a sealed one: publishes its encryption key, and from then on answers plain
    /// intents with `SEALING_REQUIRED`. Give it a [keyring](Self::with_keyring) first.
    pub async fn into_sealed(self) -> Result<Self> {
        let client = self.with_sealing(|settings| settings.refuses_plain = true);
        client.publish_encryption_key().await?;
        Ok(client)
    }

    /// Signs the keyring's newest encryption key, which is made if there is none, and publishes it.
    /// Callers then seal what they send.
    pub async fn publish_encryption_key(&self) -> Result<EncryptionKey> {
        self.publish(false).await
    }

    /// Publishes a new encryption key. The old one is [kept](Keyring::keep_for) for the mail that waits.
    pub async fn rotate_encryption_key(&self) -> Result<EncryptionKey> {
        self.publish(true).await
    }

    async fn publish(&self, renew: bool) -> Result<EncryptionKey> {
        let keyring = self.keyring();
        if keyring.folder().is_none() {
            tracing::warn!(
                agent = %self.id(),
                "the keyring is in memory: a restart loses the pins, and the sealed mail that waits"
            );
        }
        let OwnKey { private_key, created_at } =
            keyring.change(move |keyring| keyring.newest_key(renew)).await?;
        let public_key = private_key.sealing_key().0.0;
        let key = EncryptionKey::sign(self.identity(), &public_key, created_at.instant());
        let account = self.running_account().await?;
        account
            .request(Method::PUT, &[&"agents", self.id(), &"encryption-key"])
            .json(&key)
            .read()
            .await
    }
}

impl Account {
    /// Takes the agent's encryption key out of its record. Callers that have pinned it stop with
    /// `KEY_CHANGED` until they accept that. This takes scope `full`.
    pub async fn remove_encryption_key(&self) -> Result<()> {
        self.request(Method::DELETE, &[&"agents", self.id(), &"encryption-key"]).done().await
    }
}

#[cfg(test)]
mod tests {
    use std::{thread, time::Duration};

    use super::*;

    #[test]
    fn workers_that_start_at_once_share_one_key() {
        let folder = tempfile::tempdir().unwrap();
        let start =
            || Keyring::in_folder(&folder).newest_key(false).unwrap().private_key.sealing_key();
        let keys = thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(start)).map(|worker| worker.join().unwrap())
        });
        assert_eq!(keys, [keys[0]; 4]);
        assert_eq!(Keyring::in_folder(&folder).sealing_keys().unwrap(), [keys[0]]);
    }

    #[test]
    fn a_key_is_kept_from_when_it_was_replaced() {
        let days_old = |days| OwnKey {
            created_at: (Utc::now() - TimeDelta::days(days)).into(),
            ..OwnKey::after(None)
        };
        let keyring = Keyring::default();
        let file = KeyFile { keys: [29, 31, 400].map(days_old).into() };
        keyring.store().replace(Path::new(FILE), &file).unwrap();
        let before = keyring.sealing_keys().unwrap();

        keyring.newest_key(false).unwrap();
        assert_eq!(keyring.sealing_keys().unwrap(), before[..2]);
        let keyring = keyring.keep_for(Duration::from_secs(86_400));
        let newest = keyring.newest_key(true).unwrap().private_key.sealing_key();
        assert_eq!(keyring.sealing_keys().unwrap(), [newest, before[0]]);
    }
}
