//! A reply on its way out: it is charged to its caller until its last byte has left.
//!
//! A body of unknown size is streamed. Each piece is made only once the client has taken most of
//! those before, so a slow client holds little and delays nobody.

use std::sync::Arc;

use axum::{
    body::{Body, Bytes, HttpBody, to_bytes},
    response::Response,
};
use futures_util::{StreamExt, stream};

use super::CALL_BYTES;
use crate::platform::{
    call::Call,
    error::{Refusal, Result},
};

/// Bytes with whatever pays for them.
struct Held<T> {
    bytes: Bytes,
    _payer: T,
}

impl<T> AsRef<[u8]> for Held<T> {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(super) async fn hold_until_sent(call: Arc<Call>, response: Response) -> Result<Response> {
    if is_streamed(&response) {
        return Ok(response.map(|body| stream_within(call, body)));
    }
    let (head, body) = response.into_parts();
    let mut bytes = to_bytes(body, usize::MAX).await.map_err(Refusal::internal)?;
    call.hold_only(bytes.len())?;
    if bytes.len() > CALL_BYTES {
        // The buffer that it was written to may be twice as large.
        bytes = Bytes::copy_from_slice(&bytes);
    }
    Ok(Response::from_parts(head, Bytes::from_owner(Held { bytes, _payer: call }).into()))
}

/// Drops `kept` at the end of a streamed reply, and at once for any other.
pub(super) fn keep_while_streaming(response: Response, kept: impl Send + 'static) -> Response {
    if !is_streamed(&response) {
        return response;
    }
    response.map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| _ = (&kept,))))
}

fn is_streamed(response: &Response) -> bool {
    response.body().size_hint().exact().is_none()
}

fn stream_within(call: Arc<Call>, body: Body) -> Body {
    // Once its status has gone out, a refusal could only cut it short.
    call.mark_irrevocable();
    Body::from_stream(stream::unfold(
        (call, body.into_data_stream()),
        async |(call, mut pieces)| {
            let piece = call.clone().scope(pieces.next()).await?.map(|bytes| {
                Bytes::from_owner(Held { _payer: call.hold_piece(bytes.len(), CALL_BYTES), bytes })
            });
            Some((piece, (call, pieces)))
        },
    ))
}
