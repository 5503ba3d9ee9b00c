//! Keeps the board and the directory in step, in a task of its own, so that no report depends on it.
//!
//! The daemon always sends its whole state, so after any outage one exchange catches up.

mod link;
mod machine;

use std::{error::Error, io, iter::successors, mem::take, sync::Arc, time::Duration};

use beam_client::{Client, OrgPresence, SharedWork};
use tokio::{
    sync::watch,
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use self::{link::Link, machine::Machine};
use crate::{
    daemon::{
        board::{Remote, SharedBoard},
        log::Log,
    },
    home::Home,
    wire::SharingStatus,
};

/// How often a quiet daemon asks for the others' work, and one that has failed tries again.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Progress {
    Starting,
    /// The directory has this edition of the board.
    Sent(u64),
    Failed(String),
}

pub struct Sharing {
    agent: Client,
    machine: Machine,
    board: SharedBoard,
    log: Arc<Log>,
    progress: watch::Sender<Progress>,
}

impl Sharing {
    pub fn new(
        agent: Client,
        home: &Home,
        board: &SharedBoard,
        log: &Arc<Log>,
    ) -> io::Result<Arc<Self>> {
        let (machine, progress) = (Machine::of(home, log)?, watch::Sender::new(Progress::Starting));
        Ok(Arc::new(Self { agent, machine, board: board.clone(), log: log.clone(), progress }))
    }

    /// The task ends soon after `stop`.
    pub fn start(self: &Arc<Self>, stop: CancellationToken) -> JoinHandle<()> {
        let sharing = self.clone();
        tokio::spawn(async move {
            let mut link = Link::new(sharing.agent.clone(), sharing.machine.clone());
            stop.run_until_cancelled(sharing.keep_in_step(&mut link)).await;
            link.close().await;
        })
    }

    pub fn status(&self) -> SharingStatus {
        let (connected, error) = match &*self.progress.borrow() {
            Progress::Starting => (false, None),
            Progress::Sent(_) => (true, None),
            Progress::Failed(why) => (false, Some(why.clone())),
        };
        let directory = self.agent.directory().url().to_owned();
        SharingStatus { machine: self.agent.id().to_string(), directory, connected, error }
    }

    /// Waits until the directory has answered to the board as it is now, unless it is away.
    pub async fn caught_up(&self, patience: Duration) {
        let edition = self.board.lock().edition();
        let mut progress = self.progress.subscribe();
        let settled = progress.wait_for(|progress| match progress {
            Progress::Starting => false,
            Progress::Sent(sent) => *sent >= edition,
            Progress::Failed(_) => true,
        });
        let _ = timeout(patience, settled).await;
    }

    async fn keep_in_step(&self, link: &mut Link) {
        let mut editions = self.board.lock().editions();
        let mut seen = Vec::new();
        loop {
            match self.exchange(link, &mut seen).await {
                Ok(sent) => {
                    self.advance(Progress::Sent(sent));
                    let _ = timeout(POLL_INTERVAL, editions.wait_for(|&now| now > sent)).await;
                }
                Err(error) => {
                    // An outage leaves the others' work to expire. A member that is out sees none.
                    if error.code() == Some("FORBIDDEN") && !take(&mut seen).is_empty() {
                        self.board.lock().see(Vec::new());
                    }
                    self.advance(Progress::Failed(with_causes(&error)));
                    sleep(POLL_INTERVAL).await;
                }
            }
        }
    }

    /// Returns the edition that the directory now has.
    async fn exchange(
        &self,
        link: &mut Link,
        seen: &mut Vec<SharedWork>,
    ) -> beam_client::Result<u64> {
        let sent = match *self.progress.borrow() {
            Progress::Sent(edition) => Some(edition),
            _ => None,
        };
        let edition = self.board.lock().edition();
        if sent.is_none_or(|sent| sent == edition) {
            let presence = link.read().await?;
            let is_in_step = sent.is_some() && link.was_last_sent(presence.revision);
            self.take_in(presence, seen);
            if is_in_step {
                return Ok(edition);
            }
        }
        let offer = self.board.lock().offer();
        self.take_in(link.replace(&offer.work).await?, seen);
        self.board.lock().settle(&offer);
        Ok(offer.edition)
    }

    /// Listeners hear only of real changes, not of every poll.
    fn take_in(&self, presence: OrgPresence, seen: &mut Vec<SharedWork>) {
        if presence.work != *seen {
            let skew = (chrono::Utc::now() - presence.now).num_milliseconds();
            let work = presence.work.iter().enumerate();
            self.board.lock().see(work.map(|(at, work)| Remote::new(at, work, skew)).collect());
            *seen = presence.work;
        }
    }

    fn advance(&self, progress: Progress) {
        let before = self.progress.send_replace(progress.clone());
        match (before, &progress) {
            (Progress::Sent(_), Progress::Sent(_)) => return,
            (before, _) if before == progress => return,
            (_, Progress::Failed(why)) => self.log.warn(format_args!("not sharing: {why:?}")),
            _ => self.log.info(format_args!("sharing as {}", self.agent.id())),
        }
        self.board.lock().announce();
    }
}

fn with_causes(error: &dyn Error) -> String {
    let causes = successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
