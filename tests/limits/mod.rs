//! Nobody can use up what is another's, and no outage goes unseen.

mod log;
mod memory;
mod outages;
mod posing;
mod shares;
mod storage;

use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
};

use crate::support::{Agent, Caller, Intent, patiently};

fn bulk(bytes: usize) -> Value {
    json!({ "bulk": "x".repeat(bytes) })
}

/// An intent without a signature, with `extra` as a member beside its payload.
fn padded(from: &Agent, to: &Agent, extra: Value) -> Value {
    let mut frame: Value = from.draft(to.id(), "{}").unsigned(from.id()).unwrap().parse().unwrap();
    frame["extra"] = extra;
    frame
}

async fn mail(from: &Agent, to: &Agent, payload: Value) -> Intent {
    let intent = from.intent(to, payload);
    from.queue(&intent).await.expect(202);
    intent
}

/// A request on a connection of its own, of which only as much is sent and read as a test likes.
struct RawRequest(TcpStream);

impl RawRequest {
    /// `line` is a method and a path. Of a body of `length` bytes, only `sent` is sent.
    async fn begin(caller: &Caller, line: &str, length: usize, sent: &str) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(4096).unwrap();
        let mut stream = socket.connect(caller.address).await.unwrap();
        let headers = [("x-api-key", &caller.key), ("x-forwarded-for", &caller.forwarded_for)];
        let headers = headers.map(|(name, value)| {
            value.as_ref().map(|value| format!("{name}: {value}\r\n")).unwrap_or_default()
        });
        let head = format!(
            "{line} HTTP/1.1\r\nhost: test\r\n{}content-length: {length}",
            headers.concat()
        );
        stream.write_all(format!("{head}\r\n\r\n{sent}").as_bytes()).await.unwrap();
        Self(stream)
    }

    /// The status line and the headers.
    async fn head(&mut self) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(patiently("a reply begins", self.0.read_u8()).await.unwrap().into());
        }
        head
    }

    async fn status(&mut self) -> u16 {
        self.head().await["HTTP/1.1 ".len()..][..3].parse().unwrap()
    }
}
