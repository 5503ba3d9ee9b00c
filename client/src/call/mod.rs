//! A task as its sender, or any follower, sees it.

mod events;

use std::time::Duration;

use beam_protocol::{
    Nonce,
    api::{ErrorCode, ProgressEvent},
};
use chrono::{DateTime, Utc};
use futures_util::{Stream, stream};
use serde::Serialize;
use serde_json::value::RawValue;

use self::events::Events;
use crate::{
    Account, Error, IntentStatus, Refusal, Reply, Result,
    retry::{PATIENCE, persist},
    sealing::{self, SealedReports},
};

/// Short enough for the idle limit of any proxy.
const ONE_POLL: Duration = Duration::from_secs(25);

/// A task that is under way or has ended. Dropping this leaves the task alone, and
/// [`LocalAgent::follow`](crate::LocalAgent::follow) gets it back by its nonce.
///
/// Each method waits for up to ten minutes for a directory that has gone away.
#[derive(Debug)]
pub struct Call {
    account: Account,
    nonce: Nonce,
    events: Events,
    /// `None` until the first report is asked for.
    reports: Option<Reports>,
    /// The run of the latest report.
    run: Option<String>,
    /// The answer, if it came with the reply to a live intent.
    reply: Option<Reply>,
}

/// How a task's reports are read.
#[derive(Debug)]
enum Reports {
    Plain,
    Sealed(Box<SealedReports>),
    /// The recipient's calls are sealed, and the key of this one is elsewhere.
    OutOfReach,
}

/// One report of the agent that works on a task.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Progress {
    /// The work has begun anew, as after a crash: drop the text so far, and then add this one's.
    pub restarted: bool,
    /// A piece of the answer, to append. It may be empty.
    pub text: String,
    /// What the agent is doing now, for a person.
    pub note: Option<String>,
    /// An object whose meaning the two agents have agreed on.
    pub data: Option<Box<RawValue>>,
    /// When the directory took it.
    pub at: DateTime<Utc>,
}

impl Account {
    /// The task `nonce`, which this agent sent or was sent. Nothing is asked yet.
    pub fn follow(&self, nonce: &Nonce) -> Call {
        let (account, nonce) = (self.clone(), nonce.clone());
        Call { account, nonce, events: Events::default(), reports: None, run: None, reply: None }
    }
}

impl Call {
    /// Names the task.
    pub fn nonce(&self) -> &Nonce {
        &self.nonce
    }

    /// The next report, or `None` at the task's end. Each comes once and in order, from the
    /// first, whatever happens to the connection. Dropping the future loses none.
    ///
    /// [`Error::Sealing`] takes the place of a report that is not the sealed one that is due. The
    /// [`result`](Self::result) does not depend on those.
    pub async fn next(&mut self) -> Result<Option<Progress>> {
        let Some(event) = self.next_event().await? else { return Ok(None) };
        let ProgressEvent { run, text, note, data, at, .. } = event;
        let restarted = self.run.as_ref().is_some_and(|before| *before != run);
        self.run = Some(run);
        Ok(Some(Progress { restarted, text: text.unwrap_or_default(), note, data, at }))
    }

    /// The reports that [`next`](Self::next) gives, as a stream.
    pub fn progress(&mut self) -> impl Stream<Item = Result<Progress>> + Send + Unpin + '_ {
        Box::pin(stream::try_unfold(self, |call| async move {
            Ok(call.next().await?.map(|progress| (progress, call)))
        }))
    }

    /// Waits for the recipient's answer, which may be a [failure](Reply::failure). A task that
    /// ends without one is [`Error::Refused`], with a code such as `CANCELED` or `EXPIRED`.
    pub async fn result(&self) -> Result<Reply> {
        if let Some(reply) = &self.reply {
            return Ok(reply.clone());
        }
        let IntentStatus { reply, error, error_code, .. } = self.ended().await?;
        reply.ok_or_else(|| {
            let code = error_code.unwrap_or_else(|| ErrorCode::AlreadySent.as_str().to_owned());
            let gone = "the task was answered, but its result is no longer kept";
            let refusal = Refusal::new(code, error.unwrap_or_else(|| gone.to_owned()));
            match refusal.error_code() {
                Some(ErrorCode::SealingFailed) => Error::Sealing(refusal),
                _ => Error::Refused(refusal),
            }
        })
    }

    /// Waits for the task's end, and says how it went.
    pub async fn ended(&self) -> Result<IntentStatus> {
        loop {
            let status = persist(PATIENCE, || self.account.status(&self.nonce, ONE_POLL)).await?;
            if status.status.is_final() {
                return Ok(status);
            }
        }
    }

    /// Ends the task at once, and has its handler stopped. Only its sender can. After any other
    /// ending this is refused with `ALREADY_FINISHED`.
    pub async fn cancel(&self) -> Result<()> {
        persist(PATIENCE, || self.account.cancel(&self.nonce)).await.map(drop)
    }

    pub(crate) fn answered(self, reply: Reply) -> Self {
        Self { reply: Some(reply), ..self }
    }

    /// Spares a call that was just sent plain the question of whether it was sealed.
    pub(crate) fn sent(self, is_sealed: bool) -> Self {
        Self { reports: (!is_sealed).then_some(Reports::Plain), ..self }
    }

    async fn next_event(&mut self) -> Result<Option<ProgressEvent>> {
        let reports = match &mut self.reports {
            Some(reports) => reports,
            unknown => unknown.insert(Reports::of(&self.account, &self.nonce).await?),
        };
        let Some(event) = self.events.next(&self.account, &self.nonce).await? else {
            return Ok(None);
        };
        let is_sealed = event.data.as_ref().is_some_and(|data| sealing::is_sealed(data.get()));
        match reports {
            Reports::Plain if !is_sealed => Ok(Some(event)),
            Reports::Sealed(reports) => reports.open(event).map(Some).ok_or_else(|| {
                sealing::failed("a report of a sealed call is plain, changed or out of its order")
            }),
            _ => Err(sealing::failed(self.account.why_no_key(&self.nonce))),
        }
    }
}

impl Reports {
    async fn of(account: &Account, nonce: &Nonce) -> Result<Self> {
        let keyring = &account.sealing.keyring;
        if let Some(opener) = keyring.opener(nonce)? {
            return Ok(Self::Sealed(Box::new(SealedReports::new(opener))));
        }
        if !keyring.has_pins() {
            return Ok(Self::Plain);
        }
        let status = persist(PATIENCE, || account.status(nonce, Duration::ZERO)).await?;
        Ok(if account.seals_to(&status.to)? { Self::OutOfReach } else { Self::Plain })
    }
}
