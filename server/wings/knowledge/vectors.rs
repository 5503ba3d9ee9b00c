//! The vectors of one project's passages, which are made in the background and kept in memory.

use std::{
    fmt, mem,
    sync::{Arc, OnceLock},
};

use beam_knowledge::{Knowledge, Meaning, Server};
use beam_search::Vector;
use futures_util::future::BoxFuture;
use tokio::{sync::Mutex, task::spawn_blocking};

use super::KnowledgeEmbedder;
use crate::platform::embeddings::Calibration;

/// About the 256 tokens that the smallest models read.
const TEXT_CHARS: usize = 1000;
const PASSAGES_AT_ONCE: usize = 16;

/// A cache must know the size of the vectors before the model has made any.
const MAX_DIMENSION: usize = 4096;

pub struct ProjectVectors {
    embedder: Arc<KnowledgeEmbedder>,
    knowledge: Arc<Knowledge>,
    /// Those of the first passages. The task that adds to them holds the lock.
    begun: Arc<Mutex<Vec<Vector>>>,
    complete: OnceLock<(Calibration, Arc<[Vector]>)>,
}

impl ProjectVectors {
    pub fn new(embedder: &Arc<KnowledgeEmbedder>, knowledge: &Arc<Knowledge>) -> Arc<Self> {
        let (embedder, knowledge) = (embedder.clone(), knowledge.clone());
        Arc::new(Self { embedder, knowledge, begun: Arc::default(), complete: OnceLock::new() })
    }

    /// The most that they take in memory.
    pub fn max_bytes(&self) -> usize {
        self.knowledge.passages(TEXT_CHARS).len() * (MAX_DIMENSION + size_of::<Vector>())
    }

    /// For one client, on whose behalf a text is embedded only if `charge` succeeds.
    pub fn server(self: Arc<Self>, charge: impl Fn() -> bool + Send + Sync + 'static) -> Server {
        let server = Server::new(self.knowledge.clone());
        let asker = Asker { vectors: self, charge: Arc::new(charge) };
        asker.resume();
        server.with_meaning(Arc::new(asker))
    }
}

#[derive(Clone)]
struct Asker {
    vectors: Arc<ProjectVectors>,
    charge: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Asker {
    /// Goes on where the embedding has stopped, unless it is complete or under way.
    fn resume(&self) {
        if let Ok(mut begun) = self.vectors.begun.clone().try_lock_owned()
            && self.vectors.complete.get().is_none()
            && let Some(turn) = self.vectors.embedder.turn()
        {
            let asker = self.clone();
            tokio::spawn(async move {
                asker.embed_the_rest(&mut begun).await;
                drop(turn);
            });
        }
    }

    async fn embed_the_rest(&self, begun: &mut Vec<Vector>) -> Option<()> {
        let ProjectVectors { embedder, knowledge, complete, .. } = &*self.vectors;
        self.pay_for(PASSAGES_AT_ONCE)?;
        let calibration = embedder.calibrate().await?;
        if calibration.dimension > MAX_DIMENSION {
            embedder.pause(&format!("its vectors have more than {MAX_DIMENSION} dimensions"));
            return None;
        }
        if begun.iter().any(|vector| vector.is_outdated_by(calibration.dimension)) {
            begun.clear();
        }
        let mut passages = knowledge.passages(TEXT_CHARS).skip(begun.len());
        while passages.len() > 0 {
            let batch: Vec<_> = passages.by_ref().take(PASSAGES_AT_ONCE).collect();
            self.pay_for(batch.len())?;
            begun.extend(embedder.embed_passages(&batch, calibration.dimension).await?);
        }
        complete.set((calibration, mem::take(begun).into())).ok()
    }

    fn pay_for(&self, texts: usize) -> Option<()> {
        (0..texts).all(|_| (self.charge)()).then_some(())
    }
}

impl Meaning for Asker {
    fn similarities<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Option<Vec<f32>>> {
        Box::pin(async move {
            self.resume();
            let (Calibration { dimension, baseline }, passages) =
                self.vectors.complete.get()?.clone();
            self.pay_for(1)?;
            let question: String = question.chars().take(TEXT_CHARS).collect();
            let question = self.vectors.embedder.embed_question(&question, dimension).await?;
            let similarity = move |passage: &Vector| {
                let cosine = question.similarity(passage).unwrap_or(baseline);
                ((cosine - baseline) / (1.0 - baseline)).max(0.0)
            };
            spawn_blocking(move || passages.iter().map(similarity).collect()).await.ok()
        })
    }
}

impl fmt::Debug for Asker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Asker").field("embedder", &self.vectors.embedder).finish_non_exhaustive()
    }
}
