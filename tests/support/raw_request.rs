//! A request on a connection of its own, of which only as much is sent and read as a test likes.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
};

use super::{Caller, patiently};

pub struct RawRequest(TcpStream);

impl RawRequest {
    /// `line` is a method and a path. Of a body of `length` bytes, only `sent` is sent.
    pub async fn begin(caller: &Caller, line: &str, length: usize, sent: &str) -> Self {
        Self::begin_with(caller, line, &format!("content-length: {length}"), sent).await
    }

    /// For a body of unannounced size. The test writes the chunks' framing itself.
    pub async fn begin_chunked(caller: &Caller, line: &str, sent: &str) -> Self {
        Self::begin_with(caller, line, "transfer-encoding: chunked", sent).await
    }

    /// Sends more of the body.
    pub async fn send(&mut self, text: &str) {
        patiently("a request is read", self.0.write_all(text.as_bytes())).await.unwrap();
    }

    /// The status line and the headers.
    pub async fn head(&mut self) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(patiently("a reply begins", self.0.read_u8()).await.unwrap().into());
        }
        head
    }

    pub async fn status(&mut self) -> u16 {
        self.head().await["HTTP/1.1 ".len()..][..3].parse().unwrap()
    }

    async fn begin_with(caller: &Caller, line: &str, framing: &str, sent: &str) -> Self {
        let (socket, host) = (TcpSocket::new_v4().unwrap(), caller.address);
        socket.set_recv_buffer_size(4096).unwrap();
        let mut request = Self(socket.connect(host).await.unwrap());
        let headers = [("x-api-key", &caller.key), ("x-forwarded-for", &caller.forwarded_for)];
        let headers = headers.map(|(name, value)| {
            value.as_ref().map(|value| format!("{name}: {value}\r\n")).unwrap_or_default()
        });
        let head = format!("{line} HTTP/1.1\r\nhost: {host}\r\n{}{framing}", headers.concat());
        request.send(&format!("{head}\r\n\r\n{sent}")).await;
        request
    }
}
