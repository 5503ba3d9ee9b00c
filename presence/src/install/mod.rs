//! Entering the hook in Claude Code's settings, and the MCP server in Codex's.

mod claude;
mod codex;
mod exclude;
mod file;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

pub use self::exclude::keep_out_of_git;
use self::file::SettingsFile;
use crate::wire::DEFAULT_PORT;

const PROGRAM_NAME: &str = "beam-directory";
const NODE_PACKAGE: &str = "agent-beacon";

/// The hook's last flags. Unlike `--guard`, they leave `BEACON_GUARD` in force.
const ASKING: [&str; 2] = ["--default-guard", "ask"];

/// Why a settings file was left as it is.
#[derive(Debug, thiserror::Error)]
#[error("{} is unchanged: {cause}", file.display())]
pub struct Error {
    file: PathBuf,
    cause: String,
}

/// The coding agent to set up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    /// Gets the hook, in a `settings.json`.
    ClaudeCode,
    /// Gets the MCP server, in a `config.toml`.
    Codex,
}

/// What the agent is to run.
#[derive(Debug, Clone)]
pub struct Program {
    /// The absolute path of `beam-directory`, or that name alone for a file that others share.
    pub path: String,
    /// The daemon's port.
    pub port: u16,
}

/// What [`install`] did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    /// Whether the file was written.
    pub changed: bool,
    /// Whether entries were taken out of the other level's file.
    pub removed_from_other: bool,
    /// Whether entries of the Node package `agent-beacon` gave way, in either file.
    pub replaced_node_package: bool,
    /// Whether a command that the user has adapted was left as it is, in either file.
    pub kept_adapted: bool,
}

/// Whose an entry in the settings is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// It is just as `init` writes it, for some path and port.
    Init,
    /// It runs this program in a way of the user's own.
    Adapted,
    NodePackage,
    Other,
}

/// A file's new text, and whose entries it had before.
struct Edit {
    text: String,
    found: Vec<Owner>,
}

/// Enters `program` in `file`, and takes it out of `other_level`, where it would run a second time.
/// Neither is written unless both can be read and understood.
pub fn install(
    agent: Agent,
    program: &Program,
    file: &Path,
    other_level: &Path,
) -> Result<Installed, Error> {
    install_instead_of(agent, program, file, &[other_level]).map(|(installed, _)| installed)
}

/// Like [`install`], for any number of other levels. It also returns those that it has changed.
pub fn install_instead_of<'a>(
    agent: Agent,
    program: &Program,
    file: &Path,
    other_levels: &[&'a Path],
) -> Result<(Installed, Vec<&'a Path>), Error> {
    type Editor = fn(&str, &Program) -> Result<Edit, String>;
    let (add, remove): (Editor, Editor) = match agent {
        Agent::ClaudeCode => (claude::add, claude::remove),
        Agent::Codex => (codex::add, codex::remove),
    };
    let file = SettingsFile::read(file)?;
    let Edit { text, mut found } = add(file.text(), program).map_err(|cause| file.error(cause))?;
    let mut removals: Vec<(&Path, SettingsFile, String)> = Vec::new();
    for &level in other_levels {
        let other = SettingsFile::read(level)?;
        if !other.is_same_as(&file) && !removals.iter().any(|(_, seen, _)| seen.is_same_as(&other))
        {
            let removed = remove(other.text(), program).map_err(|cause| other.error(cause))?;
            found.extend(removed.found);
            removals.push((level, other, removed.text));
        }
    }

    let changed = file.replace(&text)?;
    let mut left = Vec::new();
    for (level, other, text) in removals {
        left.extend(other.replace(&text)?.then_some(level));
    }
    let installed = Installed {
        changed,
        removed_from_other: !left.is_empty(),
        replaced_node_package: found.contains(&Owner::NodePackage),
        kept_adapted: found.contains(&Owner::Adapted),
    };
    Ok((installed, left))
}

impl Program {
    fn args(&self, subcommand: &str) -> Vec<String> {
        let mut args = vec!["presence".to_owned(), subcommand.to_owned()];
        if self.port != DEFAULT_PORT {
            args.extend(["--port".to_owned(), self.port.to_string()]);
        }
        args
    }

    /// Whether `path` is this program, here or where it was installed before.
    fn is_at(&self, path: &str) -> bool {
        let name = Path::new(path).file_name();
        // A release's own file may have the version in its name.
        let is_ours = name.is_some_and(|name| name.to_string_lossy().starts_with(PROGRAM_NAME));
        is_ours || name == Path::new(&self.path).file_name()
    }

    /// Whose entry runs `words`, where ours runs `subcommand` and the Node package's `scripts`.
    fn owner(&self, words: &[&str], subcommand: &str, scripts: &[&str]) -> Owner {
        match *words {
            [path, "presence", verb, ref flags @ ..] if self.is_at(path) && verb == subcommand => {
                match flags.strip_suffix(&ASKING).unwrap_or(flags) {
                    // A path such as `$HOME/bin/…` is meant to suit everybody who shares the file.
                    _ if !Path::new(path).is_absolute() && path != self.path => Owner::Adapted,
                    [] => Owner::Init,
                    ["--port", port] if port.parse::<u16>().is_ok() => Owner::Init,
                    _ => Owner::Adapted,
                }
            }
            ["node", script] if is_of_node_package(Path::new(script), scripts) => {
                Owner::NodePackage
            }
            _ => Owner::Other,
        }
    }
}

impl Owner {
    fn gives_way(self) -> bool {
        matches!(self, Self::Init | Self::NodePackage)
    }
}

/// Anybody's script can be called `hooks/stop.js`, so the package around it decides.
fn is_of_node_package(script: &Path, names: &[&str]) -> bool {
    let package = script.ancestors().nth(2).filter(|_| names.iter().any(|n| script.ends_with(n)));
    package.is_some_and(|package| {
        let manifest = fs::read(package.join("package.json")).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
        manifest["name"] == NODE_PACKAGE || package.ends_with(NODE_PACKAGE)
    })
}
