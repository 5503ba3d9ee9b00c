//! The reports that workers saw acknowledged, and the events that followers saw.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    time::Instant,
};

use parking_lot::Mutex;

use crate::support::Event;

/// A run, and a `seq` in it.
type ReportId = (String, u64);

#[derive(Default)]
pub struct Reports(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    /// By nonce.
    tasks: HashMap<String, Task>,
    clock_steps: Vec<Range<Instant>>,
    /// The figures that are counted as they happen.
    verdict: ReportsVerdict,
}

#[derive(Default)]
struct Task {
    /// Only those with text, and from before anyone set out to end the task.
    acknowledged: HashSet<ReportId>,
    followed: Vec<ReportId>,
    /// When its first result or its cancel was sent.
    ending_at: Option<Instant>,
    followed_until: Option<Instant>,
    cancel_acknowledged: bool,
    ended_as_canceled: bool,
}

#[derive(Debug, Default, Clone)]
pub struct ReportsVerdict {
    pub tasks_answered: usize,
    pub tasks_canceled: usize,
    pub runs_stopped_by_a_cancel: usize,
    pub tasks_taken_over: usize,
    pub reports_acknowledged: usize,
    pub reports_resent: usize,
    pub streams_resumed: usize,
    /// A task's reports go ten minutes after its end, which is at once by a clock that is an hour
    /// ahead. A follower that lags just then misses the last of them.
    pub reports_expired_by_a_stepped_clock: usize,
    /// Between directories, a cancel ends a task at once, also if reports are still on their way.
    pub reports_overtaken_by_a_cancel: usize,
    pub acknowledged_cancels_undone: usize,
    pub acknowledged_reports_lost: usize,
    pub reports_doubled: usize,
    pub reports_out_of_order_or_altered: usize,
}

/// What a worker writes in a report. Every fifth only renews the lease.
pub fn text_of(nonce: &str, run: &str, seq: u64) -> Option<String> {
    (!seq.is_multiple_of(5)).then(|| format!("{nonce} {run} {seq}"))
}

impl Reports {
    pub fn resending(&self) {
        self.0.lock().verdict.reports_resent += 1;
    }

    pub fn resuming(&self) {
        self.0.lock().verdict.streams_resumed += 1;
    }

    pub fn stopped_by_cancel(&self) {
        self.0.lock().verdict.runs_stopped_by_a_cancel += 1;
    }

    pub fn cancel_acknowledged(&self, nonce: &str) {
        self.0.lock().task(nonce).cancel_acknowledged = true;
    }

    pub fn clock_was_ahead(&self, span: Range<Instant>) {
        self.0.lock().clock_steps.push(span);
    }

    /// A report that races with the end of its task may commit after the follower has left.
    pub fn acknowledged(&self, nonce: &str, run: &str, seq: u64) {
        let mut seen = self.0.lock();
        let task = seen.task(nonce);
        if task.ending_at.is_none() && text_of(nonce, run, seq).is_some() {
            task.acknowledged.insert((run.to_owned(), seq));
        }
    }

    pub fn ending(&self, nonce: &str) {
        self.0.lock().task(nonce).ending_at.get_or_insert_with(Instant::now);
    }

    pub fn followed(&self, nonce: &str, event: &Event) {
        let Seen { tasks, verdict, .. } = &mut *self.0.lock();
        let task = tasks.entry(nonce.to_owned()).or_default();
        if event.name == "end" {
            task.followed_until = Some(Instant::now());
            verdict.tasks_answered += usize::from(event.data["success"] == true);
            task.ended_as_canceled = event.data["errorCode"] == "CANCELED";
            return;
        }
        let (run, seq) = (event.data["run"].as_str().unwrap(), event.data["seq"].as_u64().unwrap());
        let report = (run.to_owned(), seq);
        if task.followed.contains(&report) {
            verdict.reports_doubled += 1;
        } else if !task.is_next(nonce, &report)
            || event.data["text"].as_str() != text_of(nonce, run, seq).as_deref()
        {
            verdict.reports_out_of_order_or_altered += 1;
        }
        task.followed.push(report);
    }

    pub fn verdict(&self, across_directories: bool) -> ReportsVerdict {
        let seen = self.0.lock();
        let mut verdict = seen.verdict.clone();
        for task in seen.tasks.values() {
            let runs: HashSet<_> = task.followed.iter().map(|(run, _)| run).collect();
            verdict.tasks_taken_over += usize::from(runs.len() > 1);
            verdict.tasks_canceled += usize::from(task.ended_as_canceled);
            verdict.acknowledged_cancels_undone +=
                usize::from(task.cancel_acknowledged && !task.ended_as_canceled);
            verdict.reports_acknowledged += task.acknowledged.len();
            // A report that is missing from the middle also counts as one out of order.
            let missing = task.acknowledged.iter().filter(|it| !task.followed.contains(it)).count();
            if across_directories && task.ended_as_canceled {
                verdict.reports_overtaken_by_a_cancel += missing;
            } else if seen.clock_steps.iter().any(|step| task.was_ending_during(step)) {
                verdict.reports_expired_by_a_stepped_clock += missing;
            } else {
                verdict.acknowledged_reports_lost += missing;
            }
        }
        verdict
    }
}

impl Seen {
    fn task(&mut self, nonce: &str) -> &mut Task {
        self.tasks.entry(nonce.to_owned()).or_default()
    }
}

impl Task {
    /// It continues the latest run without a hole, or begins one that has not been seen.
    fn is_next(&self, nonce: &str, (run, seq): &ReportId) -> bool {
        match self.followed.last() {
            Some((latest, before)) if latest == run => {
                (before + 1..).find(|&next| text_of(nonce, run, next).is_some()) == Some(*seq)
            }
            _ => *seq == 1,
        }
    }

    fn was_ending_during(&self, span: &Range<Instant>) -> bool {
        self.ending_at.is_some_and(|from| from < span.end)
            && self.followed_until.is_some_and(|until| until > span.start)
    }
}
