//! One mailbox, filled while its owner is away and then emptied over a socket.

use std::collections::HashMap;

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use futures_util::{SinkExt, future::try_join_all};
use indicatif::ProgressBar;

use super::{
    figures::{Figures, progress},
    frames::{BUSY_READ_BUFFER, Exchange, Heard, next_text, respond},
    target::{Socket, Target},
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

impl Drain {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let count = self.count as usize;
        let agents = target.new_agents(1 + count.div_ceil(PER_SENDER)).await?;
        let (recipient, mut senders, mut results) = (&agents[0], Vec::new(), HashMap::new());
        for sender in &agents[1..] {
            let mut intents = Vec::new();
            for _ in 0..PER_SENDER.min(count - results.len()) {
                let Exchange { nonce, intent, result } =
                    Exchange::sign(sender, recipient, PAYLOAD_BYTES, true)?;
                intents.push(intent);
                results.insert(nonce, result);
            }
            senders.push((target.connect(sender, BUSY_READ_BUFFER).await?, intents));
        }

        let (bar, stopwatch) = (progress("queueing", count), watch.start());
        let queue = senders.iter_mut().map(async |(socket, intents)| {
            for intent in &*intents {
                socket.feed(intent.clone()).await?;
            }
            socket.flush().await?;
            hear(socket, "queued", intents.len(), &bar).await
        });
        try_join_all(queue).await?;
        let queued = Figures::new("queueing").done(count, &stopwatch.stop());
        drop(bar);

        // Each result is pushed to its sender once it is committed.
        let (bar, stopwatch) = (progress("draining", count), watch.start());
        let responder =
            tokio::spawn(respond(target.connect(recipient, BUSY_READ_BUFFER).await?, results));
        try_join_all(
            senders.iter_mut().map(|(socket, intents)| hear(socket, "result", intents.len(), &bar)),
        )
        .await?;
        responder.abort();
        Ok(vec![queued, Figures::new("draining").done(count, &stopwatch.stop())])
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
