//! Webhooks: where an agent without a socket has its intents posted. A door's notifications to an
//! agent's URLs go through the same guard and the same budget.

mod client;
mod guard;
mod last_posts;
mod permits;
mod signing;
mod store;

use std::sync::Arc;

use beam_protocol::{BeamId, Nonce};
use hickory_resolver::TokioResolver;
pub use permits::{NotificationPermit, WebhookPermit};
use reqwest::header::HeaderMap;
use serde_json::json;
pub(super) use store::remove as remove_webhook;
use url::Url;

use self::{
    client::WebhookClient, guard::Guard, last_posts::LastPosts, permits::Permits,
    signing::SigningSecret,
};
use crate::{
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
#[derive(PartialEq)]
pub struct Webhook {
    owner: AgentId,
    url: Url,
    secret: SigningSecret,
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
        self.permits.take(webhook, intent_bytes)
    }

    /// Posts `message`, signed, and returns the body of a 2xx reply. A refusal may be shown to the
    /// intent's sender: it says nothing of the URL.
    pub async fn post(
        &self,
        permit: &mut WebhookPermit,
        nonce: &Nonce,
        message: String,
    ) -> Result<String> {
        let WebhookPermit { webhook, memory, .. } = permit;
        let headers = webhook.secret.headers(nonce, self.platform.clock.now(), &message);
        let reply = self.client.post(&webhook.url, headers, message, memory).await;
        let outcome = reply.as_ref().map_or_else(Into::into, |_| "accepted");
        metrics::counter!("beam_webhook_posts_total", "outcome" => outcome).increment(1);
        reply.map_err(|why| {
            ErrorCode::DeliveryFailed.because(format!("the recipient's webhook {why}"))
        })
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

    /// Posts `body`, and says whether the reply was a 2xx.
    pub async fn notify(
        &self,
        permit: NotificationPermit,
        headers: HeaderMap,
        body: String,
    ) -> bool {
        let reply = self.client.notify(&permit.url, headers, body).await;
        let outcome = reply.as_ref().map_or_else(Into::into, |()| "accepted");
        metrics::counter!("beam_push_notifications_total", "outcome" => outcome).increment(1);
        reply.is_ok()
    }

    /// Replaces the caller's webhook, and returns the new secret that signs its posts.
    pub async fn set(&self, caller: &Caller, url: Url) -> Result<String> {
        caller.check_full_scope()?;
        self.check_url(&url).await?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        let webhook = Webhook { owner: account.id, url, secret: SigningSecret::generate() };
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
