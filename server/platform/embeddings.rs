//! The service that turns texts into vectors, by OpenAI's `POST /embeddings`.

use std::time::Duration;

use anyhow::{Context, ensure};
use beam_search::Vector;
use reqwest::{Client, StatusCode, redirect};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::config::{Config, Secret};

/// A number in JSON takes about 20.
const MAX_REPLY_BYTES_PER_TEXT: usize = 32 * Vector::MAX_DIMENSION;

/// On no common subject, so that how alike a model finds them is its figure for "unrelated".
const UNRELATED_TEXTS: [&str; 6] = [
    "The river froze early that winter.",
    "Multiply both sides of the equation by two.",
    "Add a pinch of salt and stir.",
    "The court adjourned until Monday.",
    "She tuned her violin before the concert.",
    "Replace the worn brake pads.",
];

/// Why there are no vectors. No message has the URL or the reply, where a key could be.
#[derive(Debug, thiserror::Error)]
pub enum EmbeddingFailure {
    #[error("it cannot be reached, or is too slow ({0:#})")]
    Unreachable(anyhow::Error),
    #[error("it answered {0}")]
    Status(StatusCode),
    #[error("its reply {0}")]
    WrongReply(&'static str),
    #[error("its reply has a vector that is empty, all zeros or too long")]
    UnusableVector,
}

impl EmbeddingFailure {
    /// Whether a text may be the cause. Some servers answer 500 to one that is too long, and some
    /// models give zeros for words that they do not know.
    pub fn may_be_the_text(&self) -> bool {
        match self {
            Self::Status(status) => [400, 413, 422, 500].contains(&status.as_u16()),
            other => matches!(other, Self::UnusableVector),
        }
    }
}

/// What a model's vectors are like.
#[derive(Debug, Clone, Copy)]
pub struct Calibration {
    pub dimension: usize,
    /// The similarity of unrelated texts: about 0.1 for some models, and 0.7 for others.
    pub baseline: f32,
}

pub struct EmbeddingService {
    http: Client,
    url: Url,
    key: Option<String>,
    pub model: String,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl EmbeddingService {
    /// `None` if none is set.
    pub fn configured(config: &Config) -> anyhow::Result<Option<Self>> {
        let model = config.embeddings_model.as_deref().map(str::trim).filter(|it| !it.is_empty());
        let [url, key] = [&config.embeddings_url, &config.embeddings_key].map(Secret::reveal);
        Self::new(url, model, key)
    }

    /// `None` if neither `url` nor `model` is given.
    pub fn new(
        url: Option<&str>,
        model: Option<&str>,
        key: Option<&str>,
    ) -> anyhow::Result<Option<Self>> {
        ensure!(
            url.is_some() == model.is_some(),
            "set both BEAM_EMBEDDINGS_URL and BEAM_EMBEDDINGS_MODEL, or neither"
        );
        let Some((url, model)) = url.zip(model) else { return Ok(None) };
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url =
            url.context("BEAM_EMBEDDINGS_URL must be a URL such as http://127.0.0.1:11434/v1")?;
        let base = url.path().trim_end_matches('/').trim_end_matches("/embeddings");
        url.set_path(&format!("{base}/embeddings"));
        let http = Client::builder().redirect(redirect::Policy::none()).build()?;
        Ok(Some(Self { http, url, key: key.map(str::to_owned), model: model.to_owned() }))
    }

    /// Also shows that the service works.
    pub async fn calibrate(&self, patience: Duration) -> Result<Calibration, EmbeddingFailure> {
        let vectors = self.embed(&UNRELATED_TEXTS, None, patience).await?;
        let pairs = vectors
            .iter()
            .enumerate()
            .flat_map(|(at, a)| vectors[..at].iter().map(move |b| (a, b)));
        let similarities: Vec<_> = pairs.filter_map(|(a, b)| a.similarity(b)).collect();
        let mean = similarities.iter().sum::<f32>() / similarities.len() as f32;
        Ok(Calibration { dimension: vectors[0].dimension(), baseline: mean.clamp(0.0, 0.9) })
    }

    /// One vector for each text, all of one dimension, which must be `dimension` if that is given.
    pub async fn embed(
        &self,
        texts: &[&str],
        dimension: Option<usize>,
        patience: Duration,
    ) -> Result<Vec<Vector>, EmbeddingFailure> {
        use EmbeddingFailure::WrongReply;

        let reply = serde_json::from_slice(&self.post(texts, patience).await?);
        let Reply { mut data } = reply.map_err(|_| WrongReply("is no list of embeddings"))?;
        if data.len() != texts.len() {
            return Err(WrongReply("does not have one vector for each text"));
        }
        let dimension = dimension.or(data.first().map(|it| it.embedding.len()));
        if data.iter().any(|it| Some(it.embedding.len()) != dimension) {
            return Err(WrongReply("has a vector of another dimension than before"));
        }
        data.sort_by_key(|it| it.index);
        let vectors: Option<_> = data.iter().map(|it| Vector::new(&it.embedding)).collect();
        vectors.ok_or(EmbeddingFailure::UnusableVector)
    }

    async fn post(&self, texts: &[&str], patience: Duration) -> Result<Vec<u8>, EmbeddingFailure> {
        let unreachable =
            |error: reqwest::Error| EmbeddingFailure::Unreachable(error.without_url().into());
        let mut request = self.http.post(self.url.clone()).timeout(patience);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let request = request.json(&json!({ "model": self.model, "input": texts }));
        let mut response = request.send().await.map_err(unreachable)?;
        if !response.status().is_success() {
            return Err(EmbeddingFailure::Status(response.status()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > texts.len() * MAX_REPLY_BYTES_PER_TEXT {
                return Err(EmbeddingFailure::WrongReply("is too large"));
            }
        }
        Ok(body)
    }
}
