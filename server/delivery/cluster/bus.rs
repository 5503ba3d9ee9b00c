//! The connection to NATS. Each message is sealed, with its subject, by a secret from the database.
//! A stranger on the same NATS can read, repeat or disturb messages, but cannot make or redirect one.

use std::time::Duration;

use anyhow::Context;
use async_nats::{Client, Event, Request, RequestErrorKind, Subject, Subscriber};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use futures_util::stream::Select;
use serde::{Serialize, de::DeserializeOwned};
use subtle::ConstantTimeEq;
use tokio::sync::watch;

use super::{NatsServers, NodeId};
use crate::platform::{Platform, changes::Change, directory_key::hmac_sha256};

const SEAL_BYTES: usize = 32;
/// Past this many messages that NATS has not taken, a publisher waits with its own.
const MAX_UNWRITTEN: usize = 128;

#[derive(Clone, Copy)]
pub(super) enum RequestFailure {
    /// Nobody has seen the request.
    NoListener,
    /// It may or may not have arrived.
    NoReply,
}

pub(super) struct Bus {
    client: Client,
    /// Differs between directories, so that several can share one NATS.
    prefix: String,
    secret: [u8; 32],
    connection_changes: watch::Receiver<()>,
}

impl Bus {
    /// Keeps trying in the background: a node takes mail even while NATS is down.
    pub async fn connect(platform: &Platform, urls: &str) -> anyhow::Result<Self> {
        let servers = NatsServers::parse(urls)?;
        let observer = std::sync::Arc::downgrade(platform);
        let (changed, connection_changes) = watch::channel(());
        let options = servers
            .options()
            .retry_on_initial_connect()
            .client_capacity(MAX_UNWRITTEN)
            .ping_interval(Duration::from_secs(1))
            .reconnect_delay_callback(|attempts| {
                Duration::from_millis(100) * attempts.min(5) as u32
            })
            .event_callback(move |event| {
                if let Some(platform) = observer.upgrade() {
                    observe(&platform, &event);
                }
                if matches!(event, Event::Connected | Event::Disconnected) {
                    changed.send_replace(());
                }
                async {}
            });
        Ok(Self {
            client: options.connect(servers.addresses).await.context("cannot use NATS_URL")?,
            prefix: format!(
                "beam.{}",
                URL_SAFE_NO_PAD.encode(&platform.key.public.as_bytes()[..9])
            ),
            secret: platform.key.derive("cluster"),
            connection_changes,
        })
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == async_nats::connection::State::Connected
    }

    /// Is told whenever NATS is reached or lost.
    pub fn connection_changes(&self) -> watch::Receiver<()> {
        self.connection_changes.clone()
    }

    /// The subject of one node, or of all.
    pub fn subject(&self, node: Option<NodeId>) -> Subject {
        node.map_or_else(
            || format!("{}.all", self.prefix),
            |node| format!("{}.{node}", self.prefix),
        )
        .into()
    }

    pub async fn subscribe(&self, node: NodeId) -> anyhow::Result<Select<Subscriber, Subscriber>> {
        let own = self.client.subscribe(self.subject(Some(node))).await?;
        Ok(futures_util::stream::select(own, self.client.subscribe(self.subject(None)).await?))
    }

    /// At most once. Nothing is saved up during an outage, since it would be stale afterwards.
    pub async fn publish(&self, subject: Subject, message: &impl Serialize) {
        if self.is_connected()
            && let Err(error) =
                self.client.publish(subject.clone(), self.seal(&subject, message).into()).await
        {
            tracing::warn!(%error, "cannot publish to NATS");
        }
    }

    pub async fn request<T: DeserializeOwned>(
        &self,
        node: NodeId,
        message: &impl Serialize,
        patience: Duration,
    ) -> Result<T, RequestFailure> {
        let subject = self.subject(Some(node));
        let request =
            Request::new().payload(self.seal(&subject, message).into()).timeout(Some(patience));
        match self.client.send_request(subject, request).await {
            Ok(reply) => self.open(&reply).ok_or(RequestFailure::NoReply),
            Err(error) if error.kind() == RequestErrorKind::NoResponders => {
                Err(RequestFailure::NoListener)
            }
            Err(_) => Err(RequestFailure::NoReply),
        }
    }

    /// `None` for a forged message, and for a kind that only a newer node knows.
    pub fn open<T: DeserializeOwned>(&self, sealed: &async_nats::Message) -> Option<T> {
        let (json, seal) = sealed.payload.split_last_chunk::<SEAL_BYTES>()?;
        let genuine = bool::from(self.seal_of(&sealed.subject, json).ct_eq(seal));
        genuine.then(|| serde_json::from_slice(json).ok())?
    }

    pub async fn flush(&self) {
        let _ = self.client.flush().await;
    }

    fn seal(&self, subject: &Subject, message: &impl Serialize) -> Vec<u8> {
        let mut sealed = serde_json::to_vec(message).expect("messages have only string keys");
        sealed.extend(self.seal_of(subject, &sealed));
        sealed
    }

    fn seal_of(&self, subject: &Subject, json: &[u8]) -> [u8; SEAL_BYTES] {
        hmac_sha256(&hmac_sha256(&self.secret, subject.as_bytes()), json)
    }
}

fn observe(platform: &Platform, event: &Event) {
    match event {
        Event::Connected => tracing::info!("connected to NATS"),
        Event::Disconnected => {
            tracing::error!("lost NATS; agents on other nodes get only mail until it is back");
            // Changes travel through Postgres, but whatever cut this link may be delaying those.
            platform.changes.announce(&Change::Everything);
        }
        Event::SlowConsumer(_) | Event::ServerError(_) => {
            tracing::warn!(%event, "trouble with NATS")
        }
        _ => tracing::debug!(%event, "NATS"),
    }
}
