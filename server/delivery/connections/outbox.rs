//! A socket or a poll as delivery sees it: a bounded queue of what is to be sent, and a few signals
//! for the task that owns the connection.

use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use beam_protocol::socket::ServerMessage;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::{
    delivery::handover::Handover,
    platform::{
        budget::{Allowance, Charge, Need},
        error::{Because, ErrorCode, Refusal, Result},
    },
};

const OUTBOX_BYTES: usize = 8 << 20;

/// What a queued item takes beside its frame.
const ITEM_BYTES: usize = 512;

pub enum Outgoing {
    /// Not to be handed over after `until`, when nobody waits for the answer any more.
    Intent { handover: Handover, until: Instant },
    /// A finished message.
    Text(String),
}

pub enum OutboxEvent {
    /// A newer socket has taken its place.
    Replaced,
    /// The agent's account has changed, so the proof behind this connection may no longer hold.
    ReauthRequested,
    /// Mail waits. Only polls are told.
    Mail,
    Send(Outgoing),
}

/// What one item takes of its outbox, and of its recipient's memory.
type ItemCharge = (OwnedSemaphorePermit, Charge);

#[derive(Default)]
struct Queue {
    items: VecDeque<(Outgoing, ItemCharge)>,
    replaced: bool,
    reauth_requested: bool,
    mail: bool,
    /// How many reservations have been neither used nor dropped.
    reserved: usize,
    is_draining: bool,
    owes_draining: bool,
}

pub struct Outbox {
    pub max_frame: usize,
    queue: Mutex<Queue>,
    /// Free bytes in the queue. Closed once the outbox takes nothing more.
    free_bytes: Arc<Semaphore>,
    /// The recipient's share of the node's memory.
    memory: Mutex<Allowance>,
    wake: Notify,
    /// Cancelled once no result can come over this connection any more.
    ended: CancellationToken,
    end_cause: OnceLock<&'static str>,
}

/// Room in an outbox. It is taken before a nonce is claimed, so a full outbox costs no nonce.
pub struct Reservation {
    outbox: Arc<Outbox>,
    /// `None` once it is used.
    room: Option<ItemCharge>,
}

impl Outbox {
    pub fn new(max_frame: usize, memory: Allowance) -> Arc<Self> {
        Arc::new(Self {
            max_frame,
            queue: Mutex::default(),
            free_bytes: Arc::new(Semaphore::new(OUTBOX_BYTES)),
            memory: Mutex::new(memory),
            wake: Notify::new(),
            ended: CancellationToken::new(),
            end_cause: OnceLock::new(),
        })
    }

    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Reservation> {
        self.try_room(bytes).and_then(|room| self.reservation(room)).ok_or_else(|| {
            let message = "the recipient has too much unread: send this again later, or queue it";
            ErrorCode::RecipientBusy.because(message).retry_after(Duration::from_secs(1))
        })
    }

    /// Queues a finished message, unless there is no room for it.
    pub(super) fn offer(&self, message: String) {
        if let Some(room) = self.try_room(message.capacity()) {
            self.push(Outgoing::Text(message), room);
        }
    }

    /// Waits for room for what is in memory already. `None` if the outbox closes or drains first.
    pub async fn await_room(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        let permit = self.free_bytes.clone().acquire_many_owned(permits(bytes)).await.ok()?;
        let charge = self.memory().charge(bytes + ITEM_BYTES, Need::Unavoidable).ok()?;
        self.reservation((permit, charge))
    }

    pub fn memory(&self) -> Allowance {
        self.memory.lock().clone()
    }

    /// Has others pay for what is queued from now on.
    pub fn charge_to(&self, memory: Allowance) {
        *self.memory.lock() = memory;
    }

    /// Says that no result can come over this connection any more, and perhaps why.
    pub(in crate::delivery) fn end(&self, cause: Option<&'static str>) {
        if let Some(cause) = cause {
            self.end_cause.get_or_init(|| cause);
        }
        self.ended.cancel();
    }

    /// Resolves at the [`end`](Self::end), with the refusal of what is still unanswered.
    pub(in crate::delivery) async fn ended(&self) -> Refusal {
        self.ended.cancelled().await;
        self.end_cause
            .get()
            .map_or_else(recipient_left, |&cause| ErrorCode::DeliveryFailed.because(cause))
    }

    pub fn is_open(&self) -> bool {
        !self.free_bytes.is_closed()
    }

    /// The most urgent thing that its owner has to do. The queue is left alone unless the owner
    /// `can_send`. Safe to cancel.
    pub async fn next_event(&self, can_send: bool) -> OutboxEvent {
        loop {
            match self.try_next_event(can_send) {
                Some(event) => return event,
                None => self.woken().await,
            }
        }
    }

    /// Resolves for one waiter when there may be an event.
    pub async fn woken(&self) {
        self.wake.notified().await;
    }

    pub fn try_next_event(&self, can_send: bool) -> Option<OutboxEvent> {
        let mut queue = self.queue.lock();
        if queue.replaced {
            Some(OutboxEvent::Replaced)
        } else if mem::take(&mut queue.reauth_requested) {
            Some(OutboxEvent::ReauthRequested)
        } else if let Some((outgoing, _room)) = queue.items.pop_front_if(|_| can_send) {
            if queue.items.is_empty() {
                queue.items.shrink_to_fit();
            }
            Some(OutboxEvent::Send(outgoing))
        } else if can_send && queue.reserved == 0 && mem::take(&mut queue.owes_draining) {
            Some(OutboxEvent::Send(Outgoing::Text(ServerMessage::Draining.to_json())))
        } else {
            mem::take(&mut queue.mail).then_some(OutboxEvent::Mail)
        }
    }

    pub fn request_reauth(&self) {
        self.signal(|queue| queue.reauth_requested = true);
    }

    pub fn announce_mail(&self) {
        self.signal(|queue| queue.mail = true);
    }

    /// Takes no more intents, and says so behind those that are queued or have their room. A live one
    /// has that from before its commit.
    pub(super) fn drain(&self) {
        self.signal(|queue| (queue.is_draining, queue.owes_draining) = (true, true));
    }

    pub(super) fn replace(&self) {
        self.close();
        self.signal(|queue| queue.replaced = true);
    }

    /// Takes nothing more, and returns what was never handed over.
    pub(super) fn close(&self) -> Vec<Outgoing> {
        let mut queue = self.queue.lock();
        self.free_bytes.close();
        mem::take(&mut queue.items).into_iter().map(|(outgoing, _)| outgoing).collect()
    }

    fn try_room(&self, bytes: usize) -> Option<ItemCharge> {
        let permit = self.free_bytes.clone().try_acquire_many_owned(permits(bytes)).ok()?;
        Some((permit, self.memory().charge(bytes + ITEM_BYTES, Need::New).ok()?))
    }

    fn reservation(self: &Arc<Self>, room: ItemCharge) -> Option<Reservation> {
        let mut queue = self.queue.lock();
        (!queue.is_draining).then(|| {
            queue.reserved += 1;
            Reservation { outbox: self.clone(), room: Some(room) }
        })
    }

    /// False if the outbox has closed.
    fn push(&self, outgoing: Outgoing, room: ItemCharge) -> bool {
        let mut sent = false;
        self.signal(|queue| {
            sent = self.is_open();
            queue.items.extend(sent.then_some((outgoing, room)));
        });
        sent
    }

    fn signal(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut self.queue.lock());
        self.wake.notify_one();
    }
}

impl Reservation {
    pub fn outbox(&self) -> &Arc<Outbox> {
        &self.outbox
    }

    /// False if the outbox has closed since the room was reserved.
    pub fn send(mut self, outgoing: Outgoing) -> bool {
        self.room.take().is_some_and(|room| self.outbox.push(outgoing, room))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut queue = self.outbox.queue.lock();
        queue.reserved -= 1;
        if queue.owes_draining {
            self.outbox.wake.notify_one();
        }
    }
}

fn permits(bytes: usize) -> u32 {
    (bytes + ITEM_BYTES).min(OUTBOX_BYTES) as u32
}

pub fn recipient_left() -> Refusal {
    ErrorCode::DeliveryFailed
        .because("the recipient went away before it answered, and may have acted on the intent")
}
