//! What other processes spend, read from Linux's `/proc`.

use std::{
    collections::HashMap,
    fs,
    iter::{successors, zip},
    pin::pin,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use tokio::time::timeout;

/// Linux reports CPU time in these on every architecture.
const TICK: Duration = Duration::from_millis(10);

const SAMPLE_INTERVAL: Duration = Duration::from_millis(25);

pub struct Watch(Vec<u32>);

pub struct Stopwatch<'a> {
    watch: &'a Watch,
    started: Instant,
    before: Vec<Reading>,
}

pub struct Spent {
    pub time: Duration,
    pub processes: Vec<ProcessSpent>,
}

/// For one watched process together with its descendants.
pub struct ProcessSpent {
    pub cpu: Duration,
    pub memory_before: u64,
    pub memory_after: u64,
}

#[derive(Default, Clone, Copy)]
struct Reading {
    ticks: u32,
    /// Proportional: memory that Postgres's processes share counts once.
    bytes: u64,
}

impl Watch {
    pub fn new(processes: Vec<u32>) -> Result<Self> {
        for &process in &processes {
            memory(process).with_context(|| {
                format!("cannot watch process {process}: /proc/{process} is not readable")
            })?;
        }
        Ok(Self(processes))
    }

    pub fn start(&self) -> Stopwatch<'_> {
        Stopwatch { watch: self, before: self.read(), started: Instant::now() }
    }

    /// A descendant that is watched by itself, such as a private Postgres, is not counted twice.
    fn read(&self) -> Vec<Reading> {
        let mut readings = vec![Reading::default(); self.0.len()];
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let all: HashMap<u32, Stat> = ids.filter_map(|id| Some((id, stat(id)?))).collect();
        for (&id, stat) in &all {
            let mut lineage =
                successors(Some(id), |id| all.get(id).map(|stat| stat.parent)).take(all.len());
            if let Some(index) =
                lineage.find_map(|id| self.0.iter().position(|&watched| watched == id))
            {
                readings[index].ticks += stat.ticks;
                readings[index].bytes += memory(id).unwrap_or_default();
            }
        }
        readings
    }
}

impl Stopwatch<'_> {
    /// Does `work`, and returns the most memory that each process was seen to have meanwhile.
    pub async fn peak_memory<T>(&self, work: impl Future<Output = T>) -> (T, Vec<u64>) {
        let (mut work, mut peaks) = (pin!(work), vec![0; self.before.len()]);
        loop {
            let done = timeout(SAMPLE_INTERVAL, &mut work).await;
            zip(&mut peaks, self.watch.read()).for_each(|(peak, now)| *peak = now.bytes.max(*peak));
            if let Ok(done) = done {
                return (done, peaks);
            }
        }
    }

    pub fn stop(self) -> Spent {
        let time = self.started.elapsed();
        let spent = |(before, after): (Reading, Reading)| ProcessSpent {
            cpu: TICK * after.ticks.saturating_sub(before.ticks),
            memory_before: before.bytes,
            memory_after: after.bytes,
        };
        Spent {
            time,
            processes: self.before.into_iter().zip(self.watch.read()).map(spent).collect(),
        }
    }
}

impl Spent {
    pub fn cpu(&self) -> Duration {
        self.processes.iter().map(|process| process.cpu).sum()
    }
}

struct Stat {
    parent: u32,
    /// User and system time: its own, and that of the children it has waited for.
    ticks: u32,
}

fn stat(process: u32) -> Option<Stat> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let after_name: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let ticks = after_name.get(11..15)?.iter().map(|ticks| ticks.parse::<u32>().ok());
    Some(Stat { parent: after_name[1].parse().ok()?, ticks: ticks.sum::<Option<_>>()? })
}

fn memory(process: u32) -> Option<u64> {
    let summary = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).ok()?;
    let kibibytes: u64 = summary.split_once("Pss:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}
