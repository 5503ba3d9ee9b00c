//! Webhooks: where an agent without a socket has its intents posted. A door's notifications to an
//! agent's URLs go through the same guard and the same budget.

mod client;
mod last_posts;
mod permits;
mod retry_after;
mod signing;
mod store;
mod wishes;

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, Nonce, TraceParent};
use chrono::{DateTime, Utc};
use hickory_resolver::TokioResolver;
pub use permits::{NotificationPermit, WebhookPermit};
use reqwest::header::HeaderMap;
use serde_json::json;
pub(super) use store::remove as remove_webhook;
use url::Url;

use self::{
    client::{Failure, WebhookClient},
    last_posts::LastPosts,
    permits::Permits,
    signing::SigningSecret,
    wishes::Wish,
};
use crate::{
    delivery::guard::Guard,
    directory::{
        agents::{Account, AgentId},
        auth::{Caller, lock_as},
    },
    platform::{
        Platform,
        cache::Cache,
        changes::Change,
        error::{Because, ErrorCode, Refusal, Result},
        memory::Part,
    },
};

/// Not `Debug`: people put tokens in URLs, so that is as secret as the key beside it.
pub struct Webhook {
    owner: AgentId,
    url: Url,
    secret: SigningSecret,
    paused_until: Option<DateTime<Utc>>,
}

/// Each setting of a webhook has a new secret, and a pause makes no other webhook of it.
impl PartialEq for Webhook {
    fn eq(&self, other: &Self) -> bool {
        self.secret == other.secret
    }
}

pub struct Webhooks {
    platform: Platform,
    webhooks: Cache<BeamId, Option<Arc<Webhook>>>,
    guard: Guard,
    client: WebhookClient,
    permits: Permits,
    last_posts: Arc<LastPosts>,
}

impl Webhooks {
    pub fn start(platform: &Platform, resolver: TokioResolver) -> Arc<Self> {
        metrics::counter!("beam_push_notifications_total", "outcome" => "accepted").increment(0);
        let guard = Guard::new(resolver, platform.config.webhook_allow.clone());
        let capacity = platform.memory.bytes_for(Part::SmallCache);
        Arc::new(Self {
            platform: platform.clone(),
            webhooks: Cache::per_account(&platform.changes, capacity, |webhook| {
                webhook.as_deref().map_or(0, |hook| size_of::<Webhook>() + hook.url.as_str().len())
            }),
            client: WebhookClient::new(guard.clone(), platform.config.intent_timeout),
            guard,
            permits: Permits::new(platform.memory.bytes_for(Part::WebhookPosts)),
            last_posts: LastPosts::start(platform),
        })
    }

    pub async fn of(&self, account: &Account) -> Result<Option<Arc<Webhook>>> {
        let pool = self.platform.db.pool();
        let load = || async { Ok(store::webhook(pool, account.id).await?.map(Arc::new)) };
        self.webhooks.get(&account.beam_id, load).await
    }

    /// Every agent that has a webhook.
    pub async fn owners(&self) -> Result<Vec<AgentId>> {
        store::owners(self.platform.db.pool()).await
    }

    /// Reserves one post, so that a live intent can be refused before it has claimed its nonce.
    pub fn reserve(&self, webhook: Arc<Webhook>, intent_bytes: usize) -> Result<WebhookPermit> {
        if let Some(pause) = self.pause_of(&webhook) {
            let message = "the recipient's webhook has asked for a pause: try again after it";
            return Err(ErrorCode::RecipientBusy.because(message).retry_after(pause));
        }
        self.permits.take(webhook, intent_bytes)
    }

    /// What is left of the pause that the webhook has asked for.
    pub fn pause_of(&self, webhook: &Webhook) -> Option<Duration> {
        (webhook.paused_until? - self.platform.clock.now()).to_std().ok()
    }

    /// Posts `message`, signed, and returns the body of a 2xx reply. A refusal may be shown to the
    /// intent's sender: it says nothing of the URL.
    pub async fn post(
        &self,
        permit: &mut WebhookPermit,
        owner: &BeamId,
        nonce: &Nonce,
        traceparent: Option<TraceParent>,
        message: String,
    ) -> Result<String> {
        let WebhookPermit { webhook, memory, .. } = permit;
        let signature = webhook.secret.headers(nonce, self.platform.clock.now(), &message);
        // As a header too, where a web framework's own tracing finds it.
        let trace = traceparent.map(|traceparent| (TraceParent::NAME, traceparent.to_string()));
        let headers = signature.into_iter().chain(trace);
        let reply = self.client.post(&webhook.url, headers, message, memory).await;
        let outcome = reply.as_ref().map_or_else(Into::into, |_| "accepted");
        metrics::counter!("beam_webhook_posts_total", "outcome" => outcome).increment(1);
        let failure = match reply {
            Ok(body) => return Ok(body),
            Err(failure) => failure,
        };
        if let Some(wish) = Wish::in_reply(&failure, &self.platform) {
            // Spawned, so that its lock is not held by a future that nobody polls just then.
            let heed = wish.heed(self.platform.clone(), owner.clone(), webhook.clone());
            // Should that fail, the next post brings the same reply.
            let _ = tokio::spawn(heed).await;
        }
        let refusal =
            ErrorCode::DeliveryFailed.because(format!("the recipient's webhook {failure}"));
        match failure.pause(self.platform.clock.now()) {
            Some(pause) => Err(refusal.retry_after(pause)),
            None => Err(refusal),
        }
    }

    /// Has the agent's record show whether its webhook works.
    pub fn note_post(&self, permit: &WebhookPermit, went_through: bool) {
        self.last_posts.note(&permit.webhook, went_through);
    }

    /// Refuses a URL to which no post would be let through.
    pub async fn check_url(&self, url: &Url) -> Result<()> {
        self.guard.check_new(url).await.map_err(Refusal::invalid)
    }

    /// `None` while `owner`, the URL's site or this node has too many posts under way.
    pub fn reserve_notification(
        &self,
        owner: AgentId,
        url: Url,
        bytes: usize,
    ) -> Option<NotificationPermit> {
        self.permits.take_for_notification(owner, url, bytes).ok()
    }

    /// Posts `body`, which any 2xx reply accepts.
    pub async fn notify(
        &self,
        permit: NotificationPermit,
        headers: HeaderMap,
        body: String,
    ) -> Result<(), Failure> {
        let reply = self.client.notify(&permit.url, headers, body).await;
        let outcome = reply.as_ref().map_or_else(Into::into, |()| "accepted");
        metrics::counter!("beam_push_notifications_total", "outcome" => outcome).increment(1);
        reply
    }

    /// A URL can hold a secret, so reading it takes the same scope as setting it.
    pub async fn url_of(&self, caller: &Caller) -> Result<Option<Url>> {
        caller.check_full_scope()?;
        Ok(self.of(&caller.account).await?.map(|webhook| webhook.url.clone()))
    }

    /// Replaces the caller's webhook, and returns the new secret that signs its posts.
    pub async fn set(&self, caller: &Caller, url: Url) -> Result<String> {
        caller.check_full_scope()?;
        self.check_url(&url).await?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        let webhook = Webhook {
            owner: account.id,
            url,
            secret: SigningSecret::generate(),
            paused_until: None,
        };
        store::save(&mut edit, &webhook).await?;
        let detail = json!({ "origin": webhook.url.origin().ascii_serialization() });
        edit.audit_own(caller.id(), "webhook.set", detail).await?;
        edit.announce(Change::Mail(caller.id().clone()));
        edit.commit().await?;
        Ok(webhook.secret.reveal())
    }

    pub async fn remove(&self, caller: &Caller) -> Result<()> {
        caller.check_full_scope()?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        if store::remove(&mut edit, &account).await? {
            edit.audit_own(caller.id(), "webhook.remove", json!({})).await?;
            edit.announce(Change::Mail(caller.id().clone()));
        }
        edit.commit().await
    }
}
