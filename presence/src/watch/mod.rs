//! Changes to the files under a directory, for editors that cannot report by themselves.

mod ignored;
mod reporter;

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEventBatch, Debouncer, new_debouncer,
    notify::{Error, ErrorKind, RecommendedWatcher, RecursiveMode},
};
pub use reporter::Reporter;
use tokio::sync::mpsc;

const DEBOUNCE: Duration = Duration::from_millis(250);

/// Watches each directory by itself. A recursive watch would also cover the ignored ones, which
/// can use up the system's allowance of watches.
pub struct Watch {
    root: PathBuf,
    daemon_home: PathBuf,
    debouncer: Debouncer<RecommendedWatcher>,
    batches: mpsc::Receiver<DebounceEventResult>,
}

impl Watch {
    /// Starts to watch the absolute directory `root`, but not `daemon_home`, in which each report
    /// would cause the next.
    pub fn start(root: &Path, daemon_home: &Path) -> Result<Self, Error> {
        if ignored::is_ignored_by_git(root) {
            return Err(Error::generic("git ignores it, so nothing would be reported"));
        }
        let (sender, batches) = mpsc::channel(1);
        let debouncer = new_debouncer(DEBOUNCE, move |batch| _ = sender.blocking_send(batch))?;
        let daemon_home = daemon_home.canonicalize().unwrap_or_else(|_| daemon_home.to_owned());
        let mut watch = Self { root: root.to_owned(), daemon_home, debouncer, batches };
        watch.cover_all()?;
        Ok(watch)
    }

    /// Waits for files to be written, made or removed, and returns them.
    pub async fn edits(&mut self) -> Result<BTreeSet<PathBuf>, Error> {
        let batch = self.batches.recv().await.ok_or_else(|| Error::generic("the watch has ended"));
        let DebouncedEventBatch::Events(events) = batch?? else {
            // Events were lost, and some may have been new directories.
            return self.cover_all().map(|()| BTreeSet::new());
        };
        let changed = self.wanted(events.into_iter().map(|event| event.path));
        let (mut dirs, mut files): (Vec<_>, Vec<_>) = changed.into_iter().partition(|p| is_dir(p));
        let watched = self.debouncer.watcher().watched_paths()?;
        let watched: HashSet<_> = watched.into_iter().map(|watched| watched.path).collect();
        dirs.retain(|dir| !watched.contains(dir));
        // A new directory may have been filled before it was watched.
        let found = self.cover(dirs)?;
        files.extend(self.wanted(found));
        if files.iter().any(|file| file.ends_with(".gitignore")) {
            self.cover_all()?;
        }
        Ok(files.into_iter().collect())
    }

    fn cover_all(&mut self) -> Result<(), Error> {
        self.cover(vec![self.root.clone()]).map(drop)
    }

    /// Watches `dirs` and the wanted directories under them, and returns the files in them all.
    /// It goes level by level, so that git is asked once for each.
    fn cover(&mut self, mut dirs: Vec<PathBuf>) -> Result<Vec<PathBuf>, Error> {
        let mut files = Vec::new();
        while !dirs.is_empty() {
            dirs.iter().try_for_each(|dir| self.watch(dir))?;
            let mut below = Vec::new();
            for entry in dirs.iter().flat_map(fs::read_dir).flatten().flatten() {
                let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if is_dir { &mut below } else { &mut files }.push(entry.path());
            }
            dirs = self.wanted(below);
        }
        Ok(files)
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

    fn wanted(&self, paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
        let paths = paths.into_iter().filter(|path| !path.starts_with(&self.daemon_home));
        ignored::leave_out(paths)
    }
}

/// A link to a directory is a file.
fn is_dir(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}
