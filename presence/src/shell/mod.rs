//! What a shell command will do to a working tree, found by parsing it. Nothing is run.

mod git;
mod jobs;
mod options;
mod scope;
mod walk;
mod words;
mod wrappers;

use std::{
    path::{Path, PathBuf},
    thread,
};

use self::{scope::Scope, walk::Walk};

/// The most that Linux passes to `sh -c`.
const MAX_SCRIPT_BYTES: usize = 128 * 1024;

/// The parser recurses, and any byte may open another level. Stack that is never touched is free.
const STACK_PER_BYTE: usize = 16 * 1024;
const BASE_STACK: usize = 8 * 1024 * 1024;

/// Work that can disturb others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// Git rewrites files in the working tree, with this verb.
    Rewrite(&'static str),
    /// Git stages every change.
    AddAll,
    /// Git commits every change.
    CommitAll,
    /// A build.
    Build,
    /// A deployment.
    Deploy,
}

/// Some work, and where it will happen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Operation {
    /// What will happen.
    pub work: Work,
    /// The directory after every `cd` and `-C` whose argument can be known beforehand.
    pub dir: PathBuf,
}

/// One program that a script starts, with wrappers such as `sudo` taken off.
#[derive(Debug, Clone)]
pub(crate) struct Invocation {
    /// Without its directory.
    pub program: String,
    pub args: Vec<String>,
    dir: PathBuf,
    /// The value of `GIT_WORK_TREE`.
    work_tree: Option<String>,
}

/// The distinct operations of `script` when run in `cwd`, in order. A script that is too long or
/// does not parse has none.
///
/// Deep nesting can take the parser exponential time, so a caller needs a deadline of its own.
pub fn operations(script: &str, cwd: &Path) -> Vec<Operation> {
    let mut distinct = Vec::new();
    for invocation in invocations(script, cwd) {
        let operation = match invocation.program.as_str() {
            "git" => git::operation(&invocation),
            "gh" => git::operation_of_gh(&invocation),
            _ => jobs::operation(&invocation),
        };
        distinct.extend(operation.filter(|operation| !distinct.contains(operation)));
    }
    distinct
}

pub(crate) fn invocations(script: &str, cwd: &Path) -> Vec<Invocation> {
    if script.len() > MAX_SCRIPT_BYTES {
        return Vec::new();
    }
    // A script that `eval` builds from variables can be longer than the one that was given.
    let longest = script.len().max(words::MAX_EXPANDED_BYTES);
    let parser = thread::Builder::new().stack_size(BASE_STACK + longest * STACK_PER_BYTE);
    thread::scope(|threads| {
        let walk = || Walk::through(script, Scope::new(cwd));
        parser.spawn_scoped(threads, walk).ok()?.join().ok()
    })
    .unwrap_or_default()
}
