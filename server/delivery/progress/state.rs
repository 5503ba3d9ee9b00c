//! The rules of runs, sequence numbers and limits, apart from any storage.

use beam_protocol::api::ProgressReport;
use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use crate::platform::error::{Because, ErrorCode, Result};

const MAX_EVENTS: i64 = 100_000;
const MAX_BYTES: i64 = 16 << 20;

/// Only an agent's own runs could collide, so a short hash tells them apart.
const RUN_BYTES: usize = 8;
/// A run from before these is still refused, unless it starts again at 1 with no lease in force.
const REMEMBERED_RUNS: usize = 128;

/// Where the reports on one task stand.
#[derive(Debug, Default, sqlx::FromRow)]
pub struct ProgressState {
    pub runs: Vec<u8>,
    pub seq: i64,
    pub lease_until: DateTime<Utc>,
    pub dropped_from: Option<i64>,
    pub dropped_for: Option<String>,
    pub events: i64,
    pub bytes: i64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Place {
    Next,
    Repeat,
}

impl ProgressState {
    pub fn is_another_run(&self, report: &ProgressReport) -> bool {
        !self.runs.is_empty() && !self.runs.ends_with(&hash(&report.run))
    }

    /// Gives the report its `seq`, unless it is a repeat or is refused.
    pub fn place(&mut self, report: &ProgressReport, lease_in_force: bool) -> Result<Place> {
        let run = hash(&report.run);
        let is_present = self.runs.ends_with(&run);
        if !is_present && self.runs.as_chunks().0.contains(&run) {
            return Err(ErrorCode::LeaseLost
                .because("another run has taken this task over: stop, and send no result"));
        }
        if !is_present && lease_in_force {
            return Err(ErrorCode::LeaseLost
                .because("another run holds the lease on this task: stop, and send no result"));
        }
        let next = if is_present { self.seq + 1 } else { 1 };
        if report.seq < next.unsigned_abs() {
            return Ok(Place::Repeat);
        }
        if report.seq > next.unsigned_abs() {
            let message = format!("the next `seq` of this run is {next}: send again from there");
            return Err(ErrorCode::OutOfOrder.because(message));
        }
        if !is_present {
            self.runs.extend(run);
            self.runs.drain(..self.runs.len().saturating_sub(REMEMBERED_RUNS * RUN_BYTES));
            (self.dropped_from, self.dropped_for) = (None, None);
        }
        self.seq = next;
        Ok(Place::Next)
    }

    /// Goes on with the present run if the directory named it for this `worker`, and otherwise starts
    /// another. Only hashes of names are kept, so it names each of its runs after the run before.
    pub fn next_report(&self, worker: &str, starts_over: bool) -> ProgressReport {
        let name = |back| {
            let before = self.runs.rchunks(RUN_BYTES).nth(back).unwrap_or_default();
            format!("directory:{}", hex::encode(hash(&[worker, &hex::encode(before)].concat())))
        };
        match !starts_over && self.runs.ends_with(&hash(&name(1))) {
            true => ProgressReport::new(name(1), self.seq.unsigned_abs() + 1),
            false => ProgressReport::new(name(0), 1),
        }
    }

    /// Refuses an event of this size if the task has no room for it.
    pub fn check_room(&self, bytes: usize) -> Result<(), String> {
        if self.events >= MAX_EVENTS {
            return Err(format!(
                "a task may have {MAX_EVENTS} reports: gather small pieces into one"
            ));
        }
        if self.bytes + bytes as i64 > MAX_BYTES {
            return Err(format!("a task may have {} MiB of reports: send a file", MAX_BYTES >> 20));
        }
        Ok(())
    }

    /// Returns the new event's ID.
    pub fn add_event(&mut self, bytes: usize) -> i64 {
        self.bytes += bytes as i64;
        self.events += 1;
        self.events
    }

    /// Drops the latest report and the rest of its run, so that followers see no text with a hole.
    pub fn drop_rest_of_run(&mut self, limit: String) {
        (self.dropped_from, self.dropped_for) = (Some(self.seq), Some(limit));
    }

    /// The limit for which this report of the present run was dropped, if it was.
    pub fn limit_on(&self, report: &ProgressReport) -> Option<&String> {
        let is_dropped = self.dropped_from.is_some_and(|from| report.seq >= from.unsigned_abs());
        self.dropped_for.as_ref().filter(|_| is_dropped)
    }
}

fn hash(run: &str) -> [u8; RUN_BYTES] {
    let digest = Sha256::digest(run);
    std::array::from_fn(|at| digest[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(
        state: &mut ProgressState,
        run: &str,
        seq: u64,
        leased: bool,
    ) -> Result<Place, ErrorCode> {
        state.place(&ProgressReport::new(run, seq), leased).map_err(|why| why.code)
    }

    #[test]
    fn a_refused_run_replaces_nobody_and_a_replaced_one_never_returns() {
        let state = &mut ProgressState::default();
        assert_eq!(place(state, "a", 1, false), Ok(Place::Next));
        assert_eq!(place(state, "b", 1, true), Err(ErrorCode::LeaseLost));
        assert_eq!(place(state, "b", 2, false), Err(ErrorCode::OutOfOrder));
        assert_eq!(place(state, "a", u64::MAX, false), Err(ErrorCode::OutOfOrder));
        assert_eq!(place(state, "a", 2, false), Ok(Place::Next));
        assert_eq!(place(state, "a", 1, true), Ok(Place::Repeat));
        assert_eq!(place(state, "b", 1, false), Ok(Place::Next));
        assert_eq!(place(state, "a", 1, false), Err(ErrorCode::LeaseLost));
    }

    #[test]
    fn the_memory_of_runs_is_bounded() {
        let state = &mut ProgressState::default();
        for run in 0..1000 {
            assert_eq!(place(state, &run.to_string(), 1, false), Ok(Place::Next));
        }
        assert_eq!(state.runs.len(), REMEMBERED_RUNS * RUN_BYTES);
        assert_eq!(place(state, "900", 1, false), Err(ErrorCode::LeaseLost));
    }

    #[test]
    fn a_task_has_room_for_exactly_its_limits() {
        let nearly_full = |events, bytes| ProgressState { events, bytes, ..Default::default() };
        assert!(nearly_full(MAX_EVENTS - 1, MAX_BYTES - 10).check_room(10).is_ok());
        assert!(nearly_full(0, MAX_BYTES - 10).check_room(11).unwrap_err().contains("16 MiB"));
        assert!(nearly_full(MAX_EVENTS, 0).check_room(1).unwrap_err().contains("100000"));
    }
}
