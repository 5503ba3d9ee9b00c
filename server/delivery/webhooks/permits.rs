//! How many posts may be under way. Each holds its memory and a connection for as long as its
//! receiver cares to take, so slow receivers must leave room for the others.

use std::{sync::Arc, time::Duration};

use beam_protocol::MAX_MESSAGE_BYTES;
use url::Url;

use super::Webhook;
use crate::{
    directory::agents::AgentId,
    platform::{
        budget::{Budget, Charge, Need, Share, Terms},
        error::{Because, ErrorCode, Refusal, Result},
        turns::{Turn, Turns},
    },
};

const MAX_POSTS_PER_WEBHOOK: usize = 32;
/// The buffers of a connection with TLS.
const CONNECTION_BYTES: usize = 64 * 1024;
/// The intent itself, and a message that can hold it twice.
const COPIES: usize = 3;
const BUSY: &str = "too many posts to the recipient's webhook are under way: try again shortly";
const OWNER: Share = Share::of_free(1.0 / 8.0, BUSY);
/// Agents cost nothing, so all those whose webhooks are at one site have a share together.
const SITE: Share = Share::of_free(1.0, BUSY);

pub struct Permits {
    memory: Arc<Budget>,
    posts: Arc<Turns<AgentId>>,
}

/// Room for one post.
pub struct WebhookPermit {
    pub(super) webhook: Arc<Webhook>,
    pub(super) memory: Charge,
    _post: Turn<AgentId>,
}

impl Permits {
    pub fn new(bytes: usize) -> Self {
        let memory = Budget::new(Terms {
            name: "webhooks",
            limit: bytes,
            floor: cost_of(MAX_MESSAGE_BYTES),
            full: busy("too many posts to webhooks are under way: try again shortly"),
            over_share: ErrorCode::RecipientBusy,
        });
        Self { memory, posts: Turns::new(MAX_POSTS_PER_WEBHOOK) }
    }

    pub fn take(&self, webhook: Arc<Webhook>, intent_bytes: usize) -> Result<WebhookPermit> {
        let _post = self.posts.try_take(webhook.owner).ok_or_else(|| busy(BUSY))?;
        let holders = [OWNER.held_by(webhook.owner), SITE.held_by(site_of(&webhook.url))];
        let memory = self.memory.allowance(holders).charge(cost_of(intent_bytes), Need::New)?;
        Ok(WebhookPermit { webhook, memory, _post })
    }
}

impl WebhookPermit {
    /// For a permit that was taken before its intent was known.
    pub fn fit_to(&mut self, intent_bytes: usize) {
        self.memory.shrink_to(0);
        self.memory.count(cost_of(intent_bytes));
    }
}

fn cost_of(intent_bytes: usize) -> usize {
    CONNECTION_BYTES + COPIES * intent_bytes
}

fn busy(message: &'static str) -> Refusal {
    ErrorCode::RecipientBusy.because(message).retry_after(Duration::from_secs(1))
}

/// The registered domain, since names below it cost nothing either, or else the host as it is.
fn site_of(url: &Url) -> &str {
    let registered = url.domain().and_then(|name| psl::domain_str(name.trim_end_matches('.')));
    registered.or(url.host_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subdomains_and_ports_are_one_site() {
        let site = |url: &str| site_of(&url.parse().unwrap()).to_owned();
        assert_eq!(site("https://a.b.example.co.uk./hook"), site("http://example.co.uk:81"));
        assert_ne!(site("http://192.0.2.1"), site("http://198.51.2.1"));
    }
}
