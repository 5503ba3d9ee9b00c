//! The reports of a sealed call, which a directory can neither make up nor reorder.

use std::collections::HashSet;

use beam_protocol::api::ProgressEvent;

use super::{ReplyOpener, message::ReportContent};

/// Later runs of one task are not shown. Its result still is.
const MAX_RUNS: usize = 1024;

#[derive(Debug)]
pub(crate) struct SealedReports {
    opener: ReplyOpener,
    /// The present run, and the index of its latest report.
    shown: Option<(String, u64)>,
    begun: HashSet<String>,
}

impl SealedReports {
    pub fn new(opener: ReplyOpener) -> Self {
        Self { opener, shown: None, begun: HashSet::new() }
    }

    /// `event` with its content opened, if it is the next of the present run or begins a new one.
    pub fn open(&mut self, mut event: ProgressEvent) -> Option<ProgressEvent> {
        let ReportContent { index, text, note, data } = self.opener.open_report(&event)?;
        let is_next = match &self.shown {
            Some((run, latest)) if *run == event.run => index == latest + 1,
            _ => index == 1 && self.begun.len() < MAX_RUNS && self.begun.insert(event.run.clone()),
        };
        if !is_next {
            return None;
        }
        self.shown = Some((event.run.clone(), index));
        (event.text, event.note, event.data) = (text, note, data);
        Some(event)
    }
}
