//! Sending intents over HTTP: live, or as mail.

use std::time::Duration;

use beam_protocol::{BeamId, IntentDraft, TraceParent};
use reqwest::header::HeaderName;
use serde::Serialize;

use super::Client;
use crate::{
    Error, Queued, Reply, Result,
    sealing::Prepared,
    transport::{Path, Request},
};

impl Client {
    /// An intent with a new nonce, whose `payload` must serialise as an object. Keep it to retry:
    /// however often one draft is sent, it is delivered once. Set its `on_behalf_of` to use a
    /// delegation.
    pub fn draft(to: &BeamId, name: &str, payload: &impl Serialize) -> Result<IntentDraft> {
        let payload = serde_json::to_string(payload).map_err(Error::not_json)?;
        Ok(IntentDraft::new(to.clone(), name, payload))
    }

    /// Delivers an intent now and waits for the answer. Refused with `OFFLINE` if the recipient
    /// is not there.
    pub async fn send(&self, to: &BeamId, name: &str, payload: &impl Serialize) -> Result<Reply> {
        self.send_draft(&Self::draft(to, name, payload)?).await
    }

    /// Like [`send`](Self::send), for a [`draft`](Self::draft).
    pub async fn send_draft(&self, draft: &IntentDraft) -> Result<Reply> {
        self.send_draft_within(draft, None).await
    }

    /// Like [`send_draft`](Self::send_draft), giving the recipient `timeout` in place of the
    /// directory's minute.
    pub async fn send_draft_within(
        &self,
        draft: &IntentDraft,
        timeout: Option<Duration>,
    ) -> Result<Reply> {
        self.send_prepared(&*self.prepare(draft).await?, timeout).await
    }

    /// Leaves an intent in the recipient's mailbox, where it waits until it is answered.
    /// [`Account::status`](crate::Account::status) follows it.
    pub async fn queue(&self, to: &BeamId, name: &str, payload: &impl Serialize) -> Result<Queued> {
        self.queue_draft(&Self::draft(to, name, payload)?).await
    }

    /// Like [`queue`](Self::queue), for a [`draft`](Self::draft).
    pub async fn queue_draft(&self, draft: &IntentDraft) -> Result<Queued> {
        self.queue_draft_within(draft, None).await
    }

    /// Like [`queue_draft`](Self::queue_draft), for mail that expires after `timeout`.
    pub async fn queue_draft_within(
        &self,
        draft: &IntentDraft,
        timeout: Option<Duration>,
    ) -> Result<Queued> {
        self.queue_prepared(&*self.prepare(draft).await?, timeout).await
    }

    pub(crate) async fn send_prepared(
        &self,
        intent: &Prepared,
        timeout: Option<Duration>,
    ) -> Result<Reply> {
        let request = self.post_intent(&[&"intents", &"send"], intent, timeout);
        let result = request.timeout(self.wait_for(timeout)).text().await?;
        self.read_reply(intent, &result).await
    }

    pub(crate) async fn queue_prepared(
        &self,
        intent: &Prepared,
        timeout: Option<Duration>,
    ) -> Result<Queued> {
        let request = self.post_intent(&[&"intents"], intent, timeout);
        request.read().await
    }

    fn post_intent(
        &self,
        path: Path<'_>,
        intent: &Prepared,
        timeout: Option<Duration>,
    ) -> Request<'_> {
        let seconds = timeout.map(|timeout| timeout.as_secs_f64());
        let request = self.post(path).query(&[("timeout", seconds)]).signed(intent.frame.clone());
        match &intent.traceparent {
            Some(trace) => {
                request.header(HeaderName::from_static(TraceParent::NAME), trace.as_str())
            }
            None => request,
        }
    }
}
