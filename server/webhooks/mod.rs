//! Webhooks: where an agent without a socket has its intents posted.

mod courier;
mod guard;
mod routes;
mod signing;
mod slots;
pub mod store;

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, Nonce};
use hickory_resolver::TokioResolver;
pub use routes::routes;
use serde_json::json;
use url::Url;

use self::{
    courier::Courier,
    guard::Guard,
    signing::SigningSecret,
    slots::{Slot, Slots},
};
use crate::{
    agents::{Account, AgentId},
    auth::{Caller, lock_as},
    platform::{
        Platform,
        cache::Cache,
        changes::Change,
        error::{Code, Refusal, Result},
    },
};

/// Each post holds a connection for as long as its receiver cares to take.
const MAX_POSTS: usize = 1024;
const MAX_POSTS_PER_WEBHOOK: usize = 32;

/// Not `Debug`: people put tokens in URLs, so that is as secret as the key beside it.
#[derive(PartialEq)]
pub struct Webhook {
    owner: AgentId,
    url: Url,
    secret: SigningSecret,
}

pub struct WebhookTurn {
    webhook: Arc<Webhook>,
    _slot: Slot<AgentId>,
}

pub struct Webhooks {
    platform: Platform,
    webhooks: Cache<BeamId, Option<Arc<Webhook>>>,
    guard: Guard,
    courier: Courier,
    slots: Arc<Slots<AgentId>>,
}

impl Webhooks {
    pub fn start(platform: &Platform, resolver: TokioResolver) -> Arc<Self> {
        let guard = Guard::new(resolver, platform.config.webhook_allow.clone());
        Arc::new(Self {
            platform: platform.clone(),
            webhooks: Cache::per_account(&platform.changes, |webhook| {
                webhook.as_deref().map_or(0, |hook| size_of::<Webhook>() + hook.url.as_str().len())
            }),
            courier: Courier::new(guard.clone(), platform.config.intent_timeout),
            guard,
            slots: Slots::new(MAX_POSTS, MAX_POSTS_PER_WEBHOOK),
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

    /// Takes a turn, so that a live intent can be refused before it has claimed its nonce.
    pub fn reserve(&self, webhook: Arc<Webhook>) -> Result<WebhookTurn> {
        let _slot = self.slots.take(webhook.owner).ok_or_else(|| {
            let message = "too many posts to webhooks are under way: try again shortly";
            Code::RecipientBusy.because(message).retry_after(Duration::from_secs(1))
        })?;
        Ok(WebhookTurn { webhook, _slot })
    }

    /// Posts `message`, signed, and returns the body of a 2xx reply. A refusal may be shown to the
    /// intent's sender: it says nothing of the URL.
    pub async fn post(&self, turn: WebhookTurn, nonce: &Nonce, message: String) -> Result<String> {
        let webhook = &turn.webhook;
        let headers = webhook.secret.headers(nonce, self.platform.clock.now(), &message);
        let reply = self.courier.post(&webhook.url, headers, message).await;
        let outcome = reply.as_ref().map_or_else(Into::into, |_| "accepted");
        metrics::counter!("beam_webhook_posts_total", "outcome" => outcome).increment(1);
        reply.map_err(|why| Code::DeliveryFailed.because(format!("the recipient's webhook {why}")))
    }

    /// Replaces the caller's webhook, and its secret with it.
    async fn set(&self, caller: &Caller, url: Url) -> Result<Webhook> {
        caller.check_full_scope()?;
        self.guard.check_new(&url).await.map_err(Refusal::invalid)?;
        let mut edit = self.platform.edit().await?;
        let account = lock_as(&mut edit, caller.id(), caller.proof()).await?;
        let webhook = Webhook { owner: account.id, url, secret: SigningSecret::generate() };
        store::save(&mut edit, &webhook).await?;
        let detail = json!({ "origin": webhook.url.origin().ascii_serialization() });
        edit.audit_own(caller.id(), "webhook.set", detail).await?;
        edit.announce(Change::Mail(caller.id().clone()));
        edit.commit().await?;
        Ok(webhook)
    }

    async fn remove(&self, caller: &Caller) -> Result<()> {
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
