//! This node's index of the listed agents, and the task that has it follow Postgres.
//!
//! A change only marks its agent as outdated, and the task reads the row again. A search first waits
//! for what was marked before it came, so an agent is found as soon as its registration is answered.

use std::{collections::HashSet, mem, num::NonZeroUsize, sync::Arc, thread, time::Duration};

use beam_protocol::BeamId;
use beam_search::{Index, Meaning};
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, RwLock, Semaphore, watch},
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::{
    embedder::Embedder,
    records::Records,
    store::{self, IndexedRow},
};
use crate::platform::{
    Platform, call,
    changes::Change,
    database::monitor,
    embeddings::EmbeddingService,
    error::{Refusal, Result},
    limits::Address,
    tasks::contain_panic,
    turns::Turns,
};

const ROWS_AT_ONCE: usize = 256;
const RETRY_AFTER: Duration = Duration::from_millis(500);
/// Unless a search waits, changes gather for this long, since every node reads each of them.
const GATHER_FOR: Duration = Duration::from_millis(100);
/// After this a search goes by the index as it is, such as while all agents are being read again.
const CATCH_UP_PATIENCE: Duration = Duration::from_secs(1);

pub struct Engine {
    index: Arc<SharedIndex>,
    embedder: Option<Arc<Embedder>>,
    pub(super) records: Records,
}

#[derive(Default)]
struct Outdated {
    agents: HashSet<BeamId>,
    /// Changes may have been missed.
    everyone: bool,
    /// Counts the changes so far.
    version: u64,
}

pub(super) struct SharedIndex {
    platform: Platform,
    /// Whose embeddings it holds.
    model: Option<String>,
    index: Arc<RwLock<Index>>,
    outdated: Mutex<Outdated>,
    wake: Notify,
    /// A search waits for the changes so far.
    wanted: Notify,
    /// The version that the index has reached.
    reached: watch::Sender<u64>,
    /// How many searches may run at once, so that they leave the processor to delivery too.
    cores: Arc<Semaphore>,
    /// An address has no more than that waiting for a core, so others need not wait behind it.
    callers: Arc<Turns<Option<Address>>>,
}

impl Engine {
    /// Returns once every listed agent is in the index.
    pub async fn start(platform: &Platform) -> anyhow::Result<Self> {
        let service = EmbeddingService::configured(&platform.config)?;
        let index =
            SharedIndex::start(platform, service.as_ref().map(|it| it.model.clone())).await?;
        let records = Records::start(platform);
        Ok(Self {
            records,
            embedder: service.map(|it| Embedder::start(platform, it, &index)),
            index,
        })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Index) -> T + Send + 'static,
    ) -> Result<T> {
        self.index.read(look).await
    }

    /// `None` if the search must go by words alone.
    pub async fn meaning_of(&self, need: &str) -> Option<Meaning> {
        self.embedder.as_ref()?.meaning_of(need).await
    }
}

impl SharedIndex {
    async fn start(platform: &Platform, model: Option<String>) -> Result<Arc<Self>> {
        let max_bytes = platform.config.max_index_bytes.as_u64().try_into().unwrap_or(usize::MAX);
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get).div_ceil(2).max(2);
        let shared = Arc::new(Self {
            platform: platform.clone(),
            model,
            index: Arc::new(RwLock::new(Index::new(max_bytes))),
            outdated: Mutex::default(),
            wake: Notify::new(),
            wanted: Notify::new(),
            reached: watch::Sender::new(0),
            cores: Arc::new(Semaphore::new(cores)),
            callers: Turns::new(cores),
        });
        let listener = Arc::downgrade(&shared);
        platform.changes.subscribe(move |change| _ = listener.upgrade().map(|it| it.mark(change)));

        let started = platform.clock.instant();
        shared.read_all_rows().await?;
        let (agents, millis) =
            (shared.index.read().await.len(), (platform.clock.instant() - started).as_millis());
        tracing::info!(agents, millis, "the search index is built");
        platform.tasks.spawn_until_stopped(shared.clone().follow());
        Ok(shared)
    }

    /// Runs `look` once the index has every change from before the call.
    pub async fn read<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Index) -> T + Send + 'static,
    ) -> Result<T> {
        let _ = timeout(CATCH_UP_PATIENCE, self.catch_up()).await;
        let turn = self.callers.take(call::address()).await;
        let core = self.cores.clone().acquire_owned().await.map_err(Refusal::internal)?;
        let index = self.index.clone().read_owned().await;
        let search = spawn_blocking(move || {
            let _held = (turn, core);
            look(&index)
        });
        search.await.map_err(Refusal::internal)
    }

    pub fn mark(&self, change: &Change) {
        let mut outdated = self.outdated.lock();
        match change {
            Change::Account(id) | Change::Record(id) => drop(outdated.agents.insert(id.clone())),
            Change::Everything => outdated.everyone = true,
            Change::Mail(_) | Change::Org(_) | Change::Domain(_) | Change::Outgoing(_) => return,
        }
        outdated.version += 1;
        self.wake.notify_one();
    }

    async fn catch_up(&self) {
        monitor::hear_other_nodes(&self.platform).await;
        let version = self.outdated.lock().version;
        if *self.reached.borrow() < version {
            self.wanted.notify_one();
        }
        let _ = self.reached.subscribe().wait_for(|&reached| reached >= version).await;
    }

    /// When everyone is outdated it reads all rows again, and between their pages those that change.
    async fn follow(self: Arc<Self>) {
        let mut reread_after = None;
        loop {
            let (agents, everyone, version) = {
                let Outdated { agents, everyone, version } = &mut *self.outdated.lock();
                (Vec::from_iter(mem::take(agents)), mem::take(everyone), *version)
            };
            reread_after = everyone.then_some(0).or(reread_after);
            let step = async {
                for agents in agents.chunks(ROWS_AT_ONCE) {
                    self.apply(
                        store::named(self.platform.db.pool(), self.model.as_deref(), agents)
                            .await?,
                    )
                    .await?;
                }
                OptionFuture::from(reread_after.map(|after| self.read_rows_after(after)))
                    .await
                    .transpose()
            };
            match contain_panic(self.platform.db.cancel_on_outage(step)).await.map(Option::flatten)
            {
                Ok(Some(next)) => reread_after = Some(next),
                Ok(None) => {
                    reread_after = None;
                    self.reached.send_replace(version);
                    self.wake.notified().await;
                    let _ = timeout(GATHER_FOR, self.wanted.notified()).await;
                }
                Err(_) => {
                    self.outdated.lock().agents.extend(agents);
                    sleep(RETRY_AFTER).await;
                }
            }
        }
    }

    /// Fetches each page while it indexes the one before.
    async fn read_all_rows(&self) -> Result<()> {
        let (mut rows, mut next) = self.rows_after(0).await?;
        while let Some(after) = next {
            ((), (rows, next)) = tokio::try_join!(self.apply(rows), self.rows_after(after))?;
        }
        self.apply(rows).await
    }

    /// Returns where to go on, unless these were the last.
    async fn read_rows_after(&self, key: i64) -> Result<Option<i64>> {
        let (rows, next) = self.rows_after(key).await?;
        self.apply(rows).await.map(|()| next)
    }

    async fn rows_after(&self, key: i64) -> Result<(Vec<IndexedRow>, Option<i64>)> {
        let rows =
            store::after(self.platform.db.pool(), self.model.as_deref(), key, ROWS_AT_ONCE).await?;
        let next = rows.get(ROWS_AT_ONCE - 1).map(|last| last.id.0);
        Ok((rows, next))
    }

    async fn apply(&self, rows: Vec<IndexedRow>) -> Result<()> {
        let mut index = self.index.clone().write_owned().await;
        let apply = spawn_blocking(move || {
            let was_full = index.is_full();
            for row in &rows {
                match row.listing() {
                    Some(listing) => index.put(listing),
                    None => index.remove(&row.beam_id),
                }
            }
            metrics::gauge!("beam_index_bytes").set(index.bytes() as f64);
            if index.is_full() && !was_full {
                tracing::warn!(
                    "the search index is full, and takes only a part of each profile: raise BEAM_MAX_INDEX_BYTES"
                );
            }
        });
        apply.await.map_err(Refusal::internal)
    }
}
