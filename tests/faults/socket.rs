//! A socket that expects to be broken. The harness's own fails the test when that happens.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::{net::TcpStream, time::sleep};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Message, client::IntoClientRequest},
};

use super::rig::Addresses;
use crate::support::Agent;

pub struct FrailSocket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl FrailSocket {
    /// Keeps trying, on any node.
    pub async fn connect(agent: &Agent, addresses: &Addresses, parameters: &str) -> Self {
        loop {
            let (node, key, id) = (addresses.any().await, agent.api_key(), agent.id());
            let url = format!("ws://{node}/k/{key}/ws?beamId={id}{parameters}");
            let mut request = url.into_client_request().unwrap();
            let client = agent.forwarded_for.as_ref().unwrap().parse().unwrap();
            request.headers_mut().insert("x-forwarded-for", client);
            match connect_async_with_config(request, None, true).await {
                Ok((stream, _)) => return Self(stream),
                Err(_) => sleep(Duration::from_millis(50)).await,
            }
        }
    }

    /// `None` once it is broken.
    pub async fn send(&mut self, message: String) -> Option<()> {
        self.0.send(Message::text(message)).await.ok()
    }

    /// `None` once it is broken.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            if let Message::Text(text) = self.0.next().await?.ok()? {
                return Some(serde_json::from_str(&text).unwrap());
            }
        }
    }
}
