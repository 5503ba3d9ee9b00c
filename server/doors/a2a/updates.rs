//! A task's progress and its end, as the events of a stream.

use beam_protocol::api::{IntentStatus, ProgressEvent};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    part::Part,
    task::{Artifact, Task, TaskId, TaskState, TaskStatus},
};
use crate::delivery::value_or_text;

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum StreamEvent {
    Task(Task),
    StatusUpdate {
        task_id: TaskId,
        context_id: String,
        status: TaskStatus,
    },
    ArtifactUpdate {
        task_id: TaskId,
        context_id: String,
        artifact: Artifact,
        /// Otherwise it replaces the artifact.
        append: bool,
        last_chunk: bool,
    },
}

/// What one stream has been told so far.
pub struct Updates {
    task: TaskId,
    run: Option<String>,
    text: SentText,
}

/// Enough to recognise the text of the present run, which may be megabytes long.
#[derive(Default)]
struct SentText {
    bytes: usize,
    hash: Sha256,
}

impl SentText {
    /// Whether the result lists a file with just this text, as it does for one too long for a frame.
    fn is_file_in(&self, end: &IntentStatus) -> bool {
        let hash = hex::encode(self.hash.clone().finalize());
        self.bytes > 0 && end.result.as_ref().is_some_and(|frame| frame.get().contains(&hash))
    }

    /// What `whole` has after this text, if it starts with it.
    fn rest_of(self, whole: &str) -> Option<String> {
        let (start, rest) = whole.split_at_checked(self.bytes).filter(|_| self.bytes > 0)?;
        (Sha256::digest(start) == self.hash.finalize()).then(|| rest.to_owned())
    }
}

impl Updates {
    pub fn new(task: TaskId) -> Self {
        Self { task, run: None, text: SentText::default() }
    }

    pub fn for_progress(&mut self, event_id: i64, event: ProgressEvent) -> Vec<StreamEvent> {
        let mut events = Vec::new();
        let is_new_run = self.run.as_ref() != Some(&event.run);
        self.run = Some(event.run);

        let data = event.data.map(|data| Part::Data(value_or_text(data.get())));
        let news: Vec<_> = event.note.map(Part::Text).into_iter().chain(data).collect();
        if is_new_run || !news.is_empty() {
            let message = (!news.is_empty()).then(|| self.task.status_message(event_id, news));
            events.push(self.status(TaskStatus::new(TaskState::Working, event.at, message)));
        }

        // An earlier run's text is taken back even if this report has none to put in its place.
        let takes_back = is_new_run && std::mem::take(&mut self.text).bytes > 0;
        let text = event.text.unwrap_or_default();
        if takes_back || !text.is_empty() {
            let append = self.text.bytes > 0;
            self.text.bytes += text.len();
            self.text.hash.update(&text);
            events.push(self.chunk(vec![Part::Text(text)], append, false));
        }
        events
    }

    /// Leaves the caller with the artifact that `GetTask` gives. Text that it has is not repeated,
    /// nor taken back in favour of a file that holds the same.
    pub fn for_end(&mut self, end: &IntentStatus) -> Vec<StreamEvent> {
        let Task { status, mut artifacts, .. } = Task::new(self.task.clone(), end);
        let last_chunk = artifacts.pop().map(|Artifact { mut parts, .. }| {
            let rest = match parts.first() {
                Some(Part::Text(whole)) => std::mem::take(&mut self.text).rest_of(whole),
                _ => None,
            };
            let append = rest.is_some() || self.text.is_file_in(end);
            match rest {
                // A chunk must have a part.
                Some(rest) if rest.is_empty() && parts.len() > 1 => drop(parts.remove(0)),
                Some(rest) => parts[0] = Part::Text(rest),
                None => {}
            }
            self.chunk(parts, append, true)
        });
        last_chunk.into_iter().chain([self.status(status)]).collect()
    }

    fn status(&self, status: TaskStatus) -> StreamEvent {
        let (task_id, context_id) = (self.task.clone(), self.task.context().to_owned());
        StreamEvent::StatusUpdate { task_id, context_id, status }
    }

    fn chunk(&self, parts: Vec<Part>, append: bool, last_chunk: bool) -> StreamEvent {
        let (task_id, context_id) = (self.task.clone(), self.task.context().to_owned());
        let artifact = Artifact::reply(parts);
        StreamEvent::ArtifactUpdate { task_id, context_id, artifact, append, last_chunk }
    }
}
