//! Tasks that stream: workers report over sockets, and each task's sender follows its events.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use beam_protocol::{Nonce, api::ProgressReport};
use clap::{Args, value_parser};
use futures_util::{SinkExt, Stream, StreamExt, future::try_join_all};
use indicatif::ProgressBar;
use reqwest::Response;
use serde::Deserialize;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until},
};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::{
    figures::{Figures, progress},
    frames::{BUSY_READ_BUFFER, Exchange, Heard, next_text},
    round_trips::RoundTrips,
    target::{Agent, Socket, Target, succeed},
    usage::Watch,
};

const TASKS_PER_WORKER: u32 = 50;
/// About what a language model writes in a tenth of a second.
const PIECE: &str = "a few more words of an answer, ";

#[derive(Args)]
pub struct Streams {
    /// Tasks at once, each with a follower
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..=100_000))]
    tasks: u32,
    /// Reports a second on each task; latency counts from when each was due
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
    rate: u32,
    /// How long they go on
    #[arg(long, default_value_t = 20, value_parser = value_parser!(u32).range(1..=60))]
    seconds: u32,
    /// Round trips, and then reports, to time one at a time beforehand
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(1..=20_000))]
    lone: u32,
}

/// A worker's socket, with mail that waits for it.
struct Worker {
    socket: Socket,
    tasks: Vec<Task>,
}

struct Task {
    nonce: Nonce,
    result: Message,
}

struct Follower {
    events: Response,
    unread: Vec<u8>,
    last_seq: u32,
}

/// When each report on one task is due.
#[derive(Clone, Copy)]
struct Schedule {
    first: Instant,
    gap: Duration,
    reports: u32,
}

impl Streams {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let round_trips = RoundTrips::one_at_a_time(self.lone).run(target, watch).await?;
        let lone = self.one_at_a_time(target, watch).await?;
        let medians = lone.get("reportMedianMs").zip(round_trips.get("answerMedianMs"));
        let (report, round_trip) = medians.context("nothing was timed")?;
        let lone = lone.with("timesRoundTrip", report / round_trip);
        Ok(vec![round_trips, lone, self.all_at_once(target, watch).await?])
    }

    async fn one_at_a_time(&self, target: &Target, watch: &Watch) -> Result<Figures> {
        let agents = target.new_agents(2).await?;
        let (Worker { mut socket, tasks }, mut followers) = begin(target, &agents, 1).await?;
        let (mut latencies, stopwatch) = (Vec::new(), watch.start());
        for seq in 1..=self.lone {
            let sent_at = Instant::now();
            socket.send(tasks[0].report(seq)).await?;
            followers[0].next_report().await?;
            latencies.push(sent_at.elapsed());
            hear_receipts(&mut socket, 1).await?;
        }
        let figures = Figures::new("lone reports").done(latencies.len(), &stopwatch.stop());
        socket.send(tasks[0].result.clone()).await?;
        Ok(figures.latencies("report", latencies))
    }

    async fn all_at_once(&self, target: &Target, watch: &Watch) -> Result<Figures> {
        let workers = self.tasks.div_ceil(TASKS_PER_WORKER);
        let agents = target.new_agents(2 * workers as usize).await?;
        let pairs = (0..).zip(agents.chunks(2)).map(|(number, pair)| {
            begin(target, pair, TASKS_PER_WORKER.min(self.tasks - number * TASKS_PER_WORKER))
        });
        let pairs = try_join_all(pairs).await?;

        let (gap, reports) = (Duration::from_secs(1) / self.rate, self.rate * self.seconds);
        let bar = progress("reports", self.tasks as usize * reports as usize);
        let (stopwatch, start, mut running) = (watch.start(), Instant::now(), JoinSet::new());
        for (number, (worker, followers)) in (0..).zip(pairs) {
            // Every task has a moment of its own in each gap, and workers take turns.
            let schedules = (0..followers.len() as u32).map(|task| {
                let turn =
                    f64::from(task * workers + number) / f64::from(workers * TASKS_PER_WORKER);
                Schedule { first: start + gap.mul_f64(turn), gap, reports }
            });
            let schedules: Vec<_> = schedules.collect();
            for (follower, &schedule) in followers.into_iter().zip(&schedules) {
                running.spawn(follower.time(schedule, bar.clone()));
            }
            running.spawn(async move { worker.work(&schedules).await.map(|()| Vec::new()) });
        }
        let mut latencies = Vec::new();
        while let Some(timed) = running.join_next().await {
            latencies.extend(timed??);
        }
        let figures = Figures::new("reports on many tasks").with("tasks", self.tasks.into());
        Ok(figures.done(latencies.len(), &stopwatch.stop()).latencies("report", latencies))
    }
}

/// Has the first of `pair` queue `count` tasks for the second, and follow them.
async fn begin(target: &Target, pair: &[Agent], count: u32) -> Result<(Worker, Vec<Follower>)> {
    let [sender, recipient] = pair else { bail!("a task needs two agents") };
    let (mut outgoing, mut socket) = (
        target.connect(sender, BUSY_READ_BUFFER).await?,
        target.connect(recipient, BUSY_READ_BUFFER).await?,
    );
    let (mut tasks, mut followers) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let Exchange { nonce, intent, result } = Exchange::sign(sender, recipient, 200, true)?;
        outgoing.send(intent).await?;
        ensure!(
            Heard::read(&next_text(&mut outgoing).await?)?.r#type == "queued",
            "mail was refused"
        );
        ensure!(
            Heard::read(&next_text(&mut socket).await?)?.nonce() == nonce,
            "mail did not arrive"
        );
        let request = target.get(&format!("/intents/{nonce}/events")).bearer_auth(&sender.api_key);
        followers.push(Follower {
            events: succeed(request).await?,
            unread: Vec::new(),
            last_seq: 0,
        });
        tasks.push(Task { nonce: nonce.parse()?, result });
    }
    Ok((Worker { socket, tasks }, followers))
}

impl Task {
    fn report(&self, seq: u32) -> Message {
        let mut report = ProgressReport::new("bench", seq.into());
        report.text = Some(PIECE.to_owned());
        report.to_message(&self.nonce).into()
    }
}

impl Schedule {
    fn due(&self, seq: u32) -> Instant {
        self.first + self.gap * (seq - 1)
    }
}

impl Worker {
    /// Sends on schedule, so that a slow directory cannot hide by slowing its load.
    async fn work(self, schedules: &[Schedule]) -> Result<()> {
        let (reports, (mut sink, mut stream)) = (schedules[0].reports, self.socket.split());
        let send = async {
            for seq in 1..=reports {
                for (task, schedule) in self.tasks.iter().zip(schedules) {
                    if Instant::now() < schedule.due(seq) {
                        sink.flush().await?;
                        sleep_until(schedule.due(seq)).await;
                    }
                    sink.feed(task.report(seq)).await?;
                }
            }
            for task in &self.tasks {
                sink.feed(task.result.clone()).await?;
            }
            Ok(sink.flush().await?)
        };
        let receipts = hear_receipts(&mut stream, self.tasks.len() * reports as usize);
        tokio::try_join!(send, receipts).map(drop)
    }
}

async fn hear_receipts(
    socket: &mut (impl Stream<Item = Result<Message, Error>> + Unpin),
    count: usize,
) -> Result<()> {
    for _ in 0..count {
        let text = next_text(socket).await?;
        let heard = Heard::read(&text)?;
        ensure!(
            heard.r#type == "progressed",
            "a report got {}",
            heard.error_code.unwrap_or(heard.r#type)
        );
    }
    Ok(())
}

impl Follower {
    /// How long after it was due each report came.
    async fn time(mut self, schedule: Schedule, bar: ProgressBar) -> Result<Vec<Duration>> {
        let mut latencies = Vec::new();
        for seq in 1..=schedule.reports {
            self.next_report().await?;
            latencies.push(schedule.due(seq).elapsed());
            bar.inc(1);
        }
        Ok(latencies)
    }

    /// Fails unless reports come once each and in order.
    async fn next_report(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct Event {
            seq: u32,
        }

        loop {
            let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') else {
                self.unread.extend(self.events.chunk().await?.context("a stream has closed")?);
                continue;
            };
            let line = self.unread.drain(..=end);
            if let Some(json) = line.as_slice().strip_prefix(b"data:") {
                let Event { seq } =
                    serde_json::from_slice(json).context("a task has ended early")?;
                self.last_seq += 1;
                ensure!(seq == self.last_seq, "report {seq} came in place of {}", self.last_seq);
                return Ok(());
            }
        }
    }
}
