//! Request bodies: JSON under any content type, within the limits of size, depth and time, and
//! within the caller's share of memory.

use axum::extract::{FromRequest, Request};
use beam_protocol::{Json, MAX_MESSAGE_BYTES};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;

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
        let read = tokio::time::timeout(patience, read(request.into_body(), MAX_BYTES)).await;
        let bytes =
            read.map_err(|_| ErrorCode::RequestTimeout.because("the body came too slowly"))??;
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
        let chunk = chunk.map_err(|_| Refusal::invalid("the body was cut short"))?;
        if bytes.len() + chunk.len() > max_bytes {
            return Err(ErrorCode::TooLarge.because(format!("a body may have {max_bytes} bytes")));
        }
        call::hold(COPIES * chunk.len())?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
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
