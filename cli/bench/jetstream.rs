//! The round trips of `round-trips` through NATS JetStream, which a team might use instead.
//!
//! Each agent has a connection and a durable consumer on its pair's stream. An intent and its result are
//! each stored before they are delivered. Nothing is signed, and nobody is authorised.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use async_nats::{Client, Message, Subject, Subscriber};
use clap::{Args, value_parser};
use futures_util::{StreamExt, future::try_join_all};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    figures::Figures,
    round_trips::{IN_FLIGHT, PAIRS, PAYLOAD_BYTES},
    target::PATIENCE,
    usage::Watch,
};
use crate::support::output::note;

/// The messages of a run that fails expire after this.
const LEFTOVERS_LAST: Duration = Duration::from_secs(3600);

#[derive(Args)]
pub struct JetStream {
    /// A NATS server with JetStream. To commit as a directory does, it needs `sync_interval: always`,
    /// which a client cannot check
    #[arg(long, default_value = "127.0.0.1:4222", value_name = "ADDRESS")]
    nats: String,
    /// Round trips in all
    #[arg(long, default_value_t = 50_000, value_parser = value_parser!(u32).range(1..=2_000_000))]
    count: u32,
    /// Streams for the pairs to share; each syncs one message at a time
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=i64::from(PAIRS)))]
    streams: u32,
    /// Acknowledge each message, and so have it delivered at least once
    #[arg(long)]
    mail: bool,
}

impl JetStream {
    pub async fn run(self, watch: &Watch) -> Result<Figures> {
        let (manager, run) = (self.connect().await?, rand::random::<u32>());
        let version = manager.server_info().version;
        if !manager.is_server_compatible(2, 10, 0) {
            note(format_args!("NATS {version} cannot sync each message: that takes 2.10 or later"));
        }
        let streams: Vec<_> =
            (0..self.streams).map(|number| format!("bench{run:x}-{number}")).collect();
        for stream in &streams {
            let config = json!({
                "name": stream,
                "subjects": [format!("{stream}.*")],
                "storage": "file",
                "max_age": LEFTOVERS_LAST.as_nanos(),
            });
            manage(&manager, &format!("STREAM.CREATE.{stream}"), Some(config)).await?;
        }
        let figures = self.measure(&streams, watch).await?;
        for stream in &streams {
            manage(&manager, &format!("STREAM.DELETE.{stream}"), None).await?;
        }
        Ok(figures)
    }

    async fn measure(&self, streams: &[String], watch: &Watch) -> Result<Figures> {
        let pairs = PAIRS.min(self.count);
        let (each, window) = (self.count / pairs, IN_FLIGHT / pairs);
        let mut agents = Vec::new();
        for (pair, stream) in (0..pairs).zip(streams.iter().cycle()) {
            let (sender, responder) = (format!("sender{pair}"), format!("responder{pair}"));
            agents.push((
                self.join(stream, &sender, &responder).await?,
                self.join(stream, &responder, &sender).await?,
            ));
        }

        let stopwatch = watch.start();
        let runs = agents.into_iter().map(|(mut sender, mut responder)| async move {
            // The responder stays connected to the end, or NATS could drop its last results.
            let run =
                async move { tokio::try_join!(sender.ask(each, window), responder.answer(each)) };
            tokio::spawn(run).await?.map(|(latencies, ())| latencies)
        });
        let latencies = try_join_all(runs).await?.concat();
        let figures = Figures::new("round trips").done(latencies.len(), &stopwatch.stop());
        Ok(figures.latencies("answer", latencies))
    }

    async fn connect(&self) -> Result<Client> {
        async_nats::connect(self.nats.trim()).await.context("cannot reach NATS: see --nats")
    }

    async fn join(&self, stream: &str, name: &str, other: &str) -> Result<Agent> {
        let client = self.connect().await?;
        let (inbox, receipts) = (client.new_inbox(), Subject::from(client.new_inbox()));
        let deliveries = client.subscribe(inbox.clone()).await?;
        let stored = client.subscribe(receipts.clone()).await?;
        let config = json!({
            "durable_name": name,
            "deliver_subject": inbox,
            "filter_subject": format!("{stream}.{name}"),
            "ack_policy": if self.mail { "explicit" } else { "none" },
        });
        let consumer = json!({ "stream_name": stream, "config": config });
        manage(&client, &format!("CONSUMER.DURABLE.CREATE.{stream}.{name}"), Some(consumer))
            .await?;
        let other = format!("{stream}.{other}").into();
        Ok(Agent { client, deliveries, stored, receipts, other, acknowledges: self.mail })
    }
}

async fn manage(client: &Client, action: &str, body: Option<Value>) -> Result<()> {
    let body = body.map(|body| body.to_string()).unwrap_or_default();
    let reply = client.request(format!("$JS.API.{action}"), body.into()).await;
    check(&reply.context("this NATS does not answer for JetStream: start it with --jetstream")?)
}

fn check(reply: &Message) -> Result<()> {
    let reply: Value = serde_json::from_slice(&reply.payload).context("JetStream has gone")?;
    ensure!(reply["error"].is_null(), "JetStream refused: {}", reply["error"]["description"]);
    Ok(())
}

struct Agent {
    client: Client,
    deliveries: Subscriber,
    /// JetStream's word that it has stored a message. It comes on the subject `receipts`.
    stored: Subscriber,
    receipts: Subject,
    /// Where its partner's messages go.
    other: Subject,
    acknowledges: bool,
}

impl Agent {
    /// Returns how long each intent took to be answered.
    async fn ask(&mut self, count: u32, window: u32) -> Result<Vec<Duration>> {
        let (mut numbers, mut waiting, mut latencies) = (0..count, HashMap::new(), Vec::new());
        loop {
            for number in numbers.by_ref().take(window as usize - waiting.len()) {
                let intent =
                    format!("{number:0>width$}", width = PAYLOAD_BYTES as usize).into_bytes();
                waiting.insert(intent.clone(), Instant::now());
                self.send(intent).await?;
            }
            if waiting.is_empty() {
                return Ok(latencies);
            }
            let result = self.receive().await?;
            latencies.extend(waiting.remove(&*result.payload).map(|sent_at| sent_at.elapsed()));
        }
    }

    async fn answer(&mut self, count: u32) -> Result<()> {
        for _ in 0..count {
            let intent = self.receive().await?;
            self.send(intent.payload.into()).await?;
        }
        Ok(())
    }

    async fn send(&self, payload: Vec<u8>) -> Result<()> {
        let (to, reply_to) = (self.other.clone(), self.receipts.clone());
        Ok(self.client.publish_with_reply(to, reply_to, payload.into()).await?)
    }

    async fn receive(&mut self) -> Result<Message> {
        let next = async {
            loop {
                tokio::select! {
                    Some(receipt) = self.stored.next() => check(&receipt)?,
                    Some(message) = self.deliveries.next() => return Ok(message),
                    else => bail!("NATS closed a connection"),
                }
            }
        };
        let message = timeout(PATIENCE, next).await.context("JetStream has fallen silent")??;
        if let Some(to) = message.reply.clone().filter(|_| self.acknowledges) {
            self.client.publish(to, "+ACK".into()).await?;
        }
        Ok(message)
    }
}
