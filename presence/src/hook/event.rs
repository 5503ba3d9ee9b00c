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
const AGENT_TYPE_CHARS: usize = 20;
const AGENT_ID_CHARS: usize = 6;
const DETAIL_CHARS: usize = 120;

const EDIT_TTL_MS: u64 = 180_000;
const GIT_TTL_MS: u64 = 30_000;
const JOB_TTL_MS: u64 = 600_000;

#[derive(Deserialize)]
pub struct Event {
    #[serde(default)]
    hook_event_name: Moment,
    session_id: Option<String>,
    /// Only in a subagent, which has the `session_id` of its parent.
    agent_id: Option<String>,
    agent_type: Option<String>,
    /// What goes on after a `Stop`. Absent where Claude Code cannot tell.
    background_tasks: Option<Vec<BackgroundTask>>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Option<ToolInput>,
}

#[derive(Default, Deserialize)]
enum Moment {
    #[default]
    PreToolUse,
    #[serde(alias = "StopFailure")]
    Stop,
    SubagentStop,
    SessionEnd,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct BackgroundTask {
    r#type: Option<String>,
}

/// What an event says about the work of its [actor](Event::actor).
pub enum News {
    /// It is about to use a tool.
    Steps(Vec<Step>),
    /// It has ended.
    Ended,
    /// It has ended, and so has that of all its subagents.
    AllEnded,
    Nothing,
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

    /// `SESSION`, or `SESSION/AGENT` for a subagent.
    pub fn actor(&self) -> String {
        match self.subagent() {
            Some(agent) => format!("{}/{agent}", self.session()),
            None => self.session().to_owned(),
        }
    }

    /// Whether `actor` is a subagent of this event's session.
    pub fn is_parent_of(&self, actor: &str) -> bool {
        actor.strip_prefix(self.session()).is_some_and(|rest| rest.starts_with('/'))
    }

    pub fn news(&self) -> News {
        match (&self.hook_event_name, self.subagent()) {
            (Moment::PreToolUse, _) => News::Steps(self.steps()),
            (Moment::Stop | Moment::SubagentStop | Moment::SessionEnd, Some(_)) => News::Ended,
            (Moment::Stop, None) if self.may_leave_subagents() => News::Ended,
            (Moment::Stop | Moment::SessionEnd, None) => News::AllEnded,
            (Moment::SubagentStop, None) | (Moment::Other, _) => News::Nothing,
        }
    }

    fn session(&self) -> &str {
        self.session_id.as_deref().filter(|id| !id.is_empty()).unwrap_or("unknown")
    }

    fn subagent(&self) -> Option<&str> {
        self.agent_id.as_deref().filter(|id| !id.is_empty())
    }

    /// Where none is left, a `Stop` stands in for each `SubagentStop` that the hook did not get.
    fn may_leave_subagents(&self) -> bool {
        let is_command =
            |task: &BackgroundTask| matches!(task.r#type.as_deref(), Some("shell" | "monitor"));
        !self.background_tasks.as_ref().is_some_and(|tasks| tasks.iter().all(is_command))
    }

    /// Such as `4f1c09ab`, or `4f1c09ab/Explore:77e2d0` for a subagent.
    fn label(&self) -> String {
        let session: String = self.session().chars().take(LABEL_CHARS).collect();
        let Some(id) = self.subagent() else { return session };
        let kind = self.agent_type.as_deref().filter(|kind| !kind.is_empty()).unwrap_or("agent");
        let kind: String = kind.chars().take(AGENT_TYPE_CHARS).collect();
        // The end, since IDs may all begin with `agent-`.
        let id = &id[id.ceil_char_boundary(id.len().saturating_sub(AGENT_ID_CHARS))..];
        format!("{session}/{kind}:{id}")
    }

    fn steps(&self) -> Vec<Step> {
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
            actor: self.actor(),
            actor_label: Some(self.label()),
            action: action.to_owned(),
            ttl_ms: Some(ttl_ms),
            ..Report::default()
        }
    }
}
