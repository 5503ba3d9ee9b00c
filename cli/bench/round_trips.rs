//! Pairs of agents, each with a sender and a responder on sockets of their own.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use beam_client::{Directory, ErrorCode};
use clap::{Args, value_parser};
use futures_util::{SinkExt, Stream, StreamExt};
use indicatif::ProgressBar;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until},
};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::{
    figures::{Figures, progress},
    frames::{BUSY_READ_BUFFER, Exchange, Heard, next_text, next_text_or_flush, respond},
    target::{Socket, Target},
    usage::Watch,
};

pub const PAIRS: u32 = 32;
pub const IN_FLIGHT: u32 = 256;
pub const PAYLOAD_BYTES: u32 = 200;

#[derive(Args)]
pub struct RoundTrips {
    /// Round trips in all; they must fit into the five minutes that a signature is good for
    #[arg(long, default_value_t = 50_000, value_parser = value_parser!(u32).range(1..=2_000_000))]
    count: u32,
    /// Pairs of agents, or fewer if there are not enough intents for all
    #[arg(long, default_value_t = PAIRS, value_parser = value_parser!(u32).range(1..=10_000))]
    pairs: u32,
    /// Intents in flight in all, shared equally by the pairs
    #[arg(long, default_value_t = IN_FLIGHT, value_parser = value_parser!(u32).range(1..))]
    in_flight: u32,
    /// Send this many a second, however many are in flight; latency counts from when each was due
    #[arg(long, conflicts_with = "in_flight", value_parser = value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Bytes in the payload of each intent and each result
    #[arg(long, default_value_t = PAYLOAD_BYTES, value_parser = value_parser!(u32).range(..=32_000))]
    payload: u32,
    /// Queue the intents as mail, and time each until its result
    #[arg(long)]
    mail: bool,
    /// Connect the responders to another node
    #[arg(long, value_name = "URL")]
    responder_url: Option<String>,
}

type Intents = Vec<(String, Message)>;

/// How long each intent took to be answered, or to be refused.
#[derive(Default)]
struct Timings {
    answered: Vec<Duration>,
    refused: Vec<Duration>,
    codes: BTreeSet<String>,
}

impl RoundTrips {
    pub fn one_at_a_time(count: u32) -> Self {
        Self {
            count,
            pairs: 1,
            in_flight: 1,
            rate: None,
            payload: PAYLOAD_BYTES,
            mail: false,
            responder_url: None,
        }
    }

    pub fn many_at_once(count: u32) -> Self {
        Self { pairs: PAIRS, in_flight: IN_FLIGHT, ..Self::one_at_a_time(count) }
    }

    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Figures> {
        let far_side = self.responder_url.as_deref().map(Directory::new).transpose()?;
        let far_side =
            far_side.map_or_else(|| Ok(target.clone()), |node| Target::new(node.url()))?;
        self.run_between(target, &far_side, watch).await
    }

    /// The senders are at `target`, and the responders at `far_side`.
    pub async fn run_between(
        mut self,
        target: &Target,
        far_side: &Target,
        watch: &Watch,
    ) -> Result<Figures> {
        self.pairs = self.pairs.min(self.count).min(self.rate.map_or(self.in_flight, |_| u32::MAX));
        let (pairs, each) = (self.pairs as usize, (self.count / self.pairs) as usize);
        let agents = (target.new_agents(pairs).await?, far_side.new_agents(pairs).await?);
        let (mut scripts, bar) = (Vec::new(), progress("signing", pairs * each));
        for (sender, responder) in agents.0.iter().zip(&agents.1) {
            far_side.allow_everyone(responder).await?;
            let (mut intents, mut results) = (Intents::new(), HashMap::new());
            for _ in 0..each {
                let Exchange { nonce, intent, result } =
                    Exchange::sign(sender, responder, self.payload as usize, self.mail)?;
                intents.push((nonce.clone(), intent));
                results.insert(nonce, result);
                bar.inc(1);
            }
            scripts.push((sender, responder, intents, results));
        }
        drop(bar);

        let (mut responders, mut ready) = (JoinSet::new(), Vec::new());
        for (sender, responder, intents, results) in scripts {
            responders
                .spawn(respond(far_side.connect(responder, BUSY_READ_BUFFER).await?, results));
            ready.push((target.connect(sender, BUSY_READ_BUFFER).await?, intents));
        }
        // Time for another node to hear of the responders.
        tokio::time::sleep(Duration::from_millis(200)).await;

        let (mut senders, bar, stopwatch) =
            (JoinSet::new(), progress("round trips", pairs * each), watch.start());
        for (pair, (socket, intents)) in (0..).zip(ready) {
            match self.rate.map(|rate| Duration::from_secs(1) / rate) {
                Some(gap) => senders.spawn(at_rate(
                    socket,
                    intents,
                    Instant::now() + gap * pair,
                    gap * self.pairs,
                    bar.clone(),
                )),
                None => senders.spawn(in_window(
                    socket,
                    intents,
                    (self.in_flight / self.pairs) as usize,
                    bar.clone(),
                )),
            };
        }
        let mut all = Timings::default();
        loop {
            let timings = tokio::select! {
                Some(ended) = responders.join_next() => return ended?.context("a responder failed").map(|never| match never {}),
                timings = senders.join_next() => match timings {
                    Some(timings) => timings??,
                    None => break,
                },
            };
            all.answered.extend(timings.answered);
            all.refused.extend(timings.refused);
            all.codes.extend(timings.codes);
        }
        let spent = stopwatch.stop();
        let shed = [ErrorCode::Unavailable, ErrorCode::RateLimited, ErrorCode::RecipientBusy]
            .map(ErrorCode::as_str);
        let only_shed = all.codes.iter().all(|code| shed.contains(&code.as_str()));
        ensure!(only_shed && !all.answered.is_empty(), "intents failed with {:?}", all.codes);
        let figures = Figures::new("round trips")
            .done(all.answered.len(), &spent)
            .latencies("answer", all.answered);
        Ok(figures.with("refused", all.refused.len() as f64).latencies("refusal", all.refused))
    }
}

impl Timings {
    /// False for a message that ends none of the `waiting` intents.
    fn record(&mut self, text: &str, waiting: &mut HashMap<String, Instant>) -> Result<bool> {
        let heard = Heard::read(text)?;
        if heard.r#type == "queued" {
            return Ok(false);
        }
        let Some(since) = waiting.remove(heard.nonce()) else { return Ok(false) };
        if heard.is_success() {
            self.answered.push(since.elapsed());
        } else {
            self.refused.push(since.elapsed());
            self.codes.insert(heard.error_code.unwrap_or("a failed result").to_owned());
        }
        Ok(true)
    }
}

/// Sends another whenever one has ended.
async fn in_window(
    mut socket: Socket,
    intents: Intents,
    window: usize,
    bar: ProgressBar,
) -> Result<Timings> {
    let (mut intents, mut waiting, mut timings) =
        (intents.into_iter(), HashMap::new(), Timings::default());
    loop {
        for (nonce, intent) in intents.by_ref().take(window - waiting.len()) {
            waiting.insert(nonce, Instant::now());
            socket.feed(intent).await?;
        }
        if waiting.is_empty() {
            return Ok(timings);
        }
        bar.inc(timings.record(&next_text_or_flush(&mut socket).await?, &mut waiting)?.into());
    }
}

/// Sends on a schedule, so that a slow directory cannot hide by slowing its load.
async fn at_rate(
    socket: Socket,
    intents: Intents,
    first: Instant,
    gap: Duration,
    bar: ProgressBar,
) -> Result<Timings> {
    let due = |number: u32| first + gap * number;
    let (nonces, messages): (Vec<_>, Vec<_>) = intents.into_iter().unzip();
    let waiting = nonces.into_iter().zip((0..).map(due)).collect();
    let (mut sink, stream) = socket.split();
    let send = async {
        for (number, intent) in (0..).zip(messages) {
            if Instant::now() < due(number) {
                sink.flush().await?;
                sleep_until(due(number)).await;
            }
            sink.feed(intent).await?;
        }
        Ok(sink.flush().await?)
    };
    tokio::try_join!(send, collect(stream, waiting, bar)).map(|((), timings)| timings)
}

async fn collect(
    mut stream: impl Stream<Item = Result<Message, Error>> + Unpin,
    mut waiting: HashMap<String, Instant>,
    bar: ProgressBar,
) -> Result<Timings> {
    let mut timings = Timings::default();
    while !waiting.is_empty() {
        bar.inc(timings.record(&next_text(&mut stream).await?, &mut waiting)?.into());
    }
    Ok(timings)
}
