//! A raw WebSocket, which does only what the test tells it to. It answers pings while it is read.

use std::fmt::Display;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    WebSocketStream, client_async,
    tungstenite::{Error, Message, client::IntoClientRequest},
};

use super::{Agent, Caller, Reply, patiently};

#[derive(Debug)]
pub struct Socket {
    /// The server's first message.
    pub greeting: Value,
    pub stream: WebSocketStream<TcpStream>,
}

impl Caller {
    /// Upgrades `path` with this caller's key, if it has one. The error is the server's refusal.
    pub async fn open_socket(&self, path: &str) -> Result<Socket, Box<Reply>> {
        let mut request = format!("ws://{}{path}", self.address).into_client_request().unwrap();
        if let Some(key) = &self.key {
            request.headers_mut().insert("x-api-key", key.parse().unwrap());
        }
        let connection = TcpStream::connect(self.address).await.unwrap();
        connection.set_nodelay(true).unwrap();
        match patiently("an upgrade is answered", client_async(request, connection)).await {
            Ok((stream, _)) => {
                let mut socket = Socket { greeting: Value::Null, stream };
                socket.greeting = socket.next_of("connected").await;
                Ok(socket)
            }
            Err(Error::Http(refusal)) => {
                let (head, body) = refusal.into_parts();
                let text = String::from_utf8(body.unwrap_or_default()).unwrap();
                Err(Box::new(Reply { status: head.status.as_u16(), headers: head.headers, text }))
            }
            Err(error) => panic!("the upgrade failed: {error}"),
        }
    }
}

impl Socket {
    pub async fn send(&mut self, message: impl Display) {
        let sent = self.stream.send(Message::text(message.to_string()));
        patiently("a message is sent", sent).await.unwrap();
    }

    pub async fn send_intent(&mut self, frame: impl Display) {
        self.send(format!(r#"{{"type":"intent","frame":{frame}}}"#)).await;
    }

    pub async fn send_result(&mut self, frame: impl Display) {
        self.send(format!(r#"{{"type":"result","frame":{frame}}}"#)).await;
    }

    /// The next message, exactly as it was written.
    pub async fn next_text(&mut self) -> String {
        match self.next_event().await {
            Ok(text) => text,
            Err(code) => panic!("the socket closed, with the code {code:?}"),
        }
    }

    pub async fn next(&mut self) -> Value {
        serde_json::from_str(&self.next_text().await).unwrap()
    }

    /// The next message, which must be of this `type`.
    pub async fn next_of(&mut self, kind: &str) -> Value {
        let message = self.next().await;
        assert_eq!(message["type"], kind, "in {message}");
        message
    }

    /// Answers the next message, which must be an intent, and returns it.
    pub async fn answer_next(&mut self, agent: &Agent, payload: impl Display) -> Value {
        let delivery = self.next_of("intent").await;
        self.send_result(agent.result(delivery["frame"]["nonce"].as_str().unwrap(), payload)).await;
        delivery
    }

    /// Asserts that the socket is open, and that nothing was waiting to be read from it.
    pub async fn assert_quiet(&mut self) {
        self.send(json!({ "type": "ping" })).await;
        self.next_of("pong").await;
    }

    /// Reads to the end, and returns the close code if there was one.
    pub async fn closed(&mut self) -> Option<u16> {
        loop {
            if let Err(code) = self.next_event().await {
                return code;
            }
        }
    }

    /// A text, or else how the socket ended.
    async fn next_event(&mut self) -> Result<String, Option<u16>> {
        let event = async {
            loop {
                match self.stream.next().await {
                    Some(Ok(Message::Text(text))) => return Ok(text.to_string()),
                    Some(Ok(Message::Close(frame))) => return Err(frame.map(|it| it.code.into())),
                    Some(Ok(_)) => {}
                    Some(Err(_)) | None => return Err(None),
                }
            }
        };
        patiently("a socket gets a message or closes", event).await
    }
}
