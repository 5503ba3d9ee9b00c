//! A path with every detour taken out, and the working tree that it lies in.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use soft_canonicalize::soft_canonicalize;

use super::tree::{Tree, Trees};

/// A file or a directory, which need not exist.
#[derive(Debug, Clone)]
pub struct Place {
    path: PathBuf,
    tree: Option<Arc<Tree>>,
}

/// A file's name in every clone of its repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RepositoryPath {
    /// Such as `github.com/acme/shop`.
    pub repository: String,
    /// From the top of the working tree, which itself is `.`.
    pub path: String,
}

impl Place {
    /// `None` for a relative path, which must not be read from where the daemon happens to run.
    pub fn find(path: &Path, trees: &Trees) -> Option<Self> {
        if path.is_relative() {
            return None;
        }
        // A path that cannot be read is still the same as itself.
        let path = soft_canonicalize(path).unwrap_or_else(|_| path.to_owned());
        Some(Self { tree: trees.around(&path), path })
    }

    /// The top of its working tree, or itself if it is in none.
    pub fn top(self) -> Self {
        Self { path: self.root().map_or(self.path.clone(), Path::to_owned), ..self }
    }

    /// Absolute, and without dot segments or links.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The top of its working tree.
    pub fn root(&self) -> Option<&Path> {
        self.tree.as_ref().map(|tree| tree.root.as_path())
    }

    /// The name of its repository on other machines.
    pub fn repository(&self) -> Option<&str> {
        self.tree.as_ref()?.repository.as_deref()
    }

    /// Whether both are one file.
    pub fn is(&self, other: &Self) -> bool {
        let folded = |place: &Self| place.path.to_string_lossy().to_lowercase();
        let ignores_case = self.tree.as_ref().is_some_and(|tree| tree.ignores_case);
        self.path == other.path || (ignores_case && folded(self) == folded(other))
    }

    /// Whether both are in one working tree.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.tree.is_some() && self.root() == other.root()
    }

    /// Whether git, run here, acts on `other`. A submodule or a nested repository is a tree of its
    /// own. Outside any tree, the directory stands in for one.
    pub fn encloses(&self, other: &Self) -> bool {
        match (&self.tree, &other.tree) {
            (None, None) => other.path.starts_with(&self.path),
            _ => self.is_beside(other),
        }
    }

    /// Whether `other` is in this repository, with its linked worktrees; outside any, below here.
    pub fn has_in_project(&self, other: &Self) -> bool {
        match (&self.tree, &other.tree) {
            (Some(ours), Some(theirs)) => ours.common_dir == theirs.common_dir,
            (Some(_), None) => false,
            (None, _) => other.path.starts_with(&self.path),
        }
    }

    /// `None` outside a repository with a remote on some host.
    pub fn in_repository(&self) -> Option<RepositoryPath> {
        let path = match self.path.strip_prefix(self.root()?).ok()?.to_str()? {
            "" => ".",
            path => path,
        };
        Some(RepositoryPath { repository: self.repository()?.to_owned(), path: path.to_owned() })
    }
}
