//! Many proven sockets: what they cost while idle, and how fast they all come back.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use futures_util::StreamExt;
use tokio::{task::JoinSet, time::sleep};

use super::{
    figures::{Figures, progress},
    target::{Agent, Target},
    usage::Watch,
};

const IDLE_READ_BUFFER: usize = 512;

/// For the directory to finish with what has just happened.
const SETTLING_TIME: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Sockets {
    /// Agents, with one socket each
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    count: u32,
    /// Seconds to hold them; a multiple of the ping interval gives the fairest figure
    #[arg(long, default_value_t = 50, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
}

impl Sockets {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Vec<Figures>> {
        let agents: Vec<_> =
            target.new_agents(self.count as usize).await?.into_iter().map(Arc::new).collect();
        let growth = watch.start();
        let mut held = JoinSet::new();
        // In waves, so that memory shows what the sockets keep and not the peak of their handshakes.
        for wave in agents.chunks(100) {
            ensure!(
                connect_all(target, wave, &mut held).await == 0,
                "not every socket could be opened: check the limits on open files"
            );
        }
        sleep(SETTLING_TIME).await;

        let (bar, stopwatch) = (progress("idling", self.seconds as usize), watch.start());
        for _ in 0..self.seconds {
            sleep(Duration::from_secs(1)).await;
            bar.inc(1);
        }
        drop(bar);
        let (idle, growth) = (stopwatch.stop(), growth.stop());
        ensure!(held.try_join_next().is_none(), "the directory closed an idle socket");
        let mut idling = Figures::new("idle sockets").with("count", self.count.into());
        for (number, (process, grown)) in (1..).zip(idle.processes.iter().zip(&growth.processes)) {
            let each =
                (grown.memory_after as f64 - grown.memory_before as f64) / f64::from(self.count);
            idling = idling
                .with(format!("kbEach{number}"), each / 1e3)
                .with(format!("memoryMb{number}"), process.memory_after as f64 / 1e6)
                .with(
                    format!("percentOfCore{number}"),
                    process.cpu.div_duration_f64(idle.time) * 100.0,
                );
        }

        held.shutdown().await;
        sleep(SETTLING_TIME).await;
        let stopwatch = watch.start();
        let refused = connect_all(target, &agents, &mut held).await;
        let storm =
            Figures::new("reconnecting at once").done(agents.len() - refused, &stopwatch.stop());
        Ok(vec![idling, storm.with("refused", refused as f64)])
    }
}

/// Returns how many failed. The others go on answering pings in `held`.
async fn connect_all(target: &Target, agents: &[Arc<Agent>], held: &mut JoinSet<()>) -> usize {
    let mut connecting = JoinSet::new();
    for agent in agents {
        let (target, agent) = (target.clone(), agent.clone());
        connecting.spawn(async move { target.connect(&agent, IDLE_READ_BUFFER).await });
    }
    let mut failed = 0;
    while let Some(connected) = connecting.join_next().await {
        match connected {
            Ok(Ok(mut socket)) => {
                drop(held.spawn(async move { while let Some(Ok(_)) = socket.next().await {} }))
            }
            _ => failed += 1,
        }
    }
    failed
}
