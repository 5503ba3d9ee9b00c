//! Changes to the files under a directory, for editors that cannot report by themselves.

mod coverage;
mod ignored;
mod reporter;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEventBatch, Debouncer, new_debouncer,
    notify::{Error, ErrorKind, RecommendedWatcher},
};
pub use reporter::Reporter;
use tokio::sync::mpsc;

use self::coverage::Coverage;

const DEBOUNCE: Duration = Duration::from_millis(250);

/// Watches the directories under a root that may hold somebody's work.
pub struct Watch {
    root: PathBuf,
    daemon_home: PathBuf,
    debouncer: Debouncer<RecommendedWatcher>,
    coverage: Coverage,
    batches: mpsc::Receiver<DebounceEventResult>,
}

impl Watch {
    /// Starts to watch the absolute directory `root`, but not `daemon_home`, in which each report
    /// would cause the next.
    pub fn start(root: &Path, daemon_home: &Path) -> Result<Self, Error> {
        Self::with(Coverage::for_this_system(), root, daemon_home)
    }

    fn with(coverage: Coverage, root: &Path, daemon_home: &Path) -> Result<Self, Error> {
        if ignored::is_ignored_by_git(root) {
            return Err(Error::generic("git ignores it, so nothing would be reported"));
        }
        let (sender, batches) = mpsc::channel(1);
        let debouncer = new_debouncer(DEBOUNCE, move |batch| _ = sender.blocking_send(batch))?;
        let daemon_home = daemon_home.canonicalize().unwrap_or_else(|_| daemon_home.to_owned());
        let mut watch = Self { root: root.to_owned(), daemon_home, debouncer, coverage, batches };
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
        let changed = self.coverage.sift(events.into_iter().map(|event| event.path).collect());
        let (dirs, mut files): (Vec<_>, Vec<_>) =
            self.wanted(changed).into_iter().partition(|path| is_dir(path));
        let dirs = self.coverage.lacking(dirs, self.debouncer.watcher())?;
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
        match self.coverage.add(dir, self.debouncer.watcher()) {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// What macOS gets, on whichever system runs the test.
    #[tokio::test]
    async fn one_recursive_watch_reports_every_folder_but_the_ignored_ones() {
        let folder = tempfile::TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let write = |file: &str| {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "").unwrap();
        };
        (0..30).for_each(|number| write(&format!("src/{number}/old.rs")));
        write("node_modules/left/old.js");
        let coverage = Coverage::Recursive([].into());
        let mut watch = Watch::with(coverage, &root, &root.join("home")).unwrap();
        assert_eq!(watch.debouncer.watcher().watched_paths().unwrap().len(), 1);

        let mut edits = BTreeSet::new();
        let work = ["src/29/a.rs", "src/new/deep/b.rs", "src/new/deep/c.rs"];
        for file in work {
            ["node_modules/left/x.js", "target/debug/x", file].into_iter().for_each(write);
            while !edits.contains(&root.join(file)) {
                edits.extend(watch.edits().await.unwrap());
            }
        }
        assert_eq!(edits, work.map(|file| root.join(file)).into());
    }
}
