//! How many posts may be under way. Each holds its memory and a connection for as long as its
//! receiver cares to take, so slow receivers must leave room for the others.

use std::{net::IpAddr, sync::Arc, time::Duration};

use url::{Host, Url};

use super::Webhook;
use crate::{
    directory::agents::AgentId,
    platform::{
        budget::{Allowance, Budget, Charge, Need, Share, Terms},
        error::{Because, ErrorCode, Refusal, Result},
        limits::Address,
        turns::{Turn, Turns},
    },
};

const MAX_POSTS_PER_WEBHOOK: usize = 32;
/// The buffers of a connection with TLS.
const CONNECTION_BYTES: usize = 64 * 1024;
/// The intent itself, and a message that can hold it twice.
const COPIES: usize = 3;
const BUSY: &str = "too many posts to the recipient's webhook are under way: try again shortly";
/// Agents cost nothing, so all those whose webhooks are at one site have a share together.
const SITE: Share = Share::of_free(1.0, BUSY);
/// A webhook's only post, if it is small, may go past that. So a webhook that answers is still
/// served while silent ones at its site, or at many sites, have all that they can get.
const SITE_FOR_ONLY_POST: Share = Share::of_free(3.0, BUSY);
const SMALL_INTENT_BYTES: usize = 16 * 1024;
const ALL_OTHER_POSTS: Share = Share::of_free(2.0, BUSY);

pub struct Permits {
    memory: Arc<Budget>,
    posts: Arc<Turns<AgentId>>,
    /// Counted apart, so that an agent's slow notifications do not hold up its intents.
    notifications: Arc<Turns<AgentId>>,
}

/// Room for one post.
pub struct WebhookPermit {
    pub(super) webhook: Arc<Webhook>,
    pub(super) memory: Charge,
    _post: Turn<AgentId>,
}

/// Room for one notification.
pub struct NotificationPermit {
    pub(super) url: Url,
    _memory: Charge,
    _post: Turn<AgentId>,
}

impl Permits {
    pub fn new(bytes: usize) -> Self {
        let memory = Budget::new(Terms {
            name: "webhooks",
            limit: bytes,
            floor: cost_of(SMALL_INTENT_BYTES),
            full: busy("too many posts to webhooks are under way: try again shortly"),
            over_share: ErrorCode::RecipientBusy,
        });
        let turns = || Turns::new(MAX_POSTS_PER_WEBHOOK);
        Self { memory, posts: turns(), notifications: turns() }
    }

    pub fn take(&self, webhook: Arc<Webhook>, intent_bytes: usize) -> Result<WebhookPermit> {
        let post = self.posts.try_take(webhook.owner).ok_or_else(|| busy(BUSY))?;
        let memory = self.charge(&webhook.url, &post, intent_bytes)?;
        Ok(WebhookPermit { webhook, memory, _post: post })
    }

    pub fn take_for_notification(
        &self,
        owner: AgentId,
        url: Url,
        bytes: usize,
    ) -> Result<NotificationPermit> {
        let post = self.notifications.try_take(owner).ok_or_else(|| busy(BUSY))?;
        Ok(NotificationPermit { _memory: self.charge(&url, &post, bytes)?, url, _post: post })
    }

    fn charge(&self, url: &Url, post: &Turn<AgentId>, bytes: usize) -> Result<Charge> {
        let site = Site::of(url);
        let allowance = if post.is_alone() && bytes <= SMALL_INTENT_BYTES {
            self.memory.allowance([SITE_FOR_ONLY_POST.held_by(site)])
        } else {
            self.memory.allowance([SITE.held_by(site), ALL_OTHER_POSTS.held_by(())])
        };
        allowance.charge(cost_of(bytes), Need::New)
    }
}

impl WebhookPermit {
    pub fn allowance(&self) -> &Allowance {
        self.memory.allowance()
    }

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

#[derive(Debug, PartialEq, Hash)]
enum Site<'a> {
    /// The registered domain, since names below it cost nothing either.
    Domain(&'a str),
    Address(Address),
}

impl<'a> Site<'a> {
    fn of(url: &'a Url) -> Option<Self> {
        Some(match url.host()? {
            Host::Domain(name) => {
                Self::Domain(psl::domain_str(name.trim_end_matches('.')).unwrap_or(name))
            }
            Host::Ipv4(ip) => Self::Address(IpAddr::from(ip).into()),
            Host::Ipv6(ip) => Self::Address(IpAddr::from(ip).into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subdomains_ports_and_one_ipv6_network_are_one_site() {
        let same =
            |a: &str, b: &str| Site::of(&a.parse().unwrap()) == Site::of(&b.parse().unwrap());
        assert!(same("https://a.b.example.co.uk./hook", "http://example.co.uk:81"));
        assert!(same("http://[2001:db8::1]", "http://[2001:db8::2]"));
        assert!(!same("http://192.0.2.1", "http://198.51.2.1"));
    }
}
