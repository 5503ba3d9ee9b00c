//! What a run has measured, and how it is shown.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::usage::Spent;
use crate::support::output::{Output, Text};

pub struct Figures {
    work: String,
    values: Vec<(String, f64)>,
}

impl Figures {
    pub fn new(work: impl Into<String>) -> Self {
        Self { work: work.into(), values: Vec::new() }
    }

    pub fn with(mut self, name: impl Into<String>, value: f64) -> Self {
        self.values.push((name.into(), (value * 1000.0).round() / 1000.0));
        self
    }

    pub fn renamed(self, work: impl Into<String>) -> Self {
        Self { work: work.into(), ..self }
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.values.iter().find_map(|(known, value)| (known == name).then_some(*value))
    }

    /// How many were done, how fast, and what each cost the watched processes.
    pub fn done(self, count: usize, spent: &Spent) -> Self {
        let count = count as f64;
        let mut figures =
            self.with("count", count).with("perSecond", count / spent.time.as_secs_f64());
        if !spent.processes.is_empty() {
            figures = figures.with("cpuMicrosEach", spent.cpu().as_secs_f64() * 1e6 / count);
        }
        for (number, process) in (1..).zip(&spent.processes) {
            figures = figures
                .with(format!("cpuMicrosEach{number}"), process.cpu.as_secs_f64() * 1e6 / count);
            figures = figures.with(format!("memoryMb{number}"), process.memory_after as f64 / 1e6);
        }
        figures
    }

    pub fn latencies(self, name: &str, mut latencies: Vec<Duration>) -> Self {
        latencies.sort_unstable();
        let Some(last) = latencies.len().checked_sub(1) else { return self };
        let millis = |percent: usize| latencies[(last * percent).div_ceil(100)].as_secs_f64() * 1e3;
        self.with(format!("{name}MedianMs"), millis(50)).with(format!("{name}P99Ms"), millis(99))
    }

    pub fn print(&self, output: &Output) -> Result<()> {
        let (mut object, mut text) = (json!({ "work": self.work }), Text::new().line(&self.work));
        for (name, value) in &self.values {
            object[name] = json!(value);
            text = text.row(&[&"", name, value]);
        }
        output.show(&object, text)
    }
}

/// On stderr, and only if that is a terminal.
pub fn progress(what: &str, count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:18} {wide_bar} {pos}/{len}");
    let bar = ProgressBar::new(count as u64).with_message(what.to_owned());
    bar.with_style(style.expect("the template is well-formed"))
        .with_finish(ProgressFinish::AndClear)
}
