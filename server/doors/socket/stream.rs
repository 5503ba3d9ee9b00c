//! The WebSocket itself: small buffers, writes that share a system call, and a time limit on each.

use std::{
    collections::VecDeque,
    future::poll_fn,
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

/// The library's default is 128 KiB. It grows to the largest message, and never shrinks.
const READ_BUFFER_BYTES: usize = 2048;

/// Messages are gathered up to this size, or until there is nothing else to do.
const WRITE_BUFFER_BYTES: usize = 16 * 1024;

/// Replies pile up when a client sends without reading. Past the first of these it is not heard
/// until it reads, and past the second it is closed.
const STOP_READING_BYTES: usize = 4 << 20;
const GIVE_UP_BYTES: usize = 64 << 20;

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
            Self::Replaced => (4000, "a newer socket has replaced this one"),
            Self::Withdrawn => (4001, "the account or the key behind this socket has changed"),
        };
        Some(CloseFrame { code: code.into(), reason: reason.into() })
    }
}

pub struct Stream {
    inner: WebSocketStream<TcpStream>,
    /// What `inner` has not taken yet.
    unsent: VecDeque<Message>,
    unsent_bytes: usize,
    unflushed: bool,
    /// Runs while the client has not finished taking what it was last handed.
    stall: Option<Pin<Box<Sleep>>>,
}

impl Stream {
    pub async fn open(upgrade: OnUpgrade) -> Option<Self> {
        // Taking the TCP stream back frees the buffers that HTTP needed.
        let parts = upgrade.await.ok()?.downcast::<TokioIo<TcpStream>>().ok()?;
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(WRITE_BUFFER_BYTES)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let (tcp, read_already) = (parts.io.into_inner(), parts.read_buf.to_vec());
        let inner =
            WebSocketStream::from_partially_read(tcp, read_already, Role::Server, Some(config))
                .await;
        Some(Self {
            inner,
            unsent: VecDeque::new(),
            unsent_bytes: 0,
            unflushed: false,
            stall: None,
        })
    }

    /// It goes out during [`exchange`](Self::exchange).
    pub fn send(&mut self, message: impl Into<Message>) {
        let message = message.into();
        self.unsent_bytes += message.len();
        self.unsent.push_back(message);
    }

    /// Whether it is ready for more that could as well wait elsewhere.
    pub fn has_room(&self) -> bool {
        self.unsent_bytes < WRITE_BUFFER_BYTES
    }

    /// Writes and reads at once, since a client may be unable to read until its own write is done.
    /// Resolves with a message if `read` is set, or with `None` once there is room again. Safe to
    /// cancel.
    pub async fn exchange(&mut self, read: bool) -> Result<Option<Message>, CloseReason> {
        poll_fn(|context| {
            let had_room = self.has_room();
            let writing = self.poll_write(context)?;
            if read
                && self.unsent_bytes < STOP_READING_BYTES
                && let Poll::Ready(message) = self.poll_read(context)?
            {
                return Poll::Ready(Ok(Some(message)));
            }
            if !had_room && self.has_room() {
                return Poll::Ready(Ok(None));
            }
            // Only now, so that the replies to a burst share their system calls.
            if writing.is_ready() && self.poll_flush(context)?.is_ready() {
                return Poll::Pending;
            }
            let stall = self.stall.get_or_insert_with(|| Box::pin(sleep(WRITE_TIMEOUT)));
            stall.poll_unpin(context).map(|()| Err(CloseReason::NotReading))
        })
        .await
    }

    pub async fn close(mut self, why: CloseReason) {
        self.send(Message::Close(why.frame()));
        let farewell = async {
            let _ = poll_fn(|context| self.poll_write(context)).await;
            let _ = self.inner.flush().await;
            // Closing with input unread would reset the connection, and the reason would be lost.
            let tcp = self.inner.get_mut();
            tcp.shutdown().await?;
            tokio::io::copy(tcp, &mut tokio::io::sink()).await
        };
        let _ = timeout(CLOSE_TIMEOUT, farewell).await;
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<Result<Message, CloseReason>> {
        self.inner.poll_next_unpin(context).map(|read| match read {
            Some(Ok(Message::Close(_))) | None => Err(CloseReason::Left),
            Some(Ok(message)) => Ok(message),
            Some(Err(Error::Capacity(_))) => Err(CloseReason::TooLarge),
            Some(Err(Error::Protocol(_) | Error::Utf8(_))) => Err(CloseReason::Malformed),
            Some(Err(_)) => Err(CloseReason::Left),
        })
    }

    fn poll_write(&mut self, context: &mut Context<'_>) -> Poll<Result<(), CloseReason>> {
        while let Some(message) = self.unsent.pop_front() {
            if self.inner.poll_ready_unpin(context).map_err(|_| CloseReason::Left)?.is_pending() {
                self.unsent.push_front(message);
                let hopeless = self.unsent_bytes > GIVE_UP_BYTES;
                return if hopeless {
                    Poll::Ready(Err(CloseReason::NotReading))
                } else {
                    Poll::Pending
                };
            }
            (self.unsent_bytes, self.unflushed, self.stall) =
                (self.unsent_bytes - message.len(), true, None);
            self.inner.start_send_unpin(message).map_err(|_| CloseReason::Left)?;
        }
        Poll::Ready(Ok(()))
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<Result<(), CloseReason>> {
        if self.unflushed {
            ready!(self.inner.poll_flush_unpin(context)).map_err(|_| CloseReason::Left)?;
            (self.unflushed, self.stall) = (false, None);
            self.unsent.shrink_to(4);
        }
        Poll::Ready(Ok(()))
    }
}
