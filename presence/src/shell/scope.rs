//! What a shell remembers from one command to the next.

use std::{
    collections::HashMap,
    env, mem,
    path::{Component, Path, PathBuf},
    rc::Rc,
};

use brush_parser::ast::CompoundCommand;

use super::words::UNKNOWN;

#[derive(Clone)]
pub struct Scope {
    pub dir: PathBuf,
    pub functions: HashMap<String, Rc<CompoundCommand>>,
    previous_dir: PathBuf,
    pushed_dirs: Vec<PathBuf>,
    variables: HashMap<String, String>,
}

impl Scope {
    pub fn new(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            functions: HashMap::new(),
            previous_dir: dir.to_owned(),
            pushed_dirs: Vec::new(),
            variables: HashMap::new(),
        }
    }

    /// The agent's shell inherits the same environment as this process.
    pub fn variable(&self, name: &str) -> Option<String> {
        match name {
            "PWD" => self.dir.to_str().map(str::to_owned),
            "OLDPWD" => self.previous_dir.to_str().map(str::to_owned),
            _ => self.variables.get(name).cloned().or_else(|| env::var(name).ok()),
        }
    }

    /// Takes a word of the form `NAME=value`, and ignores any other.
    pub fn assign(&mut self, word: &str) {
        if let Some((name, value)) = word.split_once('=') {
            self.variables.insert(name.to_owned(), value.to_owned());
        }
    }

    pub fn cd(&mut self, to: Option<&str>) {
        let next = match to {
            Some("-") => self.previous_dir.clone(),
            Some(path) => enter(&self.dir, path),
            None => enter(&self.dir, &self.variable("HOME").unwrap_or_default()),
        };
        self.previous_dir = mem::replace(&mut self.dir, next);
    }

    pub fn pushd(&mut self, to: Option<&str>) {
        self.pushed_dirs.push(self.dir.clone());
        self.cd(to);
    }

    pub fn popd(&mut self) {
        if let Some(dir) = self.pushed_dirs.pop() {
            self.previous_dir = mem::replace(&mut self.dir, dir);
        }
    }
}

/// Where `cd path` leads from `dir`. For a path that only running the script would tell, the best
/// guess is `dir`: the usual case is `cd "$(git rev-parse --show-toplevel)"`.
pub fn enter(dir: &Path, path: &str) -> PathBuf {
    let mut dir = dir.to_owned();
    if path.contains(UNKNOWN) {
        return dir;
    }
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = dir.pop(),
            _ => dir.push(component),
        }
    }
    dir
}
