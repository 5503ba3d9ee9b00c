//! A socket or a poll as delivery sees it: a bounded queue of what is to be sent, and a few signals
//! for the task that owns the connection.

use std::{
    collections::VecDeque,
    mem,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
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
}

pub struct Outbox {
    pub max_frame: usize,
    queue: Mutex<Queue>,
    /// Free bytes in the queue. Closed once the outbox takes nothing more.
    free_bytes: Arc<Semaphore>,
    /// The recipient's share of the node's memory.
    memory: Mutex<Allowance>,
    /// How many reservations are neither used nor given up.
    reservations: AtomicUsize,
    /// The socket has asked to drain, and has yet to be told that nothing more comes.
    owes_draining: AtomicBool,
    wake: Notify,
    /// Cancelled once no result can come over this connection any more.
    ended: CancellationToken,
    end_cause: OnceLock<&'static str>,
}

/// Room in an outbox. It is taken before a nonce is claimed, so a full outbox costs no nonce.
pub struct Reservation {
    outbox: CountedOutbox,
    room: ItemCharge,
}

/// An outbox that counts one more reservation, until this is dropped.
struct CountedOutbox(Arc<Outbox>);

impl CountedOutbox {
    fn new(outbox: &Arc<Outbox>) -> Self {
        outbox.reservations.fetch_add(1, SeqCst);
        Self(outbox.clone())
    }
}

impl Drop for CountedOutbox {
    fn drop(&mut self) {
        if self.0.reservations.fetch_sub(1, SeqCst) == 1 && self.0.owes_draining.load(SeqCst) {
            self.0.wake.notify_one();
        }
    }
}

impl Outbox {
    pub fn new(max_frame: usize, memory: Allowance) -> Arc<Self> {
        Arc::new(Self {
            max_frame,
            queue: Mutex::default(),
            free_bytes: Arc::new(Semaphore::new(OUTBOX_BYTES)),
            memory: Mutex::new(memory),
            reservations: AtomicUsize::new(0),
            owes_draining: AtomicBool::new(false),
            wake: Notify::new(),
            ended: CancellationToken::new(),
            end_cause: OnceLock::new(),
        })
    }

    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Reservation> {
        let permit = self.free_bytes.clone().try_acquire_many_owned(permits(bytes)).ok();
        let charge = || self.memory().charge(bytes + ITEM_BYTES, Need::New).ok();
        let room = permit.and_then(|permit| Some((permit, charge()?))).ok_or_else(|| {
            let message = "the recipient has too much unread: send this again later, or queue it";
            ErrorCode::RecipientBusy.because(message).retry_after(Duration::from_secs(1))
        })?;
        Ok(Reservation { outbox: CountedOutbox::new(self), room })
    }

    /// Queues a finished message, unless there is no room for it.
    pub(super) fn offer(self: &Arc<Self>, message: String) {
        if let Ok(room) = self.reserve(message.capacity()) {
            room.send(Outgoing::Text(message));
        }
    }

    /// Waits for room for what is in memory already. `None` if the outbox closes first.
    pub async fn await_room(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        let permit = self.free_bytes.clone().acquire_many_owned(permits(bytes)).await.ok()?;
        let charge = self.memory().charge(bytes + ITEM_BYTES, Need::Unavoidable).ok()?;
        Some(Reservation { outbox: CountedOutbox::new(self), room: (permit, charge) })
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
                queue.items.shrink_to(4);
            }
            Some(OutboxEvent::Send(outgoing))
        } else if can_send && self.take_due_draining() {
            Some(OutboxEvent::Send(Outgoing::Text(ServerMessage::Draining.to_json())))
        } else {
            mem::take(&mut queue.mail).then_some(OutboxEvent::Mail)
        }
    }

    /// Sends `draining` behind all that is queued or has room reserved. A live intent keeps its room
    /// while its nonce is claimed, and would fail if the socket closed meanwhile.
    pub(super) fn confirm_drain(&self) {
        self.owes_draining.store(true, SeqCst);
        self.wake.notify_one();
    }

    fn take_due_draining(&self) -> bool {
        self.reservations.load(SeqCst) == 0 && self.owes_draining.swap(false, SeqCst)
    }

    pub fn request_reauth(&self) {
        self.signal(|queue| queue.reauth_requested = true);
    }

    pub fn announce_mail(&self) {
        self.signal(|queue| queue.mail = true);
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

    fn signal(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut self.queue.lock());
        self.wake.notify_one();
    }
}

impl Reservation {
    pub fn outbox(&self) -> &Arc<Outbox> {
        &self.outbox.0
    }

    /// False if the outbox has closed since the room was reserved.
    pub fn send(self, outgoing: Outgoing) -> bool {
        let (outbox, room) = (&self.outbox.0, self.room);
        let mut sent = false;
        outbox.signal(|queue| {
            sent = outbox.is_open();
            queue.items.extend(sent.then_some((outgoing, room)));
        });
        sent
    }
}

fn permits(bytes: usize) -> u32 {
    (bytes + ITEM_BYTES).min(OUTBOX_BYTES) as u32
}

pub fn recipient_left() -> Refusal {
    ErrorCode::DeliveryFailed
        .because("the recipient went away before it answered, and may have acted on the intent")
}
