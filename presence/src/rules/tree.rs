//! Working trees, as git itself sees them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use quick_cache::sync::Cache;

use super::remote;
use crate::git;

const CACHED_TREES: usize = 256;

/// How long a change of remote may go unnoticed.
const FRESH_FOR: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Tree {
    pub root: PathBuf,
    /// The git directory that linked worktrees have in common.
    pub common_dir: PathBuf,
    /// Git tests the file system for this when it makes a repository.
    pub ignores_case: bool,
    pub repository: Option<String>,
}

/// Finds working trees, and remembers git's answers.
pub struct Trees(Cache<PathBuf, (Instant, Arc<Tree>)>);

impl Default for Trees {
    fn default() -> Self {
        Self(Cache::new(CACHED_TREES))
    }
}

impl Trees {
    /// The tree that holds the resolved `path`. Git's answer is kept under the nearest `.git`, so
    /// it serves every file there, and a repository that is made further down is noticed at once.
    pub(super) fn around(&self, path: &Path) -> Option<Arc<Tree>> {
        let nearest = git::nearest_top(path)?;
        let known = self.0.get(nearest).filter(|(asked, _)| asked.elapsed() < FRESH_FOR);
        if let Some((_, tree)) = known {
            return Some(tree);
        }
        let tree = Arc::new(Tree::ask_git(nearest)?);
        self.0.insert(nearest.to_owned(), (Instant::now(), tree.clone()));
        Some(tree)
    }
}

impl Tree {
    fn ask_git(directory: &Path) -> Option<Self> {
        let paths = git(directory, &["rev-parse", "--show-toplevel", "--git-common-dir"])?;
        let (root, common_dir) = paths.split_once('\n')?;
        let ignores_case = git(directory, &["config", "--bool", "core.ignoreCase"]);
        let remotes = git(directory, &["remote", "--verbose"]);
        Some(Self {
            root: root.into(),
            common_dir: directory.join(common_dir).canonicalize().ok()?,
            ignores_case: ignores_case.as_deref() == Some("true"),
            repository: remotes.as_deref().and_then(remote::repository),
        })
    }
}

/// What git prints, if it succeeds.
fn git(directory: &Path, arguments: &[&str]) -> Option<String> {
    let output = git::at(directory).args(arguments).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim_end_matches('\n').to_owned())
}
