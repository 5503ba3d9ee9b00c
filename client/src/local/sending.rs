//! Giving work to another agent.

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, IntentDraft, Nonce, api::ErrorCode};
use chrono::Utc;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    runtime::Handle,
    time::{Instant, sleep, timeout},
};

use super::LocalAgent;
use crate::{
    Attachment, Call, Client, Error, Reply, Result,
    retry::{Backoff, Retry, persist},
    sealing::Prepared,
};

const CALL_TIMEOUT: Duration = Duration::from_secs(600);

/// How long a frame is sent again. A directory takes none that is over five minutes old.
const MAIL_PATIENCE: Duration = Duration::from_secs(240);

/// After a lookup this slow a draft is dated anew, or its frame could grow too old to be taken.
const SLOW_LOOKUP: Duration = Duration::from_secs(30);

/// Like `MAIL_PATIENCE`, for a live intent, whose sender would rather hear of trouble.
const LIVE_PATIENCE: Duration = Duration::from_secs(2);

/// How long the cancellation of an abandoned call is tried, and so can delay a `close`.
const CANCEL_PATIENCE: Duration = Duration::from_secs(10);

/// How an intent is sent.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct SendOptions {
    timeout: Option<Duration>,
    live: bool,
    sealed: Option<bool>,
    files: Vec<Attachment>,
}

impl SendOptions {
    /// As mail, with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long the recipient has. Unless set, that is ten minutes for a
    /// [`call`](LocalAgent::call). For a [`send`](LocalAgent::send) the directory decides: by
    /// default a week for mail, and a minute for a live intent.
    pub fn timeout(self, timeout: impl Into<Option<Duration>>) -> Self {
        Self { timeout: timeout.into(), ..self }
    }

    /// Whether it fails at once when the recipient is not there or goes away, instead of waiting
    /// as mail.
    pub fn live(self, live: bool) -> Self {
        Self { live, ..self }
    }

    /// Whether it is sealed. Unless set, it is whenever the recipient has an encryption key. `true`
    /// fails with `SEALING_REQUIRED` without one. `false` sends it plain, unless a key is pinned.
    pub fn sealed(self, sealed: impl Into<Option<bool>>) -> Self {
        Self { sealed: sealed.into(), ..self }
    }

    /// One more file to upload and list under `files`.
    pub fn file(mut self, attachment: Attachment) -> Self {
        self.files.push(attachment);
        self
    }

    fn patience(&self) -> Duration {
        let longest = if self.live { LIVE_PATIENCE } else { MAIL_PATIENCE };
        self.timeout.map_or(longest, |timeout| timeout.min(longest))
    }
}

impl LocalAgent {
    /// Has `to` do something, and returns the payload of its answer. If it fails, that is
    /// [`Error::Failed`]. Dropping the future cancels the task.
    pub async fn call<T: DeserializeOwned>(
        &self,
        to: &BeamId,
        intent: &str,
        payload: &impl Serialize,
    ) -> Result<T> {
        self.call_with(to, intent, payload, SendOptions::new()).await
    }

    /// Like [`call`](Self::call), with options.
    pub async fn call_with<T: DeserializeOwned>(
        &self,
        to: &BeamId,
        intent: &str,
        payload: &impl Serialize,
        options: SendOptions,
    ) -> Result<T> {
        self.call_draft(Client::draft(to, intent, payload)?, options).await?.payload()
    }

    /// Gives `to` a task, and returns once the directory has it. The [`Call`] has its progress and
    /// its result.
    pub async fn send(&self, to: &BeamId, intent: &str, payload: &impl Serialize) -> Result<Call> {
        self.send_with(to, intent, payload, SendOptions::new()).await
    }

    /// Like [`send`](Self::send), with options.
    pub async fn send_with(
        &self,
        to: &BeamId,
        intent: &str,
        payload: &impl Serialize,
        options: SendOptions,
    ) -> Result<Call> {
        self.send_draft(Client::draft(to, intent, payload)?, options).await
    }

    /// Like [`send_with`](Self::send_with), for a [`draft`](Client::draft) with a nonce of the
    /// caller's own or on another agent's behalf.
    pub async fn send_draft(&self, mut draft: IntentDraft, options: SendOptions) -> Result<Call> {
        let patience = options.patience();
        let (sealer, began) = (self.account.sealer(), Instant::now());
        let route = persist(patience, || sealer.route(&draft.to, options.sealed)).await?;
        if began.elapsed() >= SLOW_LOOKUP {
            draft.timestamp = Utc::now().into();
        }
        for attachment in &options.files {
            let mut retry = Retry::new(patience);
            while let Err(error) =
                self.account.attach_as(&mut draft, attachment, route.key.is_some()).await
            {
                retry.after(error).await?;
            }
        }
        let intent = persist(patience, || self.client.prepare_for(&draft, &route)).await?;
        let call = self.follow(&intent.nonce).sent(intent.is_sealed());
        if options.live {
            return self.send_live(call, intent, options.timeout).await;
        }
        persist(patience, || self.client.queue_prepared(&intent, options.timeout)).await?;
        Ok(call)
    }

    pub(crate) async fn call_draft(
        &self,
        draft: IntentDraft,
        mut options: SendOptions,
    ) -> Result<Reply> {
        options.timeout.get_or_insert(CALL_TIMEOUT);
        let mut unfinished = Unfinished { agent: self, nonce: Some(draft.nonce.clone()) };
        let outcome = async { self.send_draft(draft, options).await?.result().await }.await;
        // Only when the directory could not be heard may the task still be running.
        if !matches!(outcome, Err(Error::Unreachable { .. } | Error::Timeout(_))) {
            unfinished.nonce = None;
        }
        outcome
    }

    /// A directory answers a live intent only with its result. So the request runs on by itself,
    /// and the intent's status shows when it is under way.
    async fn send_live(
        &self,
        call: Call,
        intent: Arc<Prepared>,
        limit: Option<Duration>,
    ) -> Result<Call> {
        let request = tokio::spawn(post_live(self.client.clone(), intent, limit));
        let outcome = tokio::select! {
            biased;
            outcome = request => Some(outcome.map_err(Error::unexpected)?),
            () = self.until_known(call.nonce()) => None,
        };
        match outcome {
            Some(Ok(reply)) => Ok(call.answered(reply)),
            Some(Err(error)) if !error.is_refusal(ErrorCode::InProgress) => Err(error),
            _ => Ok(call),
        }
    }

    async fn until_known(&self, nonce: &Nonce) {
        let mut backoff = Backoff::for_requests();
        loop {
            // A quick handler has answered by the first look, which is then spared.
            sleep(backoff.next_pause() / 4).await;
            if self.account.status(nonce, Duration::ZERO).await.is_ok() {
                return;
            }
        }
    }

    /// Tries once more if the nonce is unknown, since its frame may still have been on its way.
    async fn cancel_abandoned(self, nonce: Nonce) {
        let call = self.follow(&nonce);
        let cancel = async {
            if call.cancel().await.is_err_and(|error| error.is_refusal(ErrorCode::NotFound)) {
                sleep(Duration::from_secs(1)).await;
                let _ = call.cancel().await;
            }
        };
        if timeout(CANCEL_PATIENCE, cancel).await.is_err() {
            tracing::warn!(%nonce, "an abandoned task could not be cancelled");
        }
    }
}

/// Sends the frame again only in doubt: a refusal such as `OFFLINE` is what its sender asked for.
async fn post_live(
    client: Client,
    intent: Arc<Prepared>,
    limit: Option<Duration>,
) -> Result<Reply> {
    let mut retry = Retry::new(LIVE_PATIENCE);
    loop {
        match client.send_prepared(&intent, limit).await {
            Err(doubt @ Error::Unreachable { .. }) => retry.after(doubt).await?,
            outcome => return outcome,
        }
    }
}

/// Cancels the task `nonce` when it is dropped.
struct Unfinished<'a> {
    agent: &'a LocalAgent,
    nonce: Option<Nonce>,
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        if let (Some(nonce), Ok(runtime)) = (self.nonce.take(), Handle::try_current()) {
            let cancelling = self.agent.clone().cancel_abandoned(nonce);
            self.agent.cancellations.spawn_on(cancelling, &runtime);
        }
    }
}
