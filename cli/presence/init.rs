//! `presence init`: which files to edit, and what to say about it.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result};
use beam_presence::install::{self, Agent, Program};
use clap::Args;
use serde_json::json;

use super::{endpoint::Endpoint, own_path};
use crate::support::output::{self, Output, Text};

const PROGRAM: &str = "beam-directory";

/// One person's settings for a project.
const CLAUDE_LOCAL: &str = ".claude/settings.local.json";
/// Those that a team commits.
const CLAUDE_SHARED: &str = ".claude/settings.json";
/// Codex has no personal file for a project.
const CODEX_SHARED: &str = ".codex/config.toml";

#[derive(Args)]
pub struct Init {
    /// For the project in this directory alone, instead of all of the user's
    #[arg(long)]
    project: bool,

    /// Give Codex the MCP server, instead of Claude Code the hook
    #[arg(long)]
    codex: bool,
}

impl Init {
    pub fn run(self, endpoint: Endpoint, output: Output) -> Result<()> {
        let (agent, what) =
            if self.codex { (Agent::Codex, "MCP server") } else { (Agent::ClaudeCode, "hook") };
        let here = env::current_dir()?;
        let mut others = levels(agent, &here)?;
        let file = others.remove(usize::from(self.project));
        let others: Vec<&Path> = others.iter().map(PathBuf::as_path).collect();
        // In the home folder, Codex's file for the project is the user's own.
        let in_project = self.project && !(self.codex && is_home(&here));
        let is_shared = in_project && self.codex;
        let path = if is_shared { PROGRAM.to_owned() } else { own_path::as_called()? };

        let program = Program { path, port: endpoint.port };
        let (done, left) = install::install_instead_of(agent, &program, &file, &others)?;

        if in_project && let Some(warning) = settle_in_project(agent, &here) {
            output::note(format_args!("warning: {warning}"));
        }
        let left: Vec<_> = left.iter().map(|other| other.display().to_string()).collect();
        let (file, left) = (file.display(), left.join(" and "));
        let lines = [
            (done.changed, format!("Entered the {what} in {file}. New sessions will use it.")),
            (!done.changed, format!("The {what} is already in {file}.")),
            (done.removed_from_other, format!("Took it out of {left}.")),
            (done.replaced_node_package, "It takes the place of agent-beacon's.".to_owned()),
            (done.kept_adapted, "A command that you have adapted was left as it is.".to_owned()),
        ];
        let lines = lines.iter().filter_map(|(applies, line)| applies.then_some(line));
        let mut value = json!(done);
        value["file"] = file.to_string().into();
        output.show(&value, lines.fold(Text::new(), Text::line))
    }
}

/// The user's file, the one for the project in `here`, and any other that may have entries.
fn levels(agent: Agent, here: &Path) -> Result<Vec<PathBuf>> {
    let (user, project) = match agent {
        Agent::ClaudeCode => (
            user_dir("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json"),
            &[CLAUDE_LOCAL, CLAUDE_SHARED][..],
        ),
        Agent::Codex => {
            (user_dir("CODEX_HOME", ".codex")?.join("config.toml"), &[CODEX_SHARED][..])
        }
    };
    Ok([path::absolute(user)?].into_iter().chain(project.iter().map(|it| here.join(it))).collect())
}

/// Sees to it that the project's file suits a team. Returns what is left for the user to do.
fn settle_in_project(agent: Agent, here: &Path) -> Option<String> {
    match agent {
        Agent::ClaudeCode => match install::keep_out_of_git(here, CLAUDE_LOCAL) {
            Ok(false) => None,
            Ok(true) => Some(format!("git would commit {CLAUDE_LOCAL}, with this machine's path")),
            Err(why) => Some(format!("add {CLAUDE_LOCAL} to .gitignore, since this failed: {why}")),
        },
        Agent::Codex => own_path::on_path(PROGRAM.as_ref()).is_none().then(|| {
            format!("{CODEX_SHARED} is for a whole team, so it has no path: put {PROGRAM} on PATH")
        }),
    }
}

fn is_home(dir: &Path) -> bool {
    env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == dir)
}

fn user_dir(variable: &str, default_name: &str) -> Result<PathBuf> {
    let named = env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let dir = named.or_else(|| Some(env::home_dir()?.join(default_name)));
    dir.with_context(|| format!("there is no home directory: set {variable}"))
}
