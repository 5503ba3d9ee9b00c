//! The filters, the order and the pages of `ListTasks`.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{
    error::{Error, Kind},
    message::unless_empty,
    task::{Task, TaskId, TaskState},
};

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
    pub fn page(&self, mut tasks: Vec<Task>) -> Result<TaskPage, Error> {
        let page_size = self.page_size.unwrap_or(DEFAULT_PAGE_SIZE);
        if !(1..=MAX_PAGE_SIZE).contains(&page_size) {
            let cause = format!("pageSize must be from 1 to {MAX_PAGE_SIZE}");
            return Err(Kind::InvalidParams.because(cause));
        }
        tasks.retain(|task| self.admits(task));
        let total_size = tasks.len();
        if let Some(last) = unless_empty(&self.page_token).map(Position::from_token).transpose()? {
            tasks.retain(|task| Position::of(task) > last);
        }
        tasks.sort_by_cached_key(Position::of);
        let more = tasks.len() > page_size;
        tasks.truncate(page_size);
        if self.include_artifacts != Some(true) {
            tasks.iter_mut().for_each(|task| task.artifacts.clear());
        }
        let last = tasks.last().filter(|_| more);
        let next_page_token = last.map(|task| Position::of(task).token()).unwrap_or_default();
        Ok(TaskPage { tasks, next_page_token, page_size, total_size })
    }

    fn admits(&self, task: &Task) -> bool {
        unless_empty(&self.context_id).is_none_or(|context| context == task.context_id)
            && self.status.is_none_or(|it| it == TaskState::Unspecified || it == task.status.state)
            && self.status_timestamp_after.is_none_or(|after| task.status.timestamp >= after)
    }
}
