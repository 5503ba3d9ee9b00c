//! Which files are nobody's work. Their names must not leave the machine either.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    io::{self, Seek, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::git;

/// `4913` is the file with which Vim tests a directory.
const NEVER_WORK: [&str; 4] = [".git", ".beacon", "node_modules", "4913"];

/// The usual names of build output, for where git cannot tell.
const LIKELY_OUTPUT: [&str; 7] =
    ["dist", "build", "target", ".next", ".umi", ".venv", "__pycache__"];

/// Those of the absolute `paths` that may be somebody's work.
pub fn leave_out(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut by_repository: HashMap<_, Vec<PathBuf>> = HashMap::new();
    for path in paths.filter(|path| !is_named(path, &NEVER_WORK) && !is_editors_own(path)) {
        let top = path.parent().and_then(git::nearest_top).map(Path::to_owned);
        by_repository.entry(top).or_default().push(path);
    }
    for (top, paths) in &mut by_repository {
        match top.as_ref().and_then(|top| ask_git(top, paths).ok()) {
            Some(ignored) => paths.retain(|path| !ignored.contains(path)),
            None => paths.retain(|path| !is_named(path, &LIKELY_OUTPUT)),
        }
    }
    by_repository.into_values().flatten().collect()
}

pub fn is_ignored_by_git(dir: &Path) -> bool {
    let top = git::nearest_top(dir).filter(|&top| top != dir);
    top.is_some_and(|top| ask_git(top, &[dir.to_owned()]).is_ok_and(|found| !found.is_empty()))
}

/// Those of `paths` that the repository at `top` ignores.
fn ask_git(top: &Path, paths: &[PathBuf]) -> io::Result<HashSet<PathBuf>> {
    let names: Vec<_> = paths.iter().map(|path| path.as_os_str().as_bytes()).collect();
    // A pipe would fill up while git waits for its answers to be read.
    let mut list = tempfile::tempfile()?;
    list.write_all(&names.join(&0))?;
    list.rewind()?;
    // With the index, git would search all of it for each path.
    let arguments = ["check-ignore", "--no-index", "--stdin", "-z"];
    let output = git::at(top).args(arguments).stdin(list).output()?;
    // It exits with 1 if it ignores none.
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(io::Error::other(output.status.to_string()));
    }
    let ignored = output.stdout.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    Ok(ignored.map(|name| OsStr::from_bytes(name).into()).collect())
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| path.ends_with(name))
}

/// The swap files, locks and backups of Vim, Emacs and JetBrains' editors.
fn is_editors_own(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let ends = [".swp", ".swo", ".swx", ".swpx", "~", "#", "___jb_tmp___", "___jb_old___"];
    name.starts_with(".#") || ends.iter().any(|end| name.ends_with(end))
}
