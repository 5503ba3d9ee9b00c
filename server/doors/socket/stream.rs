//! The WebSocket itself: small buffers, writes that share a system call, and a time limit on each.

use std::{
    collections::VecDeque,
    future::poll_fn,
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use beam_protocol::MAX_MESSAGE_BYTES;
use futures_util::{FutureExt, SinkExt, StreamExt};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::{
    io::AsyncWriteExt,
    net::TcpStream,
    time::{Sleep, sleep, timeout},
};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Error, Message,
        protocol::{CloseFrame, Role, WebSocketConfig},
    },
};

use super::wire::Wire;
use crate::platform::{
    budget::{Allowance, Charge, Need},
    error::Refusal,
    http::ClientStream,
};

/// What a socket takes while nothing happens on it.
pub const IDLE_BYTES: usize = 8 * 1024;
const CHARGE_STEP: usize = 4096;
/// What the library takes from the [`Wire`] at a time. Its default is 128 KiB.
const READ_BUFFER_BYTES: usize = 256;
/// Messages are gathered up to this size, or until there is nothing else to do.
const WRITE_BUFFER_BYTES: usize = 16 * 1024;
/// A socket with nothing to do gives back its buffers at once if they have grown past the first of
/// these, and at its next ping if past the second. A busy one would only grow them again.
const KEPT_BUFFER_BYTES: usize = 64 * 1024;
const IDLE_BUFFER_BYTES: usize = 4 * 1024;
/// Replies pile up when a client sends without reading. Past this it is not heard until it reads.
const STOP_READING_BYTES: usize = 4 << 20;
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// Why a socket ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CloseReason {
    Left,
    Silent,
    ShuttingDown,
    Malformed,
    TooLarge,
    NotReading,
    OverShare,
    Replaced,
    Withdrawn,
}

impl CloseReason {
    fn frame(self) -> Option<CloseFrame> {
        let (code, reason) = match self {
            Self::Left => return None,
            Self::Silent => (1001, "two pings went unanswered"),
            Self::ShuttingDown => (1001, "this node is shutting down: reconnect"),
            Self::Malformed => {
                (1002, "this is not the WebSocket protocol, or text that is not UTF-8")
            }
            Self::TooLarge => (1009, "a message may have 262144 bytes"),
            Self::NotReading => (1013, "this socket has stopped reading"),
            Self::OverShare => (1013, "this socket's share of the node's memory has run out"),
            Self::Replaced => (4000, "a newer socket has replaced this one"),
            Self::Withdrawn => (4001, "the account or the key behind this socket has changed"),
        };
        Some(CloseFrame { code: code.into(), reason: reason.into() })
    }
}

pub struct Stream {
    /// `None` only while it is being renewed.
    inner: Option<WebSocketStream<Wire>>,
    /// What `inner` has not taken yet.
    unsent: VecDeque<Message>,
    unsent_bytes: usize,
    /// What `inner` has taken since it was last flushed. `None` if there is nothing to flush.
    unflushed: Option<usize>,
    /// The most that the write buffer of `inner` has held.
    largest_write: usize,
    /// Since its buffers were last looked at.
    has_pinged: bool,
    memory: Charge,
    /// The client's share of memory has run out, and nothing more is sent.
    is_over_share: bool,
    /// Runs while the client has not finished taking what it was last handed.
    stall: Option<Pin<Box<Sleep>>>,
}

impl Stream {
    /// `memory` is a charge for [`IDLE_BYTES`].
    pub async fn open(upgrade: OnUpgrade, memory: Charge) -> Option<Self> {
        // Taking the TCP stream back frees the buffers that HTTP needed.
        let parts = upgrade.await.ok()?.downcast::<TokioIo<ClientStream>>().ok()?;
        Some(Self {
            inner: speak_websocket(parts.io.into_inner().into_tcp(), parts.read_buf.to_vec()),
            unsent: VecDeque::new(),
            unsent_bytes: 0,
            unflushed: None,
            largest_write: 0,
            has_pinged: false,
            memory,
            is_over_share: false,
            stall: None,
        })
    }

    /// The share of memory that pays for this socket.
    pub fn allowance(&self) -> Allowance {
        self.memory.allowance().clone()
    }

    pub fn charge_to(&mut self, allowance: Allowance) -> Result<(), Refusal> {
        self.memory.transfer(allowance, Need::New)
    }

    /// It goes out during [`exchange`](Self::exchange).
    pub fn send(&mut self, message: impl Into<Message>) {
        if !self.is_over_share {
            self.push(message.into());
            self.count_memory();
        }
    }

    pub fn ping(&mut self) {
        self.send(Message::Ping(Default::default()));
        self.has_pinged = true;
    }

    /// Whether it is ready for more that could as well wait elsewhere.
    pub fn has_room(&self) -> bool {
        self.unsent_bytes < WRITE_BUFFER_BYTES && !self.is_over_share
    }

    /// Writes and reads at once, since a client may be unable to read until its own write is done.
    /// Resolves with a message if `read` is set, or with `None` once there is room again. Safe to
    /// cancel.
    pub async fn exchange(&mut self, read: bool) -> Result<Option<Message>, CloseReason> {
        poll_fn(|context| {
            let progress = self.poll_exchange(context, read)?;
            self.count_memory();
            if self.is_over_share {
                Poll::Ready(Err(CloseReason::OverShare))
            } else {
                progress.map(Ok)
            }
        })
        .await
    }

    pub async fn close(mut self, why: CloseReason) {
        self.push(Message::Close(why.frame()));
        let farewell = async {
            let _ = poll_fn(|context| self.poll_write(context)).await;
            let _ = self.inner().flush().await;
            // Closing with input unread would reset the connection, and the reason would be lost.
            let tcp = &mut self.inner().get_mut().tcp;
            tcp.shutdown().await?;
            tokio::io::copy(tcp, &mut tokio::io::sink()).await
        };
        let _ = timeout(CLOSE_TIMEOUT, farewell).await;
    }

    fn poll_exchange(
        &mut self,
        context: &mut Context<'_>,
        read: bool,
    ) -> Poll<Result<Option<Message>, CloseReason>> {
        let had_room = self.has_room();
        let writing = self.poll_write(context)?;
        let read = read && self.unsent_bytes < STOP_READING_BYTES;
        if read && let Poll::Ready(message) = self.poll_read(context)? {
            return Poll::Ready(Ok(Some(message)));
        }
        if !had_room && self.has_room() {
            return Poll::Ready(Ok(None));
        }
        // Only now, so that the replies to a burst share their system calls.
        if writing.is_ready() && self.poll_flush(context)?.is_ready() {
            if read && self.shed_buffers() {
                // The new `inner` has yet to learn whom to wake.
                return self.poll_read(context).map_ok(Some);
            }
            return Poll::Pending;
        }
        let stall = self.stall.get_or_insert_with(|| Box::pin(sleep(WRITE_TIMEOUT)));
        stall.poll_unpin(context).map(|()| Err(CloseReason::NotReading))
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<Result<Message, CloseReason>> {
        self.inner().poll_next_unpin(context).map(|read| match read {
            Some(Ok(Message::Close(_))) | None => Err(CloseReason::Left),
            Some(Ok(message)) => {
                if message.is_ping() {
                    // The library has queued a pong.
                    self.unflushed.get_or_insert(0);
                }
                Ok(message)
            }
            Some(Err(Error::Capacity(_))) => Err(CloseReason::TooLarge),
            Some(Err(Error::Protocol(_) | Error::Utf8(_))) => Err(CloseReason::Malformed),
            Some(Err(_)) => Err(CloseReason::Left),
        })
    }

    fn poll_write(&mut self, context: &mut Context<'_>) -> Poll<Result<(), CloseReason>> {
        while let Some(message) = self.unsent.pop_front() {
            if self.inner().poll_ready_unpin(context).map_err(|_| CloseReason::Left)?.is_pending() {
                self.unsent.push_front(message);
                return Poll::Pending;
            }
            let buffered = self.unflushed.unwrap_or(0).min(WRITE_BUFFER_BYTES) + message.len();
            (self.unflushed, self.stall) = (Some(buffered), None);
            self.largest_write = self.largest_write.max(buffered);
            self.unsent_bytes -= message.len();
            self.inner().start_send_unpin(message).map_err(|_| CloseReason::Left)?;
        }
        Poll::Ready(Ok(()))
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<Result<(), CloseReason>> {
        if self.unflushed.is_some() {
            ready!(self.inner().poll_flush_unpin(context)).map_err(|_| CloseReason::Left)?;
            (self.unflushed, self.stall) = (None, None);
            self.unsent.shrink_to_fit();
        }
        Poll::Ready(Ok(()))
    }

    fn push(&mut self, message: Message) {
        self.unsent_bytes += message.len();
        self.unsent.push_back(message);
    }

    /// The library's buffers grow by doubling to the largest message, and never shrink.
    fn buffer_bytes(&mut self) -> usize {
        2 * (self.inner().get_ref().frames.largest.min(MAX_MESSAGE_BYTES) + self.largest_write)
    }

    /// Starts the library afresh on the same connection, if its buffers are large and empty. Only
    /// for when everything is flushed, and a read has just found nothing.
    fn shed_buffers(&mut self) -> bool {
        let kept =
            if mem::take(&mut self.has_pinged) { IDLE_BUFFER_BYTES } else { KEPT_BUFFER_BYTES };
        let sheds =
            self.buffer_bytes() > kept && self.inner().get_ref().frames.is_between_messages();
        if let Some(old) = self.inner.take_if(|_| sheds) {
            (self.inner, self.largest_write) =
                (speak_websocket(old.into_inner().tcp, Vec::new()), 0);
        }
        sheds
    }

    fn count_memory(&mut self) {
        let unsent = self.unsent_bytes + self.unsent.capacity() * size_of::<Message>();
        let unread = self.inner().get_ref().buffer_bytes();
        // In steps, so that an ordinary message takes no lock.
        let extra = (unsent + unread + self.buffer_bytes()) / CHARGE_STEP * CHARGE_STEP;
        self.is_over_share |= self.memory.resize(IDLE_BYTES + extra, Need::Finishing).is_err();
    }

    fn inner(&mut self) -> &mut WebSocketStream<Wire> {
        self.inner.as_mut().expect("starting a stream on an open connection never waits")
    }
}

fn speak_websocket(tcp: TcpStream, read_already: Vec<u8>) -> Option<WebSocketStream<Wire>> {
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(WRITE_BUFFER_BYTES)
        .max_message_size(Some(MAX_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_MESSAGE_BYTES));
    WebSocketStream::from_raw_socket(Wire::new(tcp, read_already), Role::Server, Some(config))
        .now_or_never()
}
