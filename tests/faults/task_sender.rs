//! An agent that sends tasks as mail at a steady pace, and follows each to its end at any node.

use std::{future::pending, sync::Arc, time::Duration};

use beam_protocol::AgentName;
use reqwest::Method;
use tokio::{task::JoinSet, time::sleep};
use tokio_util::sync::CancellationToken;

use super::{reports::Reports, rig::Addresses};
use crate::support::{Agent, Follower};

const TASK_INTERVAL: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_millis(200);

/// After this share of events it hangs up, and goes on at any node.
const HANG_UP_SHARE: f64 = 0.05;

/// About as long as a task takes, so that a cancel meets its mail, its reports or its result.
const LATEST_CANCEL: Duration = Duration::from_millis(1500);

#[derive(Clone)]
pub struct TaskSender {
    pub agent: Agent,
    pub addresses: Addresses,
    pub reports: Arc<Reports>,
    /// The share of tasks that it cancels soon after sending them.
    pub cancel_share: f64,
    /// Has it cancel the tasks that have not ended.
    pub give_up: CancellationToken,
}

impl TaskSender {
    /// Sends to each of `workers` in turn until `stop`. Returns the followers that are still at it.
    pub async fn run(self, workers: Vec<AgentName>, stop: CancellationToken) -> JoinSet<()> {
        let mut followers = JoinSet::new();
        for worker in workers.iter().cycle().take_while(|_| !stop.is_cancelled()) {
            let task = self.agent.intent_to(worker, "{}");
            self.addresses.post_until(&[200, 202], &self.agent, "/intents", &task.text).await;
            followers.spawn(self.clone().see_through(task.nonce));
            sleep(TASK_INTERVAL).await;
        }
        followers
    }

    async fn see_through(self, nonce: String) {
        let mut last_event = None;
        tokio::select! {
            () = self.follow(&nonce, &mut last_event) => return,
            _ = self.give_up.run_until_cancelled(self.change_of_mind()) => {}
        }
        self.reports.ending(&nonce);
        let path = format!("/intents/{nonce}/cancel");
        if self.addresses.post_until(&[200, 409], &self.agent, &path, "").await == 200 {
            self.reports.cancel_acknowledged(&nonce);
        }
        self.follow(&nonce, &mut last_event).await;
    }

    async fn change_of_mind(&self) {
        if rand::random_bool(self.cancel_share) {
            sleep(LATEST_CANCEL.mul_f64(rand::random())).await;
        } else {
            pending().await
        }
    }

    async fn follow(&self, nonce: &str, last_event: &mut Option<u64>) {
        loop {
            let Some(mut stream) = self.open(nonce, *last_event).await else {
                sleep(RETRY_AFTER).await;
                continue;
            };
            while let Some(event) = stream.next().await {
                self.reports.followed(nonce, &event);
                *last_event = Some(event.id);
                if event.name == "end" {
                    return;
                } else if rand::random_bool(HANG_UP_SHARE) {
                    break;
                }
            }
        }
    }

    async fn open(&self, nonce: &str, last_event: Option<u64>) -> Option<Follower> {
        let mut caller = self.agent.caller.clone();
        caller.address = self.addresses.any().await;
        let mut request = caller.request(Method::GET, &format!("/intents/{nonce}/events"));
        if let Some(id) = last_event {
            request = request.header("last-event-id", id);
        }
        let response = request.send().await.ok()?;
        match response.status().as_u16() {
            200 => {
                if last_event.is_some() {
                    self.reports.resuming();
                }
                Some(response.into())
            }
            429 | 503 => None,
            _ => panic!("a follower was refused with {:?}", response.text().await),
        }
    }
}
