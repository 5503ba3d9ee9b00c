//! What a recipient reports while it works on a task, and what the task's followers see of that.

use std::{ops::RangeInclusive, time::Duration};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Nonce;

/// One report of a worker. Without `text`, `note` and `data` it only renews the lease.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ProgressReport {
    /// An ID that the worker makes up each time that it starts the handler.
    #[cfg_attr(feature = "utoipa", schema(min_length = 1, max_length = 128))]
    pub run: String,
    /// 1, 2, 3… within the run.
    #[cfg_attr(feature = "utoipa", schema(minimum = 1))]
    pub seq: u64,
    /// A piece of the answer, to append.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What the worker is doing now, for a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(max_length = 2000))]
    pub note: Option<String>,
    /// Any object.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(value_type = Option<Object>))]
    pub data: Option<Box<RawValue>>,
    /// For how many seconds nobody else gets the task: 60 unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(minimum = 5, maximum = 3600))]
    pub lease: Option<f64>,
}

impl ProgressReport {
    /// The most characters in a `run`.
    pub const MAX_RUN_CHARS: usize = 128;

    /// The most characters in a `note`.
    pub const MAX_NOTE_CHARS: usize = 2000;

    /// The seconds that a `lease` may have.
    pub const LEASE_SECONDS: RangeInclusive<f64> = 5.0..=3600.0;

    /// The lease of a report that names none.
    pub const DEFAULT_LEASE: Duration = Duration::from_secs(60);

    /// A report that says only "still working".
    pub fn new(run: impl Into<String>, seq: u64) -> Self {
        Self { run: run.into(), seq, text: None, note: None, data: None, lease: None }
    }

    /// Whether it has anything for followers to see.
    pub fn has_content(&self) -> bool {
        self.text.is_some() || self.note.is_some() || self.data.is_some()
    }

    /// The message that carries it over a socket.
    pub fn to_message(&self, nonce: &Nonce) -> String {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "progress")]
        struct Message<'a> {
            nonce: &'a Nonce,
            #[serde(flatten)]
            report: &'a ProgressReport,
        }

        serde_json::to_string(&Message { nonce, report: self }).expect("its keys are strings")
    }
}

/// The directory's word that a report is committed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ProgressReceipt {
    /// Names the task.
    #[cfg_attr(feature = "utoipa", schema(value_type = String))]
    pub nonce: Nonce,
    /// The report's `run`.
    pub run: String,
    /// The report's `seq`.
    pub seq: u64,
    /// The report has renewed the lease, but followers will see neither it nor the rest of its run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dropped: bool,
    /// The limit for which it was dropped, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
}

impl ProgressReceipt {
    /// The receipt for `report`, which was dropped if a `limit` is named.
    pub fn new(nonce: Nonce, report: &ProgressReport, limit: Option<String>) -> Self {
        Self { nonce, run: report.run.clone(), seq: report.seq, dropped: limit.is_some(), limit }
    }
}

/// A report as a follower sees it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ProgressEvent {
    /// When this differs from that of the event before, drop the text so far.
    pub run: String,
    /// Its place in the run. Reports without content leave gaps.
    pub seq: u64,
    /// A piece of the answer, to append.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What the worker is doing now, for a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Any object.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(value_type = Option<Object>))]
    pub data: Option<Box<RawValue>>,
    /// When the directory took it.
    pub at: DateTime<Utc>,
}

impl ProgressEvent {
    /// What followers see of a report that was taken at `at`.
    pub fn new(report: ProgressReport, at: DateTime<Utc>) -> Self {
        let ProgressReport { run, seq, text, note, data, .. } = report;
        Self { run, seq, text, note, data, at }
    }
}
