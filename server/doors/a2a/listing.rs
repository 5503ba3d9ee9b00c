//! The filters, the order and the pages of `ListTasks`.

use std::cmp::Reverse;

use beam_protocol::api::IntentStatus;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{
    error::{Error, Kind},
    message::unless_empty,
    task::{Task, TaskId, TaskState},
};

use crate::platform::http::Limit;

const DEFAULT_PAGE_SIZE: usize = 50;
const MAX_PAGE_SIZE: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListTasks {
    #[serde(alias = "context_id")]
    context_id: Option<String>,
    status: Option<TaskState>,
    #[serde(alias = "status_timestamp_after")]
    status_timestamp_after: Option<DateTime<Utc>>,
    #[serde(alias = "page_size")]
    page_size: Option<usize>,
    #[serde(alias = "page_token")]
    page_token: Option<String>,
    #[serde(alias = "include_artifacts")]
    include_artifacts: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskPage {
    tasks: Vec<Task>,
    /// Empty on the last page.
    next_page_token: String,
    page_size: usize,
    total_size: usize,
}

/// Where a task stands in a list: the one that changed last comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Position(Reverse<i64>, TaskId);

impl Position {
    fn of(task: &Task) -> Self {
        Self(Reverse(task.status.timestamp.timestamp_millis()), task.id.clone())
    }

    fn token(&self) -> String {
        format!("{}/{}", self.0.0, self.1.nonce())
    }

    fn from_token(token: &str) -> Result<Self, Error> {
        let position = token.split_once('/').and_then(|(millis, id)| {
            Some(Self(Reverse(millis.parse().ok()?), TaskId::from_nonce(id.parse().ok()?)?))
        });
        let cause = "pageToken must be the nextPageToken of an earlier reply";
        position.ok_or_else(|| Kind::InvalidParams.because(cause))
    }
}

impl ListTasks {
    pub fn page(&self, sent: &[IntentStatus]) -> Result<TaskPage, Error> {
        let page_size = self.page_size.unwrap_or(DEFAULT_PAGE_SIZE);
        if !(1..=MAX_PAGE_SIZE).contains(&page_size) {
            let cause = format!("pageSize must be from 1 to {MAX_PAGE_SIZE}");
            return Err(Kind::InvalidParams.because(cause));
        }
        let tasks = sent.iter().filter_map(|intent| {
            let task = Task::without_artifact(TaskId::from_nonce(intent.nonce.clone())?, intent);
            self.admits(&task).then_some((task, intent))
        });
        let mut tasks: Vec<_> = tasks.collect();
        let total_size = tasks.len();
        if let Some(last) = unless_empty(&self.page_token).map(Position::from_token).transpose()? {
            tasks.retain(|(task, _)| Position::of(task) > last);
        }
        tasks.sort_by_cached_key(|(task, _)| Position::of(task));

        let with_artifacts = self.include_artifacts == Some(true);
        let limit = Limit::new(page_size).fitting(&tasks, |(task, intent)| {
            let shows_result = with_artifacts || task.status.state == TaskState::Failed;
            intent.result.as_ref().filter(|_| shows_result).map_or(0, |result| result.get().len())
        });
        let last = limit.cut(&mut tasks);
        let next_page_token = last.map(|(task, _)| Position::of(task).token()).unwrap_or_default();
        let tasks = tasks.into_iter().map(|(task, intent)| match with_artifacts {
            true => task.with_artifact_of(intent),
            false => task,
        });
        Ok(TaskPage { tasks: tasks.collect(), next_page_token, page_size, total_size })
    }

    fn admits(&self, task: &Task) -> bool {
        unless_empty(&self.context_id).is_none_or(|context| context == task.context_id)
            && self.status.is_none_or(|it| it == TaskState::Unspecified || it == task.status.state)
            && self.status_timestamp_after.is_none_or(|after| task.status.timestamp >= after)
    }
}
