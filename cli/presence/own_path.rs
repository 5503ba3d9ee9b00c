//! The paths by which this program can be run again, also after an upgrade.

use std::{
    env,
    path::{self, Component, Path, PathBuf},
};

use anyhow::{Context, Result};

/// The absolute path by which it was called. Links stay links: an upgrade points them elsewhere,
/// and removes the file behind them.
pub fn as_called() -> Result<String> {
    let file = env::current_exe()?;
    let called = PathBuf::from(env::args_os().next().unwrap_or_default());
    let found = match called.components().count() {
        1 => on_path(&called),
        _ => path::absolute(called).ok(),
    };
    let is_this_program = |path: &PathBuf| path.canonicalize().ok() == file.canonicalize().ok();
    let path = found.map(|path| without_detours(&path)).filter(is_this_program);
    let path = path.unwrap_or(file).into_os_string().into_string().ok();
    path.context("the path of this program is not text in UTF-8")
}

/// Where a shell finds the program called `name`.
pub fn on_path(name: &Path) -> Option<PathBuf> {
    let dirs = env::var_os("PATH")?;
    let found = env::split_paths(&dirs).map(|dir| dir.join(name)).find(|file| file.is_file())?;
    path::absolute(found).ok()
}

/// A path with `..` stops working when the directory before it is gone.
fn without_detours(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = direct.pop(),
            other => direct.push(other),
        }
    }
    direct
}
