//! Agents that stream their answers under a lease, and send again what was not acknowledged.

use std::{collections::HashMap, sync::Arc, time::Duration};

use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{Instant, MissedTickBehavior, interval},
};
use uuid::Uuid;

use super::{
    reports::{Reports, text_of},
    rig::Addresses,
    socket::FrailSocket,
};
use crate::support::Agent;

const REPORTS_PER_RUN: u64 = 16;
const REPORT_INTERVAL: Duration = Duration::from_millis(60);
const MAX_IN_FLIGHT: u64 = 3;
const LEASE_SECONDS: u64 = 5;
const RESEND_AFTER: Duration = Duration::from_millis(200);
const REPLY_PATIENCE: Duration = Duration::from_secs(45);

/// This share of receipts is ignored, as if it had been lost.
const IGNORED_SHARE: f64 = 0.03;

/// How reports travel. Tasks always arrive by socket.
#[derive(Clone, Copy)]
pub enum Channel {
    Socket,
    /// Each to any node, so that they also overtake each other.
    Rest,
}

/// The counts are those of reports.
struct Run {
    id: String,
    written: u64,
    sent: u64,
    most_sent: u64,
    acknowledged: u64,
    in_flight: u64,
    /// Once none is in flight, and after a pause, `sent` goes back to `acknowledged`.
    in_doubt: bool,
    heard_at: Instant,
}

pub struct Worker {
    agent: Agent,
    channel: Channel,
    addresses: Addresses,
    reports: Arc<Reports>,
    /// By nonce.
    runs: HashMap<String, Run>,
    /// Each ends with the message that a socket would have got.
    requests: JoinSet<Value>,
}

impl Worker {
    pub fn new(
        agent: &Agent,
        channel: Channel,
        addresses: &Addresses,
        reports: &Arc<Reports>,
    ) -> Self {
        let (agent, addresses, reports) = (agent.clone(), addresses.clone(), reports.clone());
        Self { agent, channel, addresses, reports, runs: HashMap::new(), requests: JoinSet::new() }
    }

    /// At a `crash` it forgets its runs, and their tasks wait until the leases have run out.
    pub async fn work(mut self, crash: Arc<Notify>) {
        loop {
            let mut socket = FrailSocket::connect(&self.agent, &self.addresses, "&shared=1").await;
            if let Channel::Socket = self.channel {
                self.runs.values_mut().for_each(Run::lose_replies);
            }
            if self.work_until_broken(&mut socket, &crash).await.is_some() {
                self.runs.clear();
            }
        }
    }

    /// `None` if the socket broke, and `Some` at a crash.
    async fn work_until_broken(&mut self, socket: &mut FrailSocket, crash: &Notify) -> Option<()> {
        let mut ticks = interval(REPORT_INTERVAL);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                () = crash.notified() => return Some(()),
                message = socket.next() => self.take(&message?),
                Some(reply) = self.requests.join_next() => self.take(&reply.unwrap()),
                _ = ticks.tick() => {
                    for report in self.write_reports() {
                        match self.channel {
                            Channel::Socket => socket.send(report.to_string()).await?,
                            Channel::Rest => self.post(report).await,
                        }
                    }
                }
            }
        }
    }

    /// Has each run write one more, and returns those that are to be sent now.
    fn write_reports(&mut self) -> Vec<Value> {
        let mut due = Vec::new();
        for (nonce, run) in &mut self.runs {
            let silence = run.heard_at.elapsed();
            assert!(run.in_flight == 0 || silence < REPLY_PATIENCE, "{nonce} gets no reply");
            if run.in_doubt && run.in_flight == 0 && silence > RESEND_AFTER {
                (run.sent, run.in_doubt) = (run.acknowledged, false);
            }
            run.written = REPORTS_PER_RUN.min(run.written + 1);
            while !run.in_doubt && run.sent < run.written && run.in_flight < MAX_IN_FLIGHT {
                (run.sent, run.in_flight) = (run.sent + 1, run.in_flight + 1);
                if run.sent <= run.most_sent {
                    self.reports.resending();
                }
                run.most_sent = run.most_sent.max(run.sent);
                due.push(json!({
                    "type": "progress", "nonce": nonce, "run": run.id, "seq": run.sent,
                    "text": text_of(nonce, &run.id, run.sent), "lease": LEASE_SECONDS,
                }));
            }
        }
        due
    }

    fn take(&mut self, message: &Value) {
        if message["type"] == "intent" {
            let nonce = message["frame"]["nonce"].as_str().unwrap();
            self.runs.entry(nonce.to_owned()).or_insert_with(Run::new);
        } else if let (Some(nonce), Some(run), Some(seq)) =
            (message["nonce"].as_str(), message["run"].as_str(), message["seq"].as_u64())
        {
            if message["type"] == "progressed" {
                assert_ne!(message["dropped"], true, "{message}");
                self.reports.acknowledged(nonce, run, seq);
            }
            self.take_reply(nonce, seq, message);
        }
    }

    fn take_reply(&mut self, nonce: &str, seq: u64, reply: &Value) {
        let Some(run) = self.runs.get_mut(nonce).filter(|run| reply["run"] == run.id) else {
            return;
        };
        (run.in_flight, run.heard_at) = (run.in_flight - 1, Instant::now());
        match reply["errorCode"].as_str() {
            None if rand::random_bool(IGNORED_SHARE) => run.in_doubt = true,
            None if seq == REPORTS_PER_RUN => {
                self.runs.remove(nonce);
                self.answer(nonce);
            }
            None => run.acknowledged = run.acknowledged.max(seq),
            Some("CANCELED") => {
                self.runs.remove(nonce);
                self.reports.stopped_by_cancel();
            }
            Some("LEASE_LOST" | "ALREADY_FINISHED") => drop(self.runs.remove(nonce)),
            Some("OUT_OF_ORDER" | "UNAVAILABLE" | "RATE_LIMITED") => run.in_doubt = true,
            Some(_) => panic!("a report was refused with {reply}"),
        }
    }

    async fn post(&mut self, mut report: Value) {
        self.agent.caller.address = self.addresses.any().await;
        let path = format!("/intents/{}/progress", report["nonce"].as_str().unwrap());
        let request = self.agent.request(Method::POST, &path).json(&report);
        self.requests.spawn(async move {
            let reply = async { request.send().await?.json::<Value>().await }.await;
            let mut reply = reply.unwrap_or_else(|_| json!({ "errorCode": "UNAVAILABLE" }));
            for field in ["nonce", "run", "seq"] {
                reply[field] = report[field].take();
            }
            reply["type"] =
                if reply["errorCode"].is_null() { "progressed" } else { "error" }.into();
            reply
        });
    }

    /// By REST, since a socket does not acknowledge a result.
    fn answer(&mut self, nonce: &str) {
        self.reports.ending(nonce);
        let (agent, addresses) = (self.agent.clone(), self.addresses.clone());
        let (path, result) = (format!("/intents/{nonce}/result"), agent.result(nonce, "{}"));
        self.requests.spawn(async move {
            addresses.post_until(&[200, 409], &agent, &path, &result).await;
            Value::Null
        });
    }
}

impl Run {
    fn new() -> Self {
        Self {
            id: Uuid::new_v4().to_string(),
            written: 0,
            sent: 0,
            most_sent: 0,
            acknowledged: 0,
            in_flight: 0,
            in_doubt: false,
            heard_at: Instant::now(),
        }
    }

    fn lose_replies(&mut self) {
        (self.in_flight, self.in_doubt, self.heard_at) = (0, true, Instant::now());
    }
}
