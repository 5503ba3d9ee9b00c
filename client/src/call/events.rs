//! A task's stream of server-sent events, taken up again wherever it breaks.

use std::{fmt, pin::Pin};

use beam_protocol::{Nonce, api::ProgressEvent};
use futures_util::{Stream, StreamExt, stream};
use reqwest::{Method, header::HeaderName};
use sse_stream::{Sse, SseStream};
use tokio::time::sleep;

use crate::{
    Account, Error, Result,
    retry::{Backoff, PATIENCE, persist},
    transport::{MAX_RESPONSE_BYTES, Streamed},
};

const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

type Source = Pin<Box<dyn Stream<Item = Result<Sse, sse_stream::Error>> + Send + Sync>>;

#[derive(Default)]
pub(super) struct Events {
    source: Option<Source>,
    last_id: Option<String>,
    ended: bool,
}

impl Events {
    pub async fn next(
        &mut self,
        account: &Account,
        nonce: &Nonce,
    ) -> Result<Option<ProgressEvent>> {
        let mut backoff = Backoff::for_requests();
        while !self.ended {
            let Some(source) = &mut self.source else {
                let open = || open(account, nonce, self.last_id.as_deref());
                self.source = Some(parse(persist(PATIENCE, open).await?));
                continue;
            };
            match source.next().await {
                Some(Ok(Sse { event, data, id, .. })) => {
                    self.last_id = id.or(self.last_id.take());
                    self.ended = event.as_deref() == Some("end");
                    if event.as_deref() == Some("progress") {
                        let progress = serde_json::from_str(&data.unwrap_or_default());
                        return progress.map(Some).map_err(Error::unexpected);
                    }
                }
                None | Some(Err(sse_stream::Error::Body(_))) => {
                    self.source = None;
                    sleep(backoff.next_pause()).await;
                }
                Some(Err(why)) => {
                    self.source = None;
                    return Err(Error::unexpected(format!("in a task's events: {why}")));
                }
            }
        }
        self.source = None;
        Ok(None)
    }
}

async fn open(account: &Account, nonce: &Nonce, after: Option<&str>) -> Result<Streamed> {
    let request = account.request(Method::GET, &[&"intents", nonce, &"events"]);
    match after {
        Some(id) => request.header(LAST_EVENT_ID, id).stream().await,
        None => request.stream().await,
    }
}

/// Breaks off after so many bytes, because the parser would buffer a line of any length.
fn parse(response: Streamed) -> Source {
    let chunks = stream::try_unfold((response, 0), |(mut response, received)| async move {
        let chunk = response.chunk().await?.filter(|_| received < MAX_RESPONSE_BYTES);
        let received = received + chunk.as_ref().map_or(0, |chunk| chunk.len());
        Result::<_>::Ok(chunk.map(|chunk| (chunk, (response, received))))
    });
    Box::pin(SseStream::from_bytes_stream(chunks))
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").field("last_id", &self.last_id).finish_non_exhaustive()
    }
}
