//! What an agent keeps for sealing: its own keys, its pins, and a key for each sealed task.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use beam_protocol::{AgentName, Nonce, Parties, Timestamp};
use chrono::Utc;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use super::{
    OpeningKey, PeerPin, ReplyOpener, ReplySeal, SealingKey, message::Context, store::Store,
};
use crate::{Error, Intent, Result};

const PEERS: &str = "peers";
const CALLS: &str = "calls";
const REPLIES: &str = "replies";

/// Longer than any mail waits, unless an operator says otherwise.
const MONTH: Duration = Duration::from_secs(30 * 86_400);

/// How many calls, replies and pins of senders are kept.
const MOST_FILES: usize = 100_000;

const WRITES_BETWEEN_PRUNINGS: usize = 4096;

/// Where an agent keeps its encryption keys, the keys of its sealed calls, and its pins of other
/// agents. Clones share them. The default is in memory, and is lost when the process ends.
#[derive(Clone)]
pub struct Keyring {
    shared: Arc<Shared>,
    pub(super) retention: Duration,
}

struct Shared {
    store: Store,
    calls_written: AtomicUsize,
    replies_written: AtomicUsize,
    pin_count: OnceLock<AtomicUsize>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallFile {
    private_key: OpeningKey,
    from: AgentName,
    to: AgentName,
    intent: String,
    recipient: String,
    created_at: Timestamp,
}

impl CallFile {
    fn into_opener(self, nonce: &Nonce) -> ReplyOpener {
        let Self { private_key, from, to, intent, .. } = self;
        let context = Context { from, to, intent, nonce: nonce.clone() };
        ReplyOpener { context, key: private_key }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReplyFile {
    /// `None` if the intent came plain.
    reply_key: Option<SealingKey>,
    from: AgentName,
    to: AgentName,
    intent: String,
    created_at: Timestamp,
}

impl ReplyFile {
    fn into_seal(self, nonce: &Nonce) -> Option<ReplySeal> {
        let Self { reply_key, from, to, intent, .. } = self;
        Some(ReplySeal {
            context: Context { from, to, intent, nonce: nonce.clone() },
            reply_key: reply_key?,
        })
    }
}

impl Default for Keyring {
    fn default() -> Self {
        Self::on(Store::in_memory())
    }
}

impl Keyring {
    /// One in `folder`, which is made when it is first needed. The other SDKs and the command line
    /// can share it.
    pub fn in_folder(folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref();
        Self::on(Store::Folder(std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned())))
    }

    /// The one that belongs to an identity file: the folder `{file}.sealing`.
    pub fn beside(identity_file: impl AsRef<Path>) -> Self {
        Self::in_folder(identity_file.as_ref().with_added_extension("sealing"))
    }

    /// How long a replaced encryption key and the key of a call are kept: 30 days unless set. Make
    /// it as long as mail may wait.
    #[must_use]
    pub fn keep_for(self, retention: Duration) -> Self {
        Self { retention, ..self }
    }

    /// Its folder, unless it is in memory.
    pub fn folder(&self) -> Option<&Path> {
        match self.store() {
            Store::Folder(root) => Some(root),
            Store::Memory { .. } => None,
        }
    }

    /// The keys that are pinned for `name`.
    pub fn pin(&self, name: &AgentName) -> Result<Option<PeerPin>> {
        self.store().read(&file_in(PEERS, name))
    }

    pub(crate) fn has_pins(&self) -> bool {
        self.store().has(Path::new(PEERS))
    }

    /// Whether strangers may still add pins. None is ever dropped for them, or they could unpin others.
    pub(super) fn has_room_for_pins(&self) -> bool {
        let count = || self.store().list(Path::new(PEERS)).map_or(0, |pins| pins.len()).into();
        self.shared.pin_count.get_or_init(count).load(Relaxed) < MOST_FILES
    }

    /// Writes `pin` unless another writer has meanwhile changed it from `before`, and says whether.
    pub(super) async fn swap_pin(&self, before: Option<PeerPin>, pin: PeerPin) -> Result<bool> {
        self.change(move |keyring| {
            keyring.store().exclusively(|| {
                if keyring.pin(&pin.name)? != before {
                    return Ok(false);
                }
                keyring.store().replace(&file_in(PEERS, &pin.name), &pin)?;
                if let Some(count) = keyring.shared.pin_count.get() {
                    count.fetch_add(before.is_none().into(), Relaxed);
                }
                Ok(true)
            })
        })
        .await
    }

    /// Writes `pin` over whatever is there, even a damaged file.
    pub(super) async fn set_pin(&self, pin: PeerPin) -> Result<()> {
        self.change(move |keyring| {
            let store = keyring.store();
            store.exclusively(|| store.replace(&file_in(PEERS, &pin.name), &pin))
        })
        .await
    }

    /// What opens the answers to the call `nonce`, if that was sealed with this keyring.
    pub(crate) fn opener(&self, nonce: &Nonce) -> Result<Option<ReplyOpener>> {
        let call: Option<CallFile> = self.store().read(&file_in(CALLS, nonce))?;
        Ok(call.map(|call| call.into_opener(nonce)))
    }

    /// Makes the key of a call. If its nonce has one already, that is kept and returned.
    pub(super) async fn add_call(
        &self,
        context: Context,
        recipient: &AgentName,
    ) -> Result<ReplyOpener> {
        let Context { from, to, intent, nonce } = context;
        let (private_key, recipient) = (OpeningKey::generate(), recipient.to_string());
        let call =
            CallFile { private_key, from, to, intent, recipient, created_at: Utc::now().into() };
        self.change(move |keyring| {
            let call = keyring.keep_first(CALLS, &keyring.shared.calls_written, &nonce, call)?;
            Ok(call.into_opener(&nonce))
        })
        .await
    }

    /// Remembers how `intent` is to be answered. False if its nonce is to be answered in another
    /// way: the first stays, or a second intent with that nonce would be sent its answer.
    pub(super) async fn add_reply(&self, intent: &Intent) -> Result<bool> {
        let (nonce, seal) = (intent.nonce().clone(), intent.reply_seal().cloned());
        let (Parties { from, to }, intent) = (intent.parties(), intent.name().to_owned());
        let reply_key = seal.as_ref().map(|seal| seal.reply_key);
        let reply = ReplyFile { reply_key, from, to, intent, created_at: Utc::now().into() };
        self.change(move |keyring| {
            let first =
                keyring.keep_first(REPLIES, &keyring.shared.replies_written, &nonce, reply)?;
            Ok(first.into_seal(&nonce) == seal)
        })
        .await
    }

    /// What seals the answer to `nonce`, or `None` if it goes plain. In doubt it does not go at all.
    pub(crate) fn reply_seal(&self, nonce: &Nonce) -> Result<Option<ReplySeal>> {
        match self.store().read::<ReplyFile>(&file_in(REPLIES, nonce))? {
            Some(reply) => Ok(reply.into_seal(nonce)),
            None if self.own_keys()?.is_empty() => Ok(None),
            None => Err(super::failed(format!(
                "the intent {nonce} may be sealed, and was not read here: take it from the inbox first"
            ))),
        }
    }

    pub(super) fn store(&self) -> &Store {
        &self.shared.store
    }

    /// Runs `change` where waiting for the disk holds up no other task.
    pub(super) async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.folder().is_none() {
            return change(self);
        }
        let keyring = self.clone();
        tokio::task::spawn_blocking(move || change(&keyring)).await.map_err(Error::unexpected)?
    }

    fn on(store: Store) -> Self {
        let (calls_written, replies_written, pin_count) = Default::default();
        let shared = Arc::new(Shared { store, calls_written, replies_written, pin_count });
        Self { shared, retention: MONTH }
    }

    /// Saves `value` for `nonce` in `folder`, or else returns the one that is there.
    fn keep_first<T: Serialize + DeserializeOwned>(
        &self,
        folder: &str,
        written: &AtomicUsize,
        nonce: &Nonce,
        value: T,
    ) -> Result<T> {
        if written.fetch_add(1, Relaxed).is_multiple_of(WRITES_BETWEEN_PRUNINGS) {
            self.store().prune(Path::new(folder), self.retention, MOST_FILES)?;
        }
        let path = file_in(folder, nonce);
        if self.store().create(&path, &value)? {
            return Ok(value);
        }
        let gone = || super::failed(format!("the key of {nonce} has just run out: try again"));
        self.store().read(&path)?.ok_or_else(gone)
    }
}

/// Hashed, because names and nonces are other agents' words, and some disks ignore case.
fn file_in(folder: &str, name: impl ToString) -> PathBuf {
    Path::new(folder).join(hex::encode(Sha256::digest(name.to_string())) + ".json")
}

impl fmt::Debug for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keyring").field("folder", &self.folder()).finish_non_exhaustive()
    }
}
