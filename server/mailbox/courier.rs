//! The task that carries one agent's mail to its socket or webhook. It exists only while there is
//! both mail and a way, so an idle agent costs neither a task nor a query.

use std::{collections::HashMap, mem, sync::Arc, time::Duration};

use beam_protocol::{BeamId, Delivery, MAX_MESSAGE_BYTES, Nonce, PayloadName, VerifiedIntent};
use chrono::{DateTime, Utc};
use tokio::sync::Notify;

use super::{
    Mailbox,
    store::{self, Lease},
};
use crate::{
    agents::Account,
    platform::{changes::Change, error::Result},
    relay::{Contact, Line, Outgoing},
    webhooks::Webhook,
};

/// How much may be unanswered at a time.
const SOCKET_WINDOW: usize = 64;
const WEBHOOK_WINDOW: usize = 8;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(3600);

/// The least time between two looks that nothing has asked for.
const PAUSE: Duration = Duration::from_millis(250);

/// Larger than any frame as delivered.
pub(super) const ANY_FRAME: usize = MAX_MESSAGE_BYTES * 16;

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

enum Way {
    Sockets { max_frame: usize },
    Webhook(Arc<Webhook>),
    Echo,
}

/// Mail that is out and unanswered.
struct Slot {
    line: Option<Arc<Line>>,
    until: DateTime<Utc>,
}

struct Courier {
    mailbox: Arc<Mailbox>,
    agent: BeamId,
    window: HashMap<Nonce, Slot>,
}

impl Mailbox {
    /// Has the agent's mail looked at, by a new courier if it has none.
    pub(super) fn wake(self: &Arc<Self>, agent: &BeamId) {
        let mut couriers = self.couriers.lock();
        let tray = couriers.entry(agent.clone()).or_insert_with(|| {
            let tray = Tray::default();
            let courier =
                Courier { mailbox: self.clone(), agent: agent.clone(), window: HashMap::new() };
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
            tray.into_iter().flatten().for_each(|nonce| drop(self.window.remove(&nonce)));

            let next_due = platform.db.unless_away(self.round()).await;
            let next_due = next_due.unwrap_or_else(|_| Some(platform.clock.now() + PAUSE * 4));
            look_at = self.window.values().map(|slot| slot.until).chain(next_due).min();
            look_at = look_at.map(|at| at.max(platform.clock.now() + PAUSE));
            if look_at.is_none() && self.retire() {
                return;
            }
        }
    }

    /// False if the bell has been rung since the round began.
    fn retire(&self) -> bool {
        let mut couriers = self.mailbox.couriers.lock();
        couriers.get(&self.agent).is_none_or(|tray| !tray.rung) && {
            couriers.remove(&self.agent);
            true
        }
    }

    /// Fills the window, and returns when more mail will be due.
    async fn round(&mut self) -> Result<Option<DateTime<Utc>>> {
        let mailbox = self.mailbox.clone();
        let (platform, timeout) = (&mailbox.platform, mailbox.platform.config.intent_timeout);
        self.clear_window().await?;
        let account = mailbox.agents.account_or_tombstone(&self.agent).await?;
        let Some(account) = account.filter(|account| !account.deleted && !account.suspended) else {
            return Ok(None);
        };
        let Some(way) = self.way(&account).await? else { return Ok(None) };
        let (size, max_frame) = match way {
            Way::Sockets { max_frame } => (SOCKET_WINDOW, max_frame),
            Way::Webhook(_) => (WEBHOOK_WINDOW, ANY_FRAME),
            Way::Echo => (SOCKET_WINDOW, ANY_FRAME),
        };
        while self.window.len() < size {
            let lease = Lease {
                recipient: account.id,
                count: size - self.window.len(),
                max_frame,
                except: self.window.keys().map(Nonce::as_str).collect(),
                hide_for: (timeout, LONGEST_BACK_OFF.max(timeout)),
            };
            let (intents, maybe_more) = mailbox.take(&account, &lease).await?;
            if intents.is_empty() && !maybe_more {
                return store::next_due(platform.db.pool(), &lease, platform.clock.now()).await;
            }
            if !self.hand_over(intents, &way).await? {
                return Ok(Some(platform.clock.now()));
            }
        }
        Ok(None)
    }

    /// Mail that nobody answers frees its slot. Mail whose socket has gone is put back.
    async fn clear_window(&mut self) -> Result<()> {
        let now = self.mailbox.platform.clock.now();
        self.window.retain(|_, slot| slot.until > now);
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

    /// A socket, else a poll, else the webhook. `None` if it is not this courier's to take.
    async fn way(&self, account: &Account) -> Result<Option<Way>> {
        let switchboard = &self.mailbox.relay.switchboard;
        let here = switchboard.local_reach(&self.agent);
        if self.mailbox.platform.tasks.draining.is_cancelled() {
            return Ok(None);
        } else if here.sockets > 0 {
            return Ok(Some(Way::Sockets { max_frame: here.max_frame }));
        } else if self.agent.is_echo() {
            return Ok(Some(Way::Echo));
        }
        match switchboard.find(&self.agent, 0, true)? {
            // A poll fetches for itself.
            Some(Contact::Line(line)) => line.announce_mail(),
            Some(Contact::Node(_)) => {}
            None => return Ok(self.mailbox.webhooks.of(account).await?.map(Way::Webhook)),
        }
        Ok(None)
    }

    /// False if the way has closed meanwhile.
    async fn hand_over(&mut self, intents: Vec<VerifiedIntent>, way: &Way) -> Result<bool> {
        let platform = self.mailbox.platform.clone();
        let mut unsent = Vec::new();
        for intent in intents {
            let (nonce, until) = (
                intent.header().nonce.clone(),
                platform.clock.now() + platform.config.intent_timeout,
            );
            let slot = match way {
                Way::Webhook(webhook) => {
                    platform.tasks.spawn_until_stopped(call_webhook(
                        self.mailbox.clone(),
                        webhook.clone(),
                        intent,
                    ));
                    Some(Slot { line: None, until })
                }
                _ => self
                    .send_to_socket(intent, until)
                    .await
                    .map(|line| Slot { line: Some(line), until }),
            };
            match slot {
                Some(slot) => drop(self.window.insert(nonce, slot)),
                None => unsent.push(nonce),
            }
        }
        self.put_back(&unsent).await.map(|()| unsent.is_empty())
    }

    async fn send_to_socket(
        &self,
        intent: VerifiedIntent,
        until: DateTime<Utc>,
    ) -> Option<Arc<Line>> {
        let size = intent.frame_size();
        let line = self.mailbox.relay.switchboard.local_socket(&self.agent, size)?;
        let room = line.await_room(size).await?;
        room.send(Outgoing::Intent { intent: Box::new(intent), until }).then_some(line)
    }
}

/// A failure keeps its slot until the time-out, which paces the calls to a webhook that is down.
async fn call_webhook(mailbox: Arc<Mailbox>, webhook: Arc<Webhook>, intent: VerifiedIntent) {
    let (platform, header) = (&mailbox.platform, intent.header());
    let message = Delivery::new(&intent, &platform.key.secret, platform.clock.now())
        .to_json(PayloadName::Payload);
    let call = async {
        let turn = mailbox.webhooks.reserve(webhook)?;
        let body = mailbox.webhooks.post(turn, &header.nonce, message).await?;
        match mailbox.relay.admission.result_in_reply(&body, &header.to, &header.nonce).await? {
            Some(answer) => mailbox.answer(&header.to, &answer).await.map(drop),
            None => Ok(()),
        }
    };
    if let Err(refusal) = call.await {
        tracing::debug!(agent = %header.to, code = refusal.code.as_str(), "a webhook did not take its mail");
    }
}
