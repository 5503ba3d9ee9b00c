//! Receiving without a socket, and following what became of an intent.

use std::time::Duration;

use beam_protocol::{Address, BeamId, Json, Nonce, api};
use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};

use super::Account;
use crate::{
    Error, Intent, IntentState, Page, ProgressReceipt, ProgressReport, Reply, Result, SignedResult,
    TimelineEntry, Webhook,
};

impl Account {
    /// Up to `limit` intents, oldest first, waiting up to `wait` for the first. Each is hidden for
    /// a minute, and then comes again unless it was answered or discarded. One that does not
    /// verify is logged and left out. So is one that sealing refuses, which is answered with that.
    pub async fn inbox(&self, wait: Duration, limit: u32) -> Result<Vec<Intent>> {
        let request = self.request(Method::GET, &[&"agents", self.id(), &"inbox"]);
        let deliveries: Vec<Box<RawValue>> =
            request.query(&[("limit", limit)]).long_poll(wait).list().await?;
        let mut intents = Vec::with_capacity(deliveries.len());
        for delivery in deliveries {
            let delivery = Json::parse_envelope(delivery.get()).map_err(Error::unexpected)?;
            match Intent::verify(&delivery, self.id(), &self.directory).await {
                Ok(intent) => intents.extend(self.admit(intent).await?),
                Err(error @ Error::Unverified(_)) => tracing::warn!("in the inbox: {error}"),
                Err(error) => return Err(error),
            }
        }
        Ok(intents)
    }

    /// The mail that waits for an answer, newest first, with what [`inbox`](Self::inbox) is
    /// hiding. Looking hides nothing.
    pub async fn waiting_mail(&self, cursor: Option<&str>) -> Result<Page<WaitingMail>> {
        let request = self.request(Method::GET, &[&"agents", self.id(), &"mail"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// Answers an intent with what [`Client::sign_result`](crate::Client::sign_result) made.
    pub async fn answer(&self, result: &SignedResult) -> Result<()> {
        let request = self.request(Method::POST, &[&"intents", result.nonce(), &"result"]);
        request.signed(result.as_json().to_owned()).done().await
    }

    /// Tells a task's followers how the work goes, and holds the task for the report's lease. A
    /// handler's [`Task`](crate::Task) does this by itself, and only that can seal a report.
    pub async fn report_progress(
        &self,
        nonce: &Nonce,
        report: &ProgressReport,
    ) -> Result<ProgressReceipt> {
        if report.has_content() && self.sealing.keyring.reply_seal(nonce)?.is_some() {
            let why = format!("the task {nonce} is sealed: report on it through `Client::work_on`");
            return Err(Error::Invalid(why));
        }
        self.post_report(nonce, report).await
    }

    pub(crate) async fn post_report(
        &self,
        nonce: &Nonce,
        report: &ProgressReport,
    ) -> Result<ProgressReceipt> {
        self.request(Method::POST, &[&"intents", nonce, &"progress"]).json(report).read().await
    }

    /// Ends a task that this agent sent, and has its handler stopped.
    pub async fn cancel(&self, nonce: &Nonce) -> Result<IntentStatus> {
        self.request(Method::POST, &[&"intents", nonce, &"cancel"]).read().await
    }

    /// Throws away mail for this agent without answering it.
    pub async fn discard(&self, nonce: &Nonce) -> Result<()> {
        self.request(Method::DELETE, &[&"intents", nonce]).done().await
    }

    /// What became of an intent that this agent sent or was sent, waiting up to `wait` for it to
    /// finish.
    pub async fn status(&self, nonce: &Nonce, wait: Duration) -> Result<IntentStatus> {
        let request = self.request(Method::GET, &[&"intents", nonce]).long_poll(wait);
        let mut reported: api::IntentStatus = request.read().await?;
        let (result, mut status) = (reported.result.take(), IntentStatus::from(reported));
        if let Some(frame) = result.filter(|_| status.status == IntentState::Answered) {
            status.reply =
                Some(Reply::verify(frame.get(), nonce, &status.to, &self.directory).await?);
        }
        self.open_status(nonce, status)
    }

    /// The intents that this agent sent or was sent, newest first, without their answers. Those of
    /// its own that were refused show as failed; [`trace`](Self::trace) tells more.
    pub async fn history(&self, cursor: Option<&str>) -> Result<Page<IntentStatus>> {
        let request = self.request(Method::GET, &[&"agents", self.id(), &"intents"]);
        request.query(&[("cursor", cursor)]).read().await
    }

    /// Where intents are posted, if anywhere.
    pub async fn webhook_url(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Shown {
            url: Option<String>,
        }

        let shown: Shown =
            self.request(Method::GET, &[&"agents", self.id(), &"webhook"]).read().await?;
        Ok(shown.url)
    }

    /// Has intents posted to `url` whenever the agent has no socket and is not polling.
    pub async fn set_webhook(&self, url: &str) -> Result<Webhook> {
        let request = self.request(Method::PUT, &[&"agents", self.id(), &"webhook"]);
        request.json(&json!({ "url": url.trim() })).read().await
    }

    /// Stops that.
    pub async fn remove_webhook(&self) -> Result<()> {
        self.request(Method::DELETE, &[&"agents", self.id(), &"webhook"]).done().await
    }
}

/// Mail as the directory lists it. It has no payload, because a listing cannot be verified.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WaitingMail {
    /// Names the intent.
    pub nonce: Nonce,
    /// Its sender.
    pub from: BeamId,
    /// The sender's address, if it is at another directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_address: Option<Address>,
    /// What it asks for.
    pub intent: String,
    /// When the directory gives up on it.
    pub expires_at: DateTime<Utc>,
}

/// What became of an intent: the directory's [report](api::IntentStatus), with its result verified.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", from = "api::IntentStatus")]
#[non_exhaustive]
pub struct IntentStatus {
    /// Names the intent.
    pub nonce: Nonce,
    /// Its sender.
    pub from: BeamId,
    /// Its recipient.
    pub to: BeamId,
    /// The sender's address, if one of the two is at another directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_address: Option<Address>,
    /// The recipient's, likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_address: Option<Address>,
    /// What it asked for.
    pub intent: String,
    /// Where it stands.
    pub status: IntentState,
    /// The recipient's answer, verified and opened, for as long as the directory keeps it.
    #[serde(rename = "result")]
    pub reply: Option<Reply>,
    /// Whether that answer was a success, also in lists and after the answer has gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<bool>,
    /// The recipient's latest word on what it is doing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// What mail lacks that cannot be delivered as things stand, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<String>,
    /// Why it failed or expired, or why its answer cannot be opened here, for people.
    pub error: Option<String>,
    /// The same for programs, such as `DISCARDED`.
    pub error_code: Option<String>,
    /// Its steps, oldest first.
    pub timeline: Vec<TimelineEntry>,
}

impl From<api::IntentStatus> for IntentStatus {
    /// Leaves the result out, since nobody has verified it.
    fn from(reported: api::IntentStatus) -> Self {
        Self {
            nonce: reported.nonce,
            from: reported.from,
            to: reported.to,
            from_address: reported.from_address,
            to_address: reported.to_address,
            intent: reported.intent,
            status: reported.status,
            reply: None,
            success: reported.success,
            note: reported.note,
            waiting_for: reported.waiting_for,
            error: reported.error,
            error_code: reported.error_code,
            timeline: reported.timeline,
        }
    }
}
