//! The embeddings service, as project knowledge uses it in the directory and in `knowledge serve`.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

use beam_knowledge::{Knowledge, Server};
use beam_search::Vector;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::vectors::ProjectVectors;
use crate::platform::{
    embeddings::{Calibration, EmbeddingFailure, EmbeddingService},
    tls,
};

/// The service has the searches for agents to answer too.
const MAX_PROJECTS_AT_ONCE: usize = 2;

const QUESTION_PATIENCE: Duration = Duration::from_secs(2);
const PASSAGE_PATIENCE: Duration = Duration::from_secs(60);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// What is tried of a passage that the model refuses. Every model takes this many, in any script.
const SHORT_PASSAGE_CHARS: usize = 200;

/// Lets the searches of project knowledge rank by meaning. While the service fails they go by words.
pub struct KnowledgeEmbedder {
    service: EmbeddingService,
    turns: Arc<Semaphore>,
    failed_at: Mutex<Option<Instant>>,
    warn: fn(&str),
}

impl KnowledgeEmbedder {
    /// For OpenAI's `POST /embeddings` under `url`, or `None` if no service is named. `warn` hears
    /// of failures.
    pub fn connect(
        url: Option<&str>,
        model: Option<&str>,
        key: Option<&str>,
        warn: fn(&str),
    ) -> anyhow::Result<Option<Arc<Self>>> {
        tls::install_provider();
        Ok(EmbeddingService::new(url, model, key)?.map(|service| Self::new(service, warn)))
    }

    pub(super) fn new(service: EmbeddingService, warn: fn(&str)) -> Arc<Self> {
        let turns = Arc::new(Semaphore::new(MAX_PROJECTS_AT_ONCE));
        Arc::new(Self { service, turns, failed_at: Mutex::default(), warn })
    }

    /// One that answers from `knowledge`, whose passages it starts to embed in the background.
    pub fn server(self: &Arc<Self>, knowledge: &Arc<Knowledge>) -> Server {
        ProjectVectors::new(self, knowledge).server(|| true)
    }

    /// The right to embed one project's passages, if it can be had now.
    pub(super) fn turn(&self) -> Option<OwnedSemaphorePermit> {
        self.turns.clone().try_acquire_owned().ok().filter(|_| !self.is_pausing())
    }

    pub(super) async fn calibrate(&self) -> Option<Calibration> {
        self.service.calibrate(PASSAGE_PATIENCE).await.map_err(|why| self.pause(&why)).ok()
    }

    pub(super) async fn embed_question(&self, question: &str, dimension: usize) -> Option<Vector> {
        if self.is_pausing() {
            return None;
        }
        self.attempt(&[question], dimension, QUESTION_PATIENCE).await.ok()??.pop()
    }

    /// A passage that the model will not take gets an empty vector, and holds up no other.
    pub(super) async fn embed_passages(
        &self,
        passages: &[String],
        dimension: usize,
    ) -> Option<Vec<Vector>> {
        let texts: Vec<_> = passages.iter().map(String::as_str).collect();
        if let Some(vectors) = self.attempt(&texts, dimension, PASSAGE_PATIENCE).await.ok()? {
            return Some(vectors);
        }
        let mut vectors = Vec::new();
        for text in texts {
            let short: String = text.chars().take(SHORT_PASSAGE_CHARS).collect();
            match self.attempt(&[&short], dimension, PASSAGE_PATIENCE).await.ok()? {
                Some(one) => vectors.extend(one),
                // Only a service that works can have refused the text.
                None => vectors.push(self.calibrate().await.map(|_| Vector::from_bytes(&[]))?),
            }
        }
        Some(vectors)
    }

    /// `None` for a failure that a text may have caused. Any other begins a pause.
    async fn attempt(
        &self,
        texts: &[&str],
        dimension: usize,
        patience: Duration,
    ) -> Result<Option<Vec<Vector>>, EmbeddingFailure> {
        match self.service.embed(texts, Some(dimension), patience).await {
            Err(why) if why.may_be_the_text() => Ok(None),
            vectors => vectors.map(Some).inspect_err(|why| self.pause(why)),
        }
    }

    pub(super) fn pause(&self, why: &dyn fmt::Display) {
        if !self.is_pausing() {
            *self.failed_at.lock() = Some(Instant::now());
            (self.warn)(&format!(
                "project knowledge ranks by words: the embeddings service: {why}"
            ));
        }
    }

    fn is_pausing(&self) -> bool {
        self.failed_at.lock().is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE)
    }
}

impl fmt::Debug for KnowledgeEmbedder {
    /// Without the URL, where a key could be.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KnowledgeEmbedder").field("model", &self.service.model).finish()
    }
}
