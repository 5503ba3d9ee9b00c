//! Running git.

use std::{path::Path, process::Command};

/// A process that was started from one of git's own hooks has these set to that one repository.
const REPOSITORY_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"];

/// Git, for the repository that holds `directory`.
pub fn at(directory: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(directory);
    for variable in REPOSITORY_VARIABLES {
        git.env_remove(variable);
    }
    git
}

/// The nearest directory with a `.git`, from `path` upwards.
pub fn nearest_top(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| directory.join(".git").exists())
}
