//! The TCP stream under an HTTP connection. It pays for the buffers that reading it fills, and it
//! closes without losing the last reply.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures_util::FutureExt;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::{Sleep, sleep},
};

use super::Connection;
use crate::platform::budget::Charge;

/// What a connection takes before it has sent anything.
pub(super) const IDLE_BYTES: usize = 24 * 1024;
/// hyper enlarges its buffer for good after a large read. With small reads only a large head does.
const MAX_READ_BYTES: usize = 8 * 1024;
/// The most that a request's line and headers may take, and so the size of hyper's buffer.
pub(super) const MAX_HEAD_BYTES: usize = 64 * 1024;
/// How long a client gets to finish sending a body that was refused.
const LINGER: Duration = Duration::from_secs(5);

pub struct ClientStream {
    tcp: TcpStream,
    connection: Arc<Connection>,
    _idle_memory: Charge,
    /// Since the last reply, and without a body.
    head_bytes: usize,
    largest_head: usize,
    linger: Option<Pin<Box<Sleep>>>,
}

impl ClientStream {
    pub(super) fn new(tcp: TcpStream, connection: Arc<Connection>, memory: Charge) -> Self {
        Self { tcp, connection, _idle_memory: memory, head_bytes: 0, largest_head: 0, linger: None }
    }

    pub fn into_tcp(self) -> TcpStream {
        // Giving memory back cannot be refused.
        let _ = self.connection.hold_head_buffer(0);
        self.tcp
    }

    fn count_read(&mut self, bytes: usize) -> io::Result<()> {
        if self.connection.has_unread_body() {
            return Ok(());
        }
        self.head_bytes = MAX_HEAD_BYTES.min(self.head_bytes + bytes);
        self.largest_head = self.largest_head.max(self.head_bytes);
        // The buffer grows by doubling, and a request keeps a copy of its secrets and its URL.
        let growth = 3 * self.largest_head.saturating_sub(MAX_READ_BYTES);
        self.connection.hold_head_buffer(growth).map_err(io::Error::other)
    }

    /// Ready once the client has closed its side.
    fn poll_discard(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut bytes = [0; 8192];
        loop {
            let mut buffer = ReadBuf::new(&mut bytes);
            ready!(Pin::new(&mut self.tcp).poll_read(context, &mut buffer))?;
            if buffer.filled().is_empty() {
                return Poll::Ready(Ok(()));
            }
        }
    }
}

impl AsyncRead for ClientStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let most = buffer.remaining().min(MAX_READ_BYTES);
        let mut part = ReadBuf::new(buffer.initialize_unfilled_to(most));
        ready!(Pin::new(&mut self.tcp).poll_read(context, &mut part))?;
        let bytes = part.filled().len();
        buffer.advance(bytes);
        Poll::Ready(self.count_read(bytes))
    }
}

impl AsyncWrite for ClientStream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.head_bytes = 0;
        Pin::new(&mut self.tcp).poll_write_vectored(context, slices)
    }

    /// Otherwise hyper would copy each reply into a buffer of its own, which nobody pays for.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_flush(context)
    }

    /// Closing with input unread would reset the connection, and the client would never see why
    /// its body was refused.
    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.linger.is_none() {
            ready!(Pin::new(&mut self.tcp).poll_shutdown(context))?;
        }
        if !self.connection.has_unread_body() {
            return Poll::Ready(Ok(()));
        }
        match self.linger.get_or_insert_with(|| Box::pin(sleep(LINGER))).poll_unpin(context) {
            Poll::Ready(()) => Poll::Ready(Ok(())),
            Poll::Pending => self.poll_discard(context),
        }
    }
}
