//! `presence init`: which files to edit, and what to say about it.

use std::{
    env,
    path::{self, PathBuf},
};

use anyhow::{Context, Result};
use beam_presence::install::{self, Agent, Program};
use clap::Args;
use serde_json::json;

use super::endpoint::Endpoint;
use crate::support::output::{Output, Text};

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
        let (agent, what, dir, variable, name) = if self.codex {
            (Agent::Codex, "MCP server", ".codex", "CODEX_HOME", "config.toml")
        } else {
            (Agent::ClaudeCode, "hook", ".claude", "CLAUDE_CONFIG_DIR", "settings.json")
        };
        let user = path::absolute(user_dir(variable, dir)?.join(name))?;
        let project = env::current_dir()?.join(dir).join(name);
        let (file, other) = if self.project { (project, user) } else { (user, project) };
        let path = env::current_exe()?.into_os_string().into_string().ok();
        let path = path.context("the path of this program is not text in UTF-8")?;

        let done = install::install(agent, &Program { path, port: endpoint.port }, &file, &other)?;

        let (file, other) = (file.display(), other.display());
        let lines = [
            (done.changed, format!("Entered the {what} in {file}. New sessions will use it.")),
            (!done.changed, format!("The {what} is already in {file}.")),
            (done.removed_from_other, format!("Took it out of {other}.")),
            (done.replaced_node_package, "It takes the place of agent-beacon's.".to_owned()),
            (done.kept_adapted, "A command that you have adapted was left as it is.".to_owned()),
        ];
        let lines = lines.iter().filter_map(|(applies, line)| applies.then_some(line));
        let mut value = json!(done);
        value["file"] = file.to_string().into();
        output.show(&value, lines.fold(Text::new(), Text::line))
    }
}

fn user_dir(variable: &str, default_name: &str) -> Result<PathBuf> {
    let named = env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let dir = named.or_else(|| Some(env::home_dir()?.join(default_name)));
    dir.with_context(|| format!("there is no home directory: set {variable}"))
}
