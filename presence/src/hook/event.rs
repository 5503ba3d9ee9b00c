//! What Claude Code writes to a hook, and what there is to report in it.

use std::{
    env,
    io::{self, BufRead, BufReader, Read},
    path::PathBuf,
};

use serde::Deserialize;

use crate::{
    bom,
    shell::{self, Operation, Work},
    wire::Report,
};

/// `Write` passes the whole file, which is skipped without being kept.
const MAX_EVENT_BYTES: u64 = 64 * 1024 * 1024;
const MAX_OPERATIONS: usize = 8;
const LABEL_CHARS: usize = 8;
const DETAIL_CHARS: usize = 120;

const EDIT_TTL_MS: u64 = 180_000;
const GIT_TTL_MS: u64 = 30_000;
const JOB_TTL_MS: u64 = 600_000;

#[derive(Deserialize)]
pub struct Event {
    #[serde(default)]
    pub hook_event_name: Moment,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Option<ToolInput>,
}

#[derive(Default, Deserialize)]
pub enum Moment {
    #[default]
    PreToolUse,
    #[serde(alias = "SessionEnd")]
    Stop,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct ToolInput {
    #[serde(alias = "notebook_path")]
    file_path: Option<String>,
    command: Option<String>,
}

/// One thing that a tool is about to do.
pub struct Step {
    /// `None` for an edit.
    pub work: Option<Work>,
    pub report: Report,
}

impl Event {
    /// Returns at the closing brace, whether or not the input ends there.
    pub fn read(input: impl Read) -> io::Result<Self> {
        let mut input = BufReader::new(input.take(MAX_EVENT_BYTES));
        let mark = bom::length(input.fill_buf()?);
        input.consume(mark);
        Ok(Self::deserialize(&mut serde_json::Deserializer::from_reader(input))?)
    }

    pub fn actor(&self) -> &str {
        self.session_id.as_deref().filter(|id| !id.is_empty()).unwrap_or("unknown")
    }

    pub fn steps(&self) -> Vec<Step> {
        let (Some(tool), Some(input)) = (&self.tool_name, &self.tool_input) else { return vec![] };
        let cwd = self.cwd.clone().or_else(|| env::current_dir().ok()).unwrap_or_default();
        match (tool.as_str(), &input.file_path, &input.command) {
            ("Edit" | "Write" | "MultiEdit" | "NotebookEdit", Some(file), _) => {
                let (target, cwd) = (file.clone(), cwd.display().to_string());
                let report = Report { target, cwd, ..self.report("editing", EDIT_TTL_MS) };
                vec![Step { work: None, report }]
            }
            ("Bash", _, Some(script)) => {
                let operations = shell::operations(script, &cwd).into_iter().take(MAX_OPERATIONS);
                operations.map(|operation| self.step(operation, script)).collect()
            }
            _ => vec![],
        }
    }

    fn step(&self, Operation { work, dir }: Operation, script: &str) -> Step {
        let (report, scheme) = match work {
            Work::Rewrite(verb) => (self.report(&format!("git:{verb}"), GIT_TTL_MS), ""),
            Work::AddAll => (self.report("git:add-all", GIT_TTL_MS), ""),
            Work::CommitAll => (self.report("git:commit-all", GIT_TTL_MS), ""),
            Work::Build => (self.report("building", JOB_TTL_MS), "job://"),
            Work::Deploy => (self.report("deploying", JOB_TTL_MS), "job://"),
        };
        let cwd = dir.display().to_string();
        let detail = script.chars().take(DETAIL_CHARS).collect();
        let report = Report { target: format!("{scheme}{cwd}"), cwd, detail, ..report };
        Step { work: Some(work), report }
    }

    fn report(&self, action: &str, ttl_ms: u64) -> Report {
        Report {
            actor: self.actor().to_owned(),
            actor_label: Some(self.actor().chars().take(LABEL_CHARS).collect()),
            action: action.to_owned(),
            ttl_ms: Some(ttl_ms),
            ..Report::default()
        }
    }
}
