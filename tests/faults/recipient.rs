//! Agents that answer whatever they get with its payload, unless they are upset.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::Value;
use tokio::{sync::watch, time::sleep};

use super::{record::Record, rig::Addresses, socket::FrailSocket};
use crate::support::Agent;

#[derive(Clone, Copy)]
pub enum Upset {
    /// Vanishes without a close, and comes back.
    Drop,
    /// Stops reading.
    Stall(Duration),
}

#[derive(Clone)]
pub struct Recipient {
    agent: Agent,
    addresses: Addresses,
    record: Arc<Record>,
    upsets: watch::Sender<Upset>,
}

impl Recipient {
    pub fn new(agent: &Agent, addresses: &Addresses, record: &Arc<Record>) -> Self {
        let (agent, addresses, record) = (agent.clone(), addresses.clone(), record.clone());
        Self { agent, addresses, record, upsets: watch::Sender::new(Upset::Drop) }
    }

    pub fn upset(&self, upset: Upset) {
        self.upsets.send_replace(upset);
    }

    pub async fn hold_socket(self, parameters: &'static str) {
        let mut upsets = self.upsets.subscribe();
        loop {
            let mut socket = FrailSocket::connect(&self.agent, &self.addresses, parameters).await;
            while self.serve_next(&mut socket, &mut upsets).await.is_some() {}
        }
    }

    async fn serve_next(
        &self,
        socket: &mut FrailSocket,
        upsets: &mut watch::Receiver<Upset>,
    ) -> Option<()> {
        tokio::select! {
            _ = upsets.changed() => {
                let Upset::Stall(lasts) = *upsets.borrow() else { return None };
                sleep(lasts).await;
            }
            message = socket.next() => {
                if let Some(message) = Some(message?).filter(|message| message["type"] == "intent") {
                    let (_, result) = self.take(&message);
                    socket.send(format!(r#"{{"type":"result","frame":{result}}}"#)).await?;
                }
            }
        }
        Some(())
    }

    pub async fn poll(mut self) {
        loop {
            self.agent.caller.address = self.addresses.any().await;
            if self.poll_once().await.is_err() {
                sleep(Duration::from_millis(50)).await;
            }
        }
    }

    async fn poll_once(&self) -> reqwest::Result<()> {
        let request = self.agent.request(Method::GET, &self.agent.path("/inbox?wait=1&limit=50"));
        let inbox: Value = request.send().await?.error_for_status()?.json().await?;
        let answers = inbox["intents"].as_array().unwrap().iter().map(|message| {
            let (nonce, result) = self.take(message);
            async move {
                // Unanswered, it would stay hidden for a minute.
                let mut caller = self.agent.caller.clone();
                loop {
                    let request = caller.request(Method::POST, &format!("/intents/{nonce}/result"));
                    if request
                        .body(result.clone())
                        .send()
                        .await
                        .is_ok_and(|reply| !matches!(reply.status().as_u16(), 429 | 503))
                    {
                        return;
                    }
                    sleep(Duration::from_millis(100)).await;
                    caller.address = self.addresses.any().await;
                }
            }
        });
        join_all(answers).await;
        Ok(())
    }

    /// Records a delivery, and returns its nonce and its result.
    fn take<'a>(&self, message: &'a Value) -> (&'a str, String) {
        let frame = &message["frame"];
        assert_eq!(frame["to"], self.agent.id().as_str());
        let nonce = frame["nonce"].as_str().unwrap();
        self.record.delivered(nonce);
        (nonce, self.agent.result(nonce, &frame["payload"]))
    }
}
