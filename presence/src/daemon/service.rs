//! What the routes ask of the daemon.

use std::{io, panic::resume_unwind, path::PathBuf, sync::Arc, time::Duration};

use tokio::{
    sync::{Semaphore, watch},
    task::spawn_blocking,
    time::sleep,
};
use tokio_util::sync::CancellationToken;

use super::{
    Config, Ending,
    board::{Board, Entry, SharedBoard},
    journal::Journal,
    log::Log,
    record::Rejection,
};
use crate::{
    home::Home,
    rules::{Footprint, Place, Trees},
    sharing::Sharing,
    wire::{Activity, Filter, Health, PROGRAM, Report, Reported, State},
};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

const MAX_LISTENERS: usize = 32;
const EXPIRY_INTERVAL: Duration = Duration::from_secs(1);

/// How long a report waits for the directory. A hook has 350 ms in all.
const REPORT_PATIENCE: Duration = Duration::from_millis(100);
/// How long a request for a lease does. The command line has 1,500 ms.
const LEASE_PATIENCE: Duration = Duration::from_secs(1);

pub struct Service {
    pub home: Home,
    pub default_ttl: Duration,
    pub board: SharedBoard,
    pub log: Arc<Log>,
    pub sharing: Option<Arc<Sharing>>,
    /// Room for those who listen to `/events`.
    pub listeners: Arc<Semaphore>,
    pub ending: watch::Sender<Option<Ending>>,
    pub stopping: CancellationToken,
    trees: Arc<Trees>,
}

impl Service {
    pub async fn open(config: Config) -> io::Result<Arc<Self>> {
        blocking(move || {
            let Config { home, default_ttl, log_level, share_as, .. } = config;
            let (log, trees) = (Arc::new(Log::new(&home, log_level)), Trees::default());
            let restored = Journal::replay(&home)?.into_iter();
            let restored = restored.map(|activity| entry(activity, &trees, share_as.is_some()));
            let board = Board::open(&home, &log, restored.collect())?;
            let sharing = share_as.map(|agent| Sharing::new(agent, &home, &board, &log));
            Ok(Arc::new(Self {
                sharing: sharing.transpose()?,
                listeners: Arc::new(Semaphore::new(MAX_LISTENERS)),
                ending: watch::Sender::default(),
                stopping: CancellationToken::new(),
                trees: Arc::new(trees),
                home,
                default_ttl,
                board,
                log,
            }))
        })
        .await
    }

    pub async fn report(self: Arc<Self>, report: Report) -> Result<Reported, Rejection> {
        let id = report.activity_id()?;
        if report.state == State::Done {
            let ended = Some(self.finish(&id, report).await);
            return Ok(Reported { id, ended, ..Reported::default() });
        }
        let mut activity = report.into_activity(self.default_ttl)?;
        activity.exclusive = activity.exclusive || self.board.lock().renews_a_lease(&activity);
        let wants_lease = activity.exclusive;
        let service = self.clone();
        // Stored on the blocking thread, which carries on even if the reporter hangs up.
        let entry = blocking(move || {
            let entry = entry(activity, &service.trees, service.sharing.is_some());
            service.board.lock().put(entry.clone()).map(|()| entry)
        });
        let entry = entry.await?;
        if entry.shared_as.is_some() {
            self.let_directory_hear(if wants_lease { LEASE_PATIENCE } else { REPORT_PATIENCE })
                .await;
        }
        let (lease, conflicts) = {
            let mut board = self.board.lock();
            (wants_lease.then(|| board.lease(&id)), board.conflicts(&entry))
        };
        self.log_report(&entry.activity, &conflicts);
        Ok(Reported { id, conflicts, lease, ended: None })
    }

    /// Ends the activities on this machine that `has_ended` picks, and counts them.
    pub async fn end(&self, has_ended: impl Fn(&Entry) -> bool) -> usize {
        let ended = self.board.lock().end(has_ended);
        if ended > 0 {
            self.let_directory_hear(REPORT_PATIENCE).await;
        }
        ended
    }

    pub async fn activities(&self, Filter { exclude, dir }: Filter) -> Vec<Activity> {
        let project = match dir {
            Some(dir) => self.find(dir).await,
            None => None,
        };
        let is_wanted = |activity: &&Activity| exclude.as_ref() != Some(&activity.actor);
        let board = self.board.lock();
        match &project {
            Some(project) => board.activities_in(project).filter(is_wanted).cloned().collect(),
            None => board.activities().filter(is_wanted).cloned().collect(),
        }
    }

    pub fn health(&self) -> Health {
        let count = self.board.lock().activities().count();
        let sharing = self.sharing.as_ref().map(|sharing| sharing.status());
        Health {
            ok: true,
            program: Some(PROGRAM.to_owned()),
            pid: Some(std::process::id()),
            version: VERSION.to_owned(),
            count,
            sharing,
        }
    }

    /// Looks at the board now and then, so that listeners hear of an expiry while all is quiet.
    pub async fn expire(self: Arc<Self>) {
        loop {
            sleep(EXPIRY_INTERVAL).await;
            drop(self.board.lock());
        }
    }

    /// Returns whether anything has ended. Without an ID of its own, a report may spell its target
    /// in another way than the one that started the activity.
    async fn finish(&self, id: &str, report: Report) -> bool {
        let (trees, default_ttl) = (self.trees.clone(), self.default_ttl);
        let described = blocking(move || {
            let activity = report.id.is_none().then(|| report.into_activity(default_ttl))?;
            Some(entry(activity.ok()?, &trees, false))
        });
        let described = described.await;
        let is_described =
            |it: &Entry| described.as_ref().is_some_and(|work| work.is_same_work(it));
        self.end(|it| it.activity.id == id || is_described(it)).await > 0
    }

    async fn find(&self, path: PathBuf) -> Option<Place> {
        let trees = self.trees.clone();
        blocking(move || Place::find(&path, &trees)).await
    }

    async fn let_directory_hear(&self, patience: Duration) {
        if let Some(sharing) = &self.sharing {
            sharing.caught_up(patience).await;
        }
    }

    fn log_report(&self, activity: &Activity, conflicts: &[Activity]) {
        let Activity { actor_label: who, action, target, .. } = activity;
        match conflicts.first().map(|other| &other.actor_label) {
            None => self.log.debug(format_args!("report: {who:?} {action:?} {target:?}")),
            Some(other) => self.log.info(format_args!(
                "collision: {who:?} {action:?} {target:?} with {other:?} ({} in all)",
                conflicts.len()
            )),
        }
    }
}

fn entry(activity: Activity, trees: &Trees, is_sharing: bool) -> Entry {
    let footprint = Footprint::of(&activity, trees);
    let shared_as = footprint.shared_as(activity.exclusive).filter(|_| is_sharing);
    Entry { activity, footprint, shared_as }
}

/// Runs `work` where it may wait for the disk or for git.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(output) => output,
        Err(Ok(panic)) => resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller too.
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}
