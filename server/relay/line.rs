//! A socket or a poll as delivery sees it: a bounded outbox, and a few signals for its owner.

use std::{collections::VecDeque, mem, sync::Arc, time::Duration};

use beam_protocol::VerifiedIntent;
use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::platform::error::{Code, Result};

const OUTBOX_BYTES: usize = 8 << 20;

/// What a queued item takes beside its frame.
const ITEM_BYTES: usize = 512;

pub enum Outgoing {
    /// Not to be handed over after `until`, when nobody waits for the answer any more.
    Intent { intent: Box<VerifiedIntent>, until: DateTime<Utc> },
    /// A finished message.
    Text(String),
}

pub enum LineEvent {
    /// A newer socket has taken its place.
    Replaced,
    /// The agent's account has changed, so the proof behind this line may no longer hold.
    Doubted,
    /// Mail waits. Only polls are told.
    Mail,
    Send(Outgoing),
}

#[derive(Default)]
struct State {
    outbox: VecDeque<(Outgoing, OwnedSemaphorePermit)>,
    replaced: bool,
    doubted: bool,
    mail: bool,
}

pub struct Line {
    pub max_frame: usize,
    state: Mutex<State>,
    /// Free bytes in the outbox. Closed once the line takes nothing more.
    room: Arc<Semaphore>,
    stirred: Notify,
    /// Cancelled once no result can come over this line any more.
    pub ended: CancellationToken,
}

/// Room in an outbox. It is taken before a nonce is claimed, so a full outbox costs no nonce.
pub struct Reservation {
    line: Arc<Line>,
    room: OwnedSemaphorePermit,
}

impl Line {
    pub fn new(max_frame: usize) -> Arc<Self> {
        Arc::new(Self {
            max_frame,
            state: Mutex::default(),
            room: Arc::new(Semaphore::new(OUTBOX_BYTES)),
            stirred: Notify::new(),
            ended: CancellationToken::new(),
        })
    }

    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Reservation> {
        let room = self.room.clone().try_acquire_many_owned(permits(bytes)).map_err(|_| {
            let message = "the recipient has too much unread: send this again later, or queue it";
            Code::RecipientBusy.because(message).retry_after(Duration::from_secs(1))
        })?;
        Ok(Reservation { line: self.clone(), room })
    }

    /// Waits for room. `None` if the line closes first.
    pub async fn await_room(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        let room = self.room.clone().acquire_many_owned(permits(bytes)).await.ok()?;
        Some(Reservation { line: self.clone(), room })
    }

    pub fn is_open(&self) -> bool {
        !self.room.is_closed()
    }

    /// The most urgent thing that its owner has to do. The outbox is left alone unless the owner
    /// `can_send`. Safe to cancel.
    pub async fn next_event(&self, can_send: bool) -> LineEvent {
        loop {
            match self.poll_event(can_send) {
                Some(event) => return event,
                None => self.stirred().await,
            }
        }
    }

    /// Resolves for one waiter when there may be an event.
    pub async fn stirred(&self) {
        self.stirred.notified().await;
    }

    pub fn poll_event(&self, can_send: bool) -> Option<LineEvent> {
        let mut state = self.state.lock();
        if state.replaced {
            Some(LineEvent::Replaced)
        } else if mem::take(&mut state.doubted) {
            Some(LineEvent::Doubted)
        } else if let Some((outgoing, _room)) = state.outbox.pop_front_if(|_| can_send) {
            Some(LineEvent::Send(outgoing))
        } else {
            mem::take(&mut state.mail).then_some(LineEvent::Mail)
        }
    }

    pub fn doubt(&self) {
        self.signal(|state| state.doubted = true);
    }

    pub fn announce_mail(&self) {
        self.signal(|state| state.mail = true);
    }

    pub(super) fn replace(&self) {
        self.close();
        self.signal(|state| state.replaced = true);
    }

    /// Takes nothing more, and returns what was never handed over.
    pub(super) fn close(&self) -> Vec<Outgoing> {
        let mut state = self.state.lock();
        self.room.close();
        mem::take(&mut state.outbox).into_iter().map(|(outgoing, _)| outgoing).collect()
    }

    fn signal(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.stirred.notify_one();
    }
}

impl Reservation {
    pub fn line(&self) -> &Arc<Line> {
        &self.line
    }

    /// False if the line has closed since the room was reserved.
    pub fn send(self, outgoing: Outgoing) -> bool {
        let Self { line, room } = self;
        let mut sent = false;
        line.signal(|state| {
            sent = line.is_open();
            state.outbox.extend(sent.then_some((outgoing, room)));
        });
        sent
    }
}

fn permits(bytes: usize) -> u32 {
    (bytes + ITEM_BYTES).min(OUTBOX_BYTES) as u32
}
