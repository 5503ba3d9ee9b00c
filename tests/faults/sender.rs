//! Agents that send numbered intents in bursts, and send the same frame again when in doubt.

use std::{collections::HashMap, sync::Arc, time::Duration};

use beam_protocol::AgentName;
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{record::Record, rig::Addresses, socket::FrailSocket};
use crate::support::Agent;

const SOCKET_BURST: usize = 48;
const HTTP_BURST: usize = 8;
const MAX_TRIES: u8 = 6;
const BURST_PATIENCE: Duration = Duration::from_secs(20);

/// Even a frame that has succeeded is sent again this often.
const REPLAY_SHARE: f64 = 0.05;

struct Numbered {
    text: String,
    queued: bool,
    tries: u8,
    succeeded: bool,
}

pub struct Sender {
    agent: Agent,
    recipients: Vec<AgentName>,
    addresses: Addresses,
    record: Arc<Record>,
    rng: StdRng,
    count: u64,
    /// By nonce.
    burst: HashMap<String, Numbered>,
}

impl Sender {
    pub fn new(
        agent: Agent,
        recipients: &[AgentName],
        addresses: &Addresses,
        record: &Arc<Record>,
        seed: u64,
    ) -> Self {
        Self {
            agent,
            recipients: recipients.to_vec(),
            addresses: addresses.clone(),
            record: record.clone(),
            rng: StdRng::seed_from_u64(seed),
            count: 0,
            burst: HashMap::new(),
        }
    }

    pub async fn run(mut self, over_socket: bool, stop: CancellationToken) {
        let mut socket = None;
        while !stop.is_cancelled() {
            self.fill_burst(if over_socket { SOCKET_BURST } else { HTTP_BURST });
            if over_socket {
                let mut open = match socket {
                    Some(open) => open,
                    None => FrailSocket::connect(&self.agent, &self.addresses, "").await,
                };
                socket = timeout(BURST_PATIENCE, self.send_over(&mut open))
                    .await
                    .ok()
                    .flatten()
                    .map(|()| open);
            } else {
                self.agent.caller.address = self.addresses.any().await;
                self.post_all().await;
            }
            if self.burst.values().all(|intent| !intent.succeeded) {
                sleep(Duration::from_millis(200)).await;
            }
            let Self { burst, rng, .. } = &mut self;
            burst.retain(|_, intent| {
                intent.tries < MAX_TRIES && (!intent.succeeded || rng.random_bool(REPLAY_SHARE))
            });
        }
    }

    fn fill_burst(&mut self, size: usize) {
        while self.burst.len() < size {
            self.count += 1;
            let nonce = format!("{}:{}", self.agent.id().agent(), self.count);
            let to = self.recipients.choose(&mut self.rng).unwrap();
            let mut draft =
                self.agent.draft_between(self.agent.id(), to, json!({ "number": nonce }));
            draft.nonce = nonce.parse().unwrap();
            let text = self.agent.sign(&draft).text;
            self.burst.insert(
                nonce,
                Numbered { text, queued: self.rng.random(), tries: 0, succeeded: false },
            );
        }
        for (nonce, intent) in &mut self.burst {
            (intent.tries, intent.succeeded) = (intent.tries + 1, false);
            self.record.sending(nonce, intent.queued);
        }
    }

    /// `None` if the socket broke.
    async fn send_over(&mut self, socket: &mut FrailSocket) -> Option<()> {
        for Numbered { text, queued, .. } in self.burst.values() {
            socket.send(format!(r#"{{"type":"intent","frame":{text},"queue":{queued}}}"#)).await?;
        }
        let own = format!("{}:", self.agent.id().agent());
        let mut open: Vec<_> = self.burst.keys().cloned().collect();
        while !open.is_empty() {
            let message = socket.next().await?;
            let (nonce, succeeded) = match message["type"].as_str().unwrap() {
                "queued" => {
                    self.record.acknowledged(message["nonce"].as_str().unwrap());
                    (&message["nonce"], true)
                }
                "result" => {
                    self.record.result(&message["frame"], |nonce| nonce.starts_with(&own));
                    (&message["frame"]["nonce"], message["frame"]["success"] == true)
                }
                _ => continue,
            };
            open.retain(|other| other != nonce);
            if let Some(intent) = self.burst.get_mut(nonce.as_str().unwrap()) {
                intent.succeeded |= succeeded;
            }
        }
        Some(())
    }

    async fn post_all(&mut self) {
        let Self { agent, record, burst, .. } = self;
        let posts = burst.iter_mut().map(async |(nonce, intent)| {
            let request = agent
                .request(Method::POST, if intent.queued { "/intents" } else { "/intents/send" });
            let reply =
                request.body(intent.text.clone()).timeout(BURST_PATIENCE).send().await.ok()?;
            let (status, body) = (reply.status().as_u16(), reply.json::<Value>().await.ok()?);
            match status {
                200 => record.result(&body, |answered| answered == nonce),
                202 => record.acknowledged(nonce),
                _ => assert_ne!(status, 500, "{body}"),
            }
            intent.succeeded = status < 300;
            Some(())
        });
        join_all(posts).await;
    }
}
