//! Request bodies: JSON under any content type, within the limits of size, depth and time, and
//! within the caller's share of memory. A file's bytes are passed on as they come instead.

use async_stream::try_stream;
use axum::{
    body::{Bytes, HttpBody},
    extract::{FromRequest, Request},
};
use beam_protocol::{Json, MAX_MESSAGE_BYTES};
use futures_util::{StreamExt, stream::BoxStream};
use serde::de::DeserializeOwned;
use tokio::time::{error::Elapsed, timeout};

use super::Peer;
use crate::platform::{
    call,
    error::{Because, ErrorCode, Refusal, Result},
    memory::parsed_bytes,
};

/// Handling a body takes this many copies of its text, the body itself included.
const COPIES: usize = 4;

/// The body, of `MAX_BYTES` at most.
pub struct BodyBytes<const MAX_BYTES: usize>(pub Vec<u8>);

impl<S: Sync, const MAX_BYTES: usize> FromRequest<S> for BodyBytes<MAX_BYTES> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let Peer { patience, connection, .. } = Peer::of(request.extensions())?.clone();
        let read = timeout(patience, read(request.into_body(), MAX_BYTES)).await;
        let bytes = read.map_err(too_slow)??;
        connection.set_unread_body(false);
        call::hold(parsed_bytes(&bytes))?;
        Ok(Self(bytes))
    }
}

/// The body as text, of `MAX_BYTES` at most.
pub struct RawBody<const MAX_BYTES: usize = MAX_MESSAGE_BYTES>(String);

impl<const MAX_BYTES: usize> RawBody<MAX_BYTES> {
    pub fn text(&self) -> &str {
        &self.0
    }

    /// An empty body stands for `{}`. `code` is the refusal for broken JSON.
    pub fn json(&self, code: ErrorCode) -> Result<Json<'_>> {
        let text = self.0.trim_start_matches('\u{feff}').trim();
        let json = Json::parse(if text.is_empty() { "{}" } else { text });
        json.map_err(|why| code.because(why.to_string()))
    }
}

impl<S: Sync, const MAX_BYTES: usize> FromRequest<S> for RawBody<MAX_BYTES> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let BodyBytes::<MAX_BYTES>(bytes) = BodyBytes::from_request(request, state).await?;
        String::from_utf8(bytes).map(Self).map_err(|_| Refusal::invalid("the body must be UTF-8"))
    }
}

async fn read(body: axum::body::Body, max_bytes: usize) -> Result<Vec<u8>> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(cut_short)?;
        if bytes.len() + chunk.len() > max_bytes {
            return Err(ErrorCode::TooLarge.because(format!("a body may have {max_bytes} bytes")));
        }
        call::hold(COPIES * chunk.len())?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// A body of any size. The time limit is on each pause in it.
pub struct BodyStream {
    /// As the request has announced it.
    pub length: Option<u64>,
    pub pieces: BoxStream<'static, Result<Bytes>>,
}

impl<S: Sync> FromRequest<S> for BodyStream {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let Peer { patience, connection, .. } = Peer::of(request.extensions())?.clone();
        let length = request.body().size_hint().exact();
        let mut body = request.into_body().into_data_stream();
        let pieces = try_stream! {
            while let Some(piece) = timeout(patience, body.next()).await.map_err(too_slow)? {
                yield piece.map_err(cut_short)?;
            }
            connection.set_unread_body(false);
        };
        Ok(Self { length, pieces: Box::pin(pieces) })
    }
}

fn too_slow(_: Elapsed) -> Refusal {
    ErrorCode::RequestTimeout.because("the body came too slowly")
}

fn cut_short(_: axum::Error) -> Refusal {
    Refusal::invalid("the body was cut short")
}

/// A JSON object read into `T`.
pub struct Body<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let body: RawBody = RawBody::from_request(request, state).await?;
        from_json(&body.json(ErrorCode::InvalidRequest)?).map(Self)
    }
}

/// Reads an object into `T`, with a refusal that names the field at fault.
pub fn from_json<T: DeserializeOwned>(json: &Json<'_>) -> Result<T> {
    if json.members().is_none() {
        return Err(Refusal::invalid("the body must be a JSON object"));
    }
    let mut deserializer = serde_json::Deserializer::from_str(json.raw());
    serde_path_to_error::deserialize(&mut deserializer).map_err(|why| {
        // The field's name says where, also to someone who never saw the JSON that a tool sent.
        let position = format!(" at line {} column {}", why.inner().line(), why.inner().column());
        Refusal::invalid(why.to_string().trim_end_matches(&position))
    })
}
