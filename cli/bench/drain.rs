//! One mailbox, filled while its owner is away and then emptied over a socket.

use std::{collections::HashMap, time::Instant};

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use futures_util::{SinkExt, future::try_join_all};
use indicatif::ProgressBar;
use tokio_tungstenite::tungstenite::Message;

use super::{
    figures::{Figures, progress},
    frames::{BUSY_READ_BUFFER, Exchange, Heard, answer_all, next_text},
    target::{Agent, Socket, Target},
    usage::Watch,
};

/// Half of what one sender may have waiting for one recipient.
const PER_SENDER: usize = 500;
const PAYLOAD_BYTES: usize = 200;

#[derive(Args)]
pub struct Drain {
    /// Intents to queue
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=10_000))]
    count: u32,
}

/// Signed mail for one recipient, and the sockets of its senders.
pub struct Backlog {
    senders: Vec<(Socket, Vec<Message>)>,
    /// By nonce.
    results: HashMap<String, Message>,
}

impl Drain {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let recipient = &target.new_agents(1).await?[0];
        let mut backlog = Backlog::sign(target, recipient, self.count as usize).await?;
        Ok(vec![backlog.queue(watch).await?, backlog.drain(target, recipient, watch).await?])
    }
}

impl Backlog {
    /// Its senders are new agents at `target`.
    pub async fn sign(target: &Target, recipient: &Agent, count: usize) -> Result<Self> {
        let (mut senders, mut results) = (Vec::new(), HashMap::new());
        for sender in &target.new_agents(count.div_ceil(PER_SENDER)).await? {
            let mut intents = Vec::new();
            for _ in 0..PER_SENDER.min(count - results.len()) {
                let Exchange { nonce, intent, result } =
                    Exchange::sign(sender, recipient, PAYLOAD_BYTES, true)?;
                intents.push(intent);
                results.insert(nonce, result);
            }
            senders.push((target.connect(sender, BUSY_READ_BUFFER).await?, intents));
        }
        Ok(Self { senders, results })
    }

    pub async fn queue(&mut self, watch: &Watch) -> Result<Figures> {
        let count = self.results.len();
        let (bar, stopwatch) = (progress("queueing", count), watch.start());
        let queue = self.senders.iter_mut().map(async |(socket, intents)| {
            for intent in &*intents {
                socket.feed(intent.clone()).await?;
            }
            socket.flush().await?;
            hear(socket, "queued", intents.len(), &bar).await
        });
        try_join_all(queue).await?;
        Ok(Figures::new("queueing").done(count, &stopwatch.stop()))
    }

    /// Connects `recipient` to `target`, and ends when the senders have all its results.
    pub async fn drain(self, target: &Target, recipient: &Agent, watch: &Watch) -> Result<Figures> {
        let Self { mut senders, results } = self;
        let (count, started) = (results.len(), Instant::now());
        let (bar, stopwatch) = (progress("draining", count), watch.start());
        let mut socket = target.connect(recipient, BUSY_READ_BUFFER).await?;
        let deliveries =
            async { answer_all(&mut socket, results).await.map(|()| started.elapsed()) };
        // Each result is pushed to its sender once it is committed.
        let answers = try_join_all(
            senders.iter_mut().map(|(socket, intents)| hear(socket, "result", intents.len(), &bar)),
        );
        let (delivered, _) = tokio::try_join!(deliveries, answers)?;
        let answered = started.elapsed();
        Ok(Figures::new("draining")
            .done(count, &stopwatch.stop())
            .with("deliveredSeconds", delivered.as_secs_f64())
            .with("answeredSeconds", answered.as_secs_f64()))
    }
}

async fn hear(socket: &mut Socket, kind: &str, count: usize, bar: &ProgressBar) -> Result<()> {
    for _ in 0..count {
        let text = next_text(socket).await?;
        let heard = Heard::read(&text)?;
        if heard.r#type != kind || (kind == "result" && !heard.is_success()) {
            bail!(
                "the directory did not handle the mail: {:?}",
                heard.error_code.unwrap_or(heard.r#type)
            );
        }
        bar.inc(1);
    }
    Ok(())
}
