//! `~/.beacon`, and the JSON files in it that `beacon-skill` uses too.

use std::{
    env,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use tempfile::NamedTempFile;

use super::keys::read_file;

pub fn path(name: &str) -> Result<PathBuf> {
    Ok(env::home_dir().context("there is no home folder")?.join(".beacon").join(name))
}

/// The object in a file. One that is missing or empty has no members.
pub fn read(name: &str) -> Result<Map<String, Value>> {
    let Some(path) = path(name).ok().filter(|path| path.exists()) else { return Ok(Map::new()) };
    let text = read_file(&path)?;
    if text.is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(&text).with_context(|| format!("{} is no JSON object", path.display()))
}

/// Changes the object in a file, unless `change` fails. What it does not touch is kept.
pub fn update<T>(
    name: &str,
    change: impl FnOnce(&mut Map<String, Value>) -> Result<T>,
) -> Result<T> {
    let _lock = lock(name)?;
    let mut object = read(name)?;
    let outcome = change(&mut object)?;
    let path = path(name)?;
    replace(&path, &object).with_context(|| format!("cannot save {}", path.display()))?;
    Ok(outcome)
}

/// Keeps other commands from changing the file `name` until the result is dropped.
pub fn lock(name: &str) -> Result<File> {
    let (folder, path) = (path("")?, path(&format!("{name}.lock"))?);
    let lock = || -> Result<File> {
        fs::create_dir_all(&folder)?;
        let file = File::create(path)?;
        file.lock()?;
        Ok(file)
    };
    lock().with_context(|| format!("cannot write in {}", folder.display()))
}

/// A link stays one.
fn replace(path: &Path, object: &Map<String, Value>) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut file = NamedTempFile::new_in(path.parent().context("it has no folder")?)?;
    writeln!(file, "{}", serde_json::to_string_pretty(object)?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
