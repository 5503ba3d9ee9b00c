//! The directories whose changes count, and the system's watches that report them.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use notify_debouncer_mini::notify::{
    Error, RecommendedWatcher, RecursiveMode, Watcher, WatcherKind,
};

pub enum Coverage {
    /// A watch for each directory. A recursive one would also cover the ignored directories, which
    /// can use up inotify's allowance of watches.
    Separate,
    /// One recursive watch, of which these directories count. On macOS it costs the same for any
    /// tree, while notify allows one watch for twelve open files, which is 21 by default.
    Recursive(HashSet<PathBuf>),
}

impl Coverage {
    pub fn for_this_system() -> Self {
        match RecommendedWatcher::kind() {
            WatcherKind::Fsevent => Self::Recursive(HashSet::new()),
            _ => Self::Separate,
        }
    }

    /// The first `dir` must be the root.
    pub fn add(&mut self, dir: &Path, watcher: &mut dyn Watcher) -> Result<(), Error> {
        let Self::Recursive(dirs) = self else {
            return watcher.watch(dir, RecursiveMode::NonRecursive);
        };
        if dirs.is_empty() {
            watcher.watch(dir, RecursiveMode::Recursive)?;
        }
        dirs.insert(dir.to_owned());
        Ok(())
    }

    /// Those of the `changed` paths that count. It forgets directories that are gone.
    pub fn sift(&mut self, mut changed: Vec<PathBuf>) -> Vec<PathBuf> {
        if let Self::Recursive(dirs) = self {
            changed.retain(|path| path.parent().is_some_and(|parent| dirs.contains(parent)));
            if changed.iter().any(|path| dirs.contains(path) && !path.is_dir()) {
                dirs.retain(|dir| dir.is_dir());
            }
        }
        changed
    }

    /// Those of `found` that have yet to be [added](Self::add).
    pub fn lacking(
        &self,
        mut found: Vec<PathBuf>,
        watcher: &dyn Watcher,
    ) -> Result<Vec<PathBuf>, Error> {
        let dirs = match self {
            Self::Separate => &watcher.watched_paths()?.into_iter().map(|it| it.path).collect(),
            Self::Recursive(dirs) => dirs,
        };
        found.retain(|dir| !dirs.contains(dir));
        Ok(found)
    }
}
