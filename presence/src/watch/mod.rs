//! Changes to the files under a directory, for editors that cannot report by themselves.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEventBatch, Debouncer, new_debouncer,
    notify::{Error, ErrorKind, RecommendedWatcher, RecursiveMode},
};
use tokio::sync::mpsc;
use walkdir::WalkDir;

use crate::wire::Report;

const DEBOUNCE: Duration = Duration::from_millis(250);
const TTL_MS: u64 = 90_000;

/// A checkout or a generator changes thousands of files, which would crowd out everyone's work.
const MAX_FILES_AT_ONCE: usize = 200;

const SKIPPED: [&str; 8] =
    [".git", "node_modules", ".beacon", "dist", "build", "target", ".next", ".umi"];

/// Watches each directory by itself. A recursive watch would also cover the skipped ones, which
/// can use up the system's allowance of watches.
pub struct Watch {
    root: PathBuf,
    daemon_home: PathBuf,
    actor: String,
    debouncer: Debouncer<RecommendedWatcher>,
    batches: mpsc::Receiver<DebounceEventResult>,
}

impl Watch {
    /// Starts to watch the absolute directory `root`, but not `daemon_home`, in which each report
    /// would cause the next.
    pub fn start(root: &Path, daemon_home: &Path, actor: String) -> Result<Self, Error> {
        let (sender, batches) = mpsc::channel(1);
        let debouncer = new_debouncer(DEBOUNCE, move |batch| _ = sender.blocking_send(batch))?;
        let daemon_home = daemon_home.canonicalize().unwrap_or_else(|_| daemon_home.to_owned());
        let mut watch = Self { root: root.to_owned(), daemon_home, actor, debouncer, batches };
        watch.cover(root, |_| ())?;
        Ok(watch)
    }

    /// Waits for files to be written, made or removed, and returns a report for each.
    pub async fn edits(&mut self) -> Result<Vec<Report>, Error> {
        let batch = self.batches.recv().await.ok_or_else(|| Error::generic("the watch has ended"));
        let DebouncedEventBatch::Events(events) = batch?? else {
            // Events were lost, and some may have been new directories.
            return self.cover(&self.root.clone(), |_| ()).map(|()| Vec::new());
        };
        let mut files = BTreeSet::new();
        for path in events.into_iter().map(|event| event.path) {
            if path.is_dir() {
                self.cover_if_new(&path, &mut files)?;
            } else if !self.skips(&path) {
                files.insert(path);
            }
        }
        Ok(files.iter().take(MAX_FILES_AT_ONCE).map(|file| self.report(file)).collect())
    }

    /// A new directory may have been filled before it was watched.
    fn cover_if_new(&mut self, dir: &Path, files: &mut BTreeSet<PathBuf>) -> Result<(), Error> {
        if self.skips(dir) || self.is_watched(dir)? {
            return Ok(());
        }
        self.cover(dir, |file| _ = files.insert(file))
    }

    fn is_watched(&mut self, dir: &Path) -> Result<bool, Error> {
        Ok(self.debouncer.watcher().watched_paths()?.iter().any(|watched| watched.path == dir))
    }

    fn cover(&mut self, dir: &Path, mut found: impl FnMut(PathBuf)) -> Result<(), Error> {
        let mut walk = WalkDir::new(dir).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            match (entry.file_type().is_dir(), self.skips(entry.path())) {
                (true, true) => walk.skip_current_dir(),
                (true, false) => self.watch(entry.path())?,
                (false, false) => found(entry.into_path()),
                (false, true) => {}
            }
        }
        Ok(())
    }

    fn watch(&mut self, dir: &Path) -> Result<(), Error> {
        match self.debouncer.watcher().watch(dir, RecursiveMode::NonRecursive) {
            Err(error) if dir == self.root || matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                Err(error)
            }
            // One that is private or already gone is no reason to give up the others.
            _ => Ok(()),
        }
    }

    fn skips(&self, path: &Path) -> bool {
        let within = path.strip_prefix(&self.root).unwrap_or(path);
        path.starts_with(&self.daemon_home)
            || within.iter().any(|name| SKIPPED.iter().any(|skipped| name == *skipped))
    }

    fn report(&self, file: &Path) -> Report {
        Report {
            actor: self.actor.clone(),
            action: "editing".to_owned(),
            target: file.display().to_string(),
            detail: "external edit".to_owned(),
            cwd: self.root.display().to_string(),
            ttl_ms: Some(TTL_MS),
            ..Report::default()
        }
    }
}
