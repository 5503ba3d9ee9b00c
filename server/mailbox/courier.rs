//! The task that carries one agent's mail to its socket or webhook. It exists only while there is
//! both mail and a way, so an idle agent costs neither a task nor a query.

use std::{collections::HashMap, iter, mem, sync::Arc, time::Duration};

use beam_protocol::{BeamId, Nonce, VerifiedIntent};
use chrono::{DateTime, Utc};
use tokio::sync::Notify;

use super::{
    Mailbox, PAUSE,
    store::{self, Lease},
    way::Way,
};
use crate::{
    agents::Account,
    platform::{changes::Change, error::Result},
    relay::Line,
    webhooks::{Webhook, WebhookTurn},
};

const LONGEST_BACK_OFF: Duration = Duration::from_secs(3600);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Each answer that comes this soon widens a socket's window by one, up to the most. Any other
/// undoes that, since a slow agent would only see the surplus time out and come again.
const BRISK: Duration = Duration::from_secs(1);
const MOST_WIDENING: usize = 192;

/// Less than a wide window, so that one lot is being answered while the next is fetched.
const MAX_PER_LEASE: usize = 64;

/// What others leave for a courier.
#[derive(Default)]
pub(super) struct Tray {
    bell: Arc<Notify>,
    rung: bool,
    ended: Vec<Nonce>,
}

impl Tray {
    fn ring(&mut self) {
        self.rung = true;
        self.bell.notify_one();
    }
}

/// Mail that is out and unanswered.
struct Slot {
    /// `None` for the webhook.
    line: Option<Arc<Line>>,
    until: DateTime<Utc>,
}

struct Courier {
    mailbox: Arc<Mailbox>,
    agent: BeamId,
    window: HashMap<Nonce, Slot>,
    widening: usize,
    /// As of the last round.
    webhook: Option<Arc<Webhook>>,
}

impl Mailbox {
    /// Has the agent's mail looked at, by a new courier if it has none.
    pub(super) fn wake(self: &Arc<Self>, agent: &BeamId) {
        let mut couriers = self.couriers.lock();
        let tray = couriers.entry(agent.clone()).or_insert_with(|| {
            let tray = Tray::default();
            let courier = Courier {
                mailbox: self.clone(),
                agent: agent.clone(),
                window: HashMap::new(),
                widening: 0,
                webhook: None,
            };
            self.platform.tasks.spawn_until_stopped(courier.run(tray.bell.clone()));
            tray
        });
        tray.ring();
    }

    /// What that socket left unanswered can go another way at once.
    pub fn socket_closed(&self, agent: &BeamId) {
        self.couriers.lock().get_mut(agent).map(Tray::ring);
    }

    pub fn free_slot(&self, agent: &BeamId, nonce: &Nonce) {
        if let Some(tray) = self.couriers.lock().get_mut(agent) {
            tray.ended.push(nonce.clone());
            tray.ring();
        }
    }
}

impl Courier {
    async fn run(mut self, bell: Arc<Notify>) {
        let platform = self.mailbox.platform.clone();
        let mut look_at = None;
        loop {
            tokio::select! {
                () = bell.notified() => {}
                () = platform.clock.sleep_until_any(look_at) => {}
            }
            let tray = self.mailbox.couriers.lock().get_mut(&self.agent).map(|tray| {
                tray.rung = false;
                mem::take(&mut tray.ended)
            });
            tray.into_iter().flatten().for_each(|nonce| self.free(&nonce));

            let next_due = platform.db.unless_away(self.round()).await;
            let next_due = next_due.unwrap_or_else(|_| Some(platform.clock.now() + RETRY_AFTER));
            look_at = self.window.values().map(|slot| slot.until).chain(next_due).min();
            look_at = look_at.map(|at| at.max(platform.clock.now() + PAUSE));
            if look_at.is_none() && self.retire() {
                return;
            }
        }
    }

    fn free(&mut self, nonce: &Nonce) {
        let Some(slot) = self.window.remove(nonce) else { return };
        let platform = &self.mailbox.platform;
        let brisk = platform.clock.now() < slot.until - platform.config.intent_timeout + BRISK;
        self.widening = if brisk { MOST_WIDENING.min(self.widening + 1) } else { 0 };
    }

    /// False if the bell has been rung since the round began.
    fn retire(&self) -> bool {
        let mut couriers = self.mailbox.couriers.lock();
        couriers.get(&self.agent).is_none_or(|tray| !tray.rung) && {
            couriers.remove(&self.agent);
            true
        }
    }

    /// Hands out what it can, and returns when more mail will be due.
    async fn round(&mut self) -> Result<Option<DateTime<Utc>>> {
        self.clear_window().await?;
        let Some(account) = self.mailbox.agents.account_or_tombstone(&self.agent).await? else {
            return Ok(None);
        };
        if account.deleted {
            return self.mailbox.bounce(&account).await.map(|()| None);
        }
        self.forget_old_webhook(&account).await?;
        let mut next_due = Vec::new();
        for way in self.mailbox.ways(&account).await? {
            next_due.extend(self.fill_window(&account, &way).await?);
        }
        Ok(next_due.into_iter().min())
    }

    /// The back-off that one webhook has earned must not delay the next.
    async fn forget_old_webhook(&mut self, account: &Account) -> Result<()> {
        let current = self.mailbox.webhooks.of(account).await?;
        if self.webhook.is_some() && self.webhook != current {
            self.window.retain(|_, slot| slot.line.is_some());
            self.mailbox.peeker.call((account.id, true)).await?;
        }
        self.webhook = current;
        Ok(())
    }

    async fn fill_window(&mut self, account: &Account, way: &Way) -> Result<Option<DateTime<Utc>>> {
        let mailbox = self.mailbox.clone();
        let (platform, timeout) = (&mailbox.platform, mailbox.platform.config.intent_timeout);
        let by_webhook = matches!(way, Way::Webhook { .. });
        loop {
            let out = self.window.values().filter(|slot| slot.line.is_none() == by_webhook).count();
            let size = way.window() + if by_webhook { 0 } else { self.widening };
            let mut count = size.saturating_sub(out).min(MAX_PER_LEASE);
            if count == 0 {
                return Ok(None);
            }
            // Before the lease, so that mail is not charged an attempt for the node being busy.
            let mut turns = Vec::new();
            if let Way::Webhook { webhook, .. } = way {
                turns.extend(
                    iter::from_fn(|| mailbox.webhooks.reserve(webhook.clone()).ok()).take(count),
                );
                count = turns.len();
            }
            if count == 0 {
                return Ok(Some(platform.clock.now() + RETRY_AFTER));
            }
            let lease = Lease {
                recipient: account.id,
                count,
                frame_sizes: way.frame_sizes(),
                except: self.window.keys().map(Nonce::as_str).collect(),
                hide_for: (timeout, LONGEST_BACK_OFF.max(timeout)),
                delivers: !by_webhook,
            };
            let (intents, maybe_more) = mailbox.take(account, &lease).await?;
            if intents.is_empty() && !maybe_more {
                return store::next_due(platform.db.pool(), &lease, platform.clock.now()).await;
            }
            if !self.hand_over(intents, turns).await? {
                return Ok(Some(platform.clock.now()));
            }
        }
    }

    /// Mail that nobody answers frees its slot. Mail whose socket has gone is put back.
    async fn clear_window(&mut self) -> Result<()> {
        let now = self.mailbox.platform.clock.now();
        if self.window.extract_if(|_, slot| slot.until <= now).count() > 0 {
            self.widening = 0;
        }
        let stranded = self
            .window
            .extract_if(|_, slot| slot.line.as_ref().is_some_and(|line| !line.is_open()));
        let stranded: Vec<_> = stranded.map(|(nonce, _)| nonce).collect();
        self.put_back(&stranded).await
    }

    async fn put_back(&self, nonces: &[Nonce]) -> Result<()> {
        if nonces.is_empty() {
            return Ok(());
        }
        let mut edit = self.mailbox.platform.edit().await?;
        store::release(&mut edit, nonces).await?;
        edit.announce(Change::Mail(self.agent.clone()));
        edit.commit().await
    }

    /// To the webhook if there are `turns`, else to a socket. False if the sockets have gone.
    async fn hand_over(
        &mut self,
        intents: Vec<VerifiedIntent>,
        mut turns: Vec<WebhookTurn>,
    ) -> Result<bool> {
        let (mailbox, platform) = (&self.mailbox, &self.mailbox.platform);
        let mut unsent = Vec::new();
        for intent in intents {
            let nonce = intent.header().nonce.clone();
            let until = platform.clock.now() + platform.config.intent_timeout;
            if let Some(turn) = turns.pop() {
                platform.tasks.spawn_until_stopped(mailbox.clone().call_webhook(turn, intent));
                self.window.insert(nonce, Slot { line: None, until });
            } else if let Some(line) = mailbox.send_to_socket(intent, until).await {
                self.window.insert(nonce, Slot { line: Some(line), until });
            } else {
                unsent.push(nonce);
            }
        }
        self.put_back(&unsent).await.map(|()| unsent.is_empty())
    }
}
