//! The WebSocket itself: small buffers, writes that share a system call, and a time limit on each.

use std::time::Duration;

use beam_protocol::MAX_MESSAGE_BYTES;
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::{io::AsyncWriteExt, net::TcpStream, time::timeout};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Error, Message,
        protocol::{CloseFrame, Role, WebSocketConfig},
    },
};

/// An idle socket keeps this much, where the library's default is 128 KiB.
const READ_BUFFER_BYTES: usize = 2048;

/// Messages are gathered up to this size, or until there is nothing else to do.
const WRITE_BUFFER_BYTES: usize = 16 * 1024;

const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// Why a socket ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Closure {
    Left,
    Silent,
    ShuttingDown,
    Malformed,
    TooLarge,
    NotReading,
    Replaced,
    Withdrawn,
}

impl Closure {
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

pub struct Wire {
    stream: WebSocketStream<TcpStream>,
    unflushed: bool,
}

impl Wire {
    pub async fn open(upgrade: OnUpgrade) -> Option<Self> {
        // Taking the TCP stream back frees the buffers that HTTP needed.
        let parts = upgrade.await.ok()?.downcast::<TokioIo<TcpStream>>().ok()?;
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(WRITE_BUFFER_BYTES)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let (tcp, read_already) = (parts.io.into_inner(), parts.read_buf.to_vec());
        let stream =
            WebSocketStream::from_partially_read(tcp, read_already, Role::Server, Some(config))
                .await;
        Some(Self { stream, unflushed: false })
    }

    /// Safe to cancel.
    pub async fn receive(&mut self) -> Result<Message, Closure> {
        match self.stream.next().await {
            Some(Ok(Message::Close(_))) | None => Err(Closure::Left),
            Some(Ok(message)) => Ok(message),
            Some(Err(Error::Capacity(_))) => Err(Closure::TooLarge),
            Some(Err(Error::Protocol(_) | Error::Utf8(_))) => Err(Closure::Malformed),
            Some(Err(_)) => Err(Closure::Left),
        }
    }

    /// Only sure to go out with the next [`flush`](Self::flush).
    pub async fn send(&mut self, message: impl Into<Message>) -> Result<(), Closure> {
        self.unflushed = true;
        in_time(self.stream.feed(message.into())).await
    }

    pub fn needs_flush(&self) -> bool {
        self.unflushed
    }

    pub async fn flush(&mut self) -> Result<(), Closure> {
        self.unflushed = false;
        in_time(self.stream.flush()).await
    }

    pub async fn close(mut self, why: Closure) {
        let farewell = async {
            let _ = self.stream.send(Message::Close(why.frame())).await;
            let _ = self.stream.flush().await;
            // Closing with input unread would reset the connection, and the reason would be lost.
            let tcp = self.stream.get_mut();
            tcp.shutdown().await?;
            tokio::io::copy(tcp, &mut tokio::io::sink()).await
        };
        let _ = timeout(CLOSE_TIMEOUT, farewell).await;
    }
}

async fn in_time(write: impl Future<Output = Result<(), Error>>) -> Result<(), Closure> {
    timeout(WRITE_TIMEOUT, write).await.map_err(|_| Closure::NotReading)?.map_err(|_| Closure::Left)
}
