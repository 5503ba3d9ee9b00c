//! Vectors for needs and, in the background, for profiles.
//!
//! Nothing waits for the service but a search by need, and that only briefly. After any failure it is
//! left alone, and searches go by words, until it has passed a calibration again.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use beam_search::{Meaning, Vector};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{
    engine::SharedIndex,
    store::{self, IndexedRow},
};
use crate::platform::{
    Platform,
    cache::Cache,
    call,
    changes::Change,
    database::column,
    embeddings::{Calibration, EmbeddingFailure, EmbeddingService},
    error::{Refusal, Result},
    limits::Rate,
    tasks::contain_panic,
};

/// How long a search waits for the vector of its need.
pub const NEED_PATIENCE: Duration = Duration::from_secs(2);
const MAX_NEEDS_AT_ONCE: usize = 64;
const CACHED_NEED_BYTES: usize = 4 << 20;

const PROFILES_AT_ONCE: usize = 16;
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(60);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Every model takes this many, in any script. A text that is refused is tried again at this length.
const SHORT_TEXT_CHARS: usize = 200;

pub(super) struct Embedder {
    platform: Platform,
    service: EmbeddingService,
    index: Arc<SharedIndex>,
    /// `None` while the service is not known to work.
    calibration: Mutex<Option<Calibration>>,
    /// By dimension and text. It also keeps the pages of one search in one order.
    needs: Cache<(usize, String), Vector>,
    needs_under_way: Semaphore,
    warnings: Rate<()>,
}

impl Embedder {
    pub fn start(
        platform: &Platform,
        service: EmbeddingService,
        index: &Arc<SharedIndex>,
    ) -> Arc<Self> {
        // Each counts as if its text had the most bytes that a need can.
        let bytes = |vector: &Vector| vector.dimension() + 8000;
        let embedder = Arc::new(Self {
            platform: platform.clone(),
            service,
            index: index.clone(),
            calibration: Mutex::default(),
            needs: Cache::large_and_unchanging(CACHED_NEED_BYTES, bytes),
            needs_under_way: Semaphore::new(MAX_NEEDS_AT_ONCE),
            warnings: Rate::new("warnings", 1, 1, true, &platform.clock),
        });
        embedder.set_calibration(None);
        platform.tasks.spawn_until_stopped(embedder.clone().keep_embedding());
        embedder
    }

    pub async fn meaning_of(&self, need: &str) -> Option<Meaning> {
        let Calibration { dimension, baseline } = (*self.calibration.lock())?;
        let (key, address) = ((dimension, need.trim().to_owned()), call::address());
        let embed = || async {
            // Anyone may search, and the operator may be paying for each need.
            address.map(|it| self.platform.limits.embedded_needs.charge(&it)).transpose()?;
            let unavailable = || Refusal::unavailable("no embedding can be had now");
            let _turn = self.needs_under_way.try_acquire().map_err(|_| unavailable())?;
            self.calibration.lock().ok_or_else(unavailable)?;
            let vector = self.embed_one(&key.1, dimension, NEED_PATIENCE).await;
            vector.map_err(|why| self.give_up(&why)).ok().flatten().ok_or_else(unavailable)
        };
        self.needs.get(&key, embed).await.ok().map(|vector| Meaning { vector, baseline })
    }

    async fn keep_embedding(self: Arc<Self>) {
        loop {
            let pause = match contain_panic(self.embed_some_profiles()).await {
                Ok(true) => continue,
                Ok(false) => LOOK_INTERVAL,
                Err(_) => PAUSE_AFTER_FAILURE,
            };
            self.platform.clock.sleep_until(self.platform.clock.instant() + pause).await;
        }
    }

    /// False if there was nothing to do.
    async fn embed_some_profiles(&self) -> Result<bool> {
        let failed = |why| {
            self.give_up(&why);
            Refusal::unavailable("the embeddings service has failed")
        };
        let dimension = self.calibrated().await.map_err(failed)?.dimension;
        // From anywhere, so that nodes seldom choose the same agents.
        let start = rand::random::<u32>() as usize;
        let lacking = self.index.read(move |index| match index.is_full() {
            true => Vec::new(),
            false => index.lacking_vectors(dimension, start, PROFILES_AT_ONCE),
        });
        let lacking = lacking.await?;
        if lacking.is_empty() {
            return Ok(false);
        }
        let model = self.service.model.as_str();
        let rows = store::numbered(self.platform.db.pool(), Some(model), &lacking).await?;
        // The index may lag behind another node's work, or behind an agent's wish to be unlisted.
        rows.iter().for_each(|row| self.index.mark(&Change::Record(row.beam_id.clone())));
        let is_lacking = |row: &&IndexedRow| {
            row.listing().is_some_and(|it| it.vector.is_none_or(|it| it.is_outdated_by(dimension)))
        };
        let rows: Vec<_> = rows.iter().filter(is_lacking).collect();
        if rows.is_empty() {
            return Ok(false);
        }
        let texts = column(&rows, |row| row.text_to_embed());
        let vectors =
            self.embed_all(&column(&texts, String::as_str), dimension).await.map_err(failed)?;

        let mut edit = self.platform.edit().await?;
        rows.iter().for_each(|row| edit.announce(Change::Record(row.beam_id.clone())));
        store::save_vectors(&mut edit, model, &Vec::from_iter(rows.into_iter().zip(vectors)))
            .await?;
        edit.commit().await.map(|()| true)
    }

    /// A text that the model will not take gets an empty vector, and holds up no other.
    async fn embed_all(
        &self,
        texts: &[&str],
        dimension: usize,
    ) -> Result<Vec<Vector>, EmbeddingFailure> {
        match self.service.embed(texts, Some(dimension), BACKGROUND_PATIENCE).await {
            Err(why) if why.may_be_the_text() => {}
            vectors => return vectors,
        }
        let mut vectors = Vec::new();
        for text in texts {
            let vector = self.embed_one(text, dimension, BACKGROUND_PATIENCE).await?;
            if vector.is_none() {
                tracing::info!(
                    "the model will not take a profile, which is found by its words only"
                );
            }
            vectors.push(vector.unwrap_or_else(|| Vector::from_bytes(&[])));
        }
        Ok(vectors)
    }

    /// `None` if the service works, and refuses this text even when it is cut short.
    async fn embed_one(
        &self,
        text: &str,
        dimension: usize,
        patience: Duration,
    ) -> Result<Option<Vector>, EmbeddingFailure> {
        let short: String = text.chars().take(SHORT_TEXT_CHARS).collect();
        let give_up_at = Instant::now() + patience;
        let remaining = || give_up_at.saturating_duration_since(Instant::now());
        for text in [text, &short] {
            if let Some(vector) = self.attempt(text, dimension, remaining()).await? {
                return Ok(Some(vector));
            }
        }
        // The service may have failed for a moment, so only a refusal after it has worked counts.
        self.service.calibrate(remaining()).await?;
        self.attempt(&short, dimension, remaining()).await
    }

    /// `None` for a failure that the text may have caused.
    async fn attempt(
        &self,
        text: &str,
        dimension: usize,
        patience: Duration,
    ) -> Result<Option<Vector>, EmbeddingFailure> {
        match self.service.embed(&[text], Some(dimension), patience).await {
            Err(why) if why.may_be_the_text() => Ok(None),
            vectors => vectors.map(|mut vectors| vectors.pop()),
        }
    }

    async fn calibrated(&self) -> Result<Calibration, EmbeddingFailure> {
        if let Some(known) = *self.calibration.lock() {
            return Ok(known);
        }
        // A service that is too slow for searches must not be tried by them again and again.
        let calibration = self.service.calibrate(BACKGROUND_PATIENCE).await?;
        self.service.embed(&["a need"], Some(calibration.dimension), NEED_PATIENCE).await?;
        tracing::info!(
            model = self.service.model,
            dimension = calibration.dimension,
            "search ranks by meaning"
        );
        self.set_calibration(Some(calibration));
        Ok(calibration)
    }

    fn give_up(&self, why: &EmbeddingFailure) {
        metrics::counter!("beam_embedding_failures_total").increment(1);
        self.set_calibration(None);
        if self.warnings.charge(&()).is_ok() {
            tracing::warn!(%why, "the embeddings service fails, so search ranks by words");
        }
    }

    fn set_calibration(&self, calibration: Option<Calibration>) {
        *self.calibration.lock() = calibration;
        metrics::gauge!("beam_embeddings_up").set(u8::from(calibration.is_some()));
    }
}
