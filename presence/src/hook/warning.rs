//! What the hook tells Claude Code about conflicts.

use serde_json::json;

use super::Guard;
use crate::{phrase, shell::Work, wire::Activity};

/// The conflicts of one step.
pub struct Warning {
    /// `None` for an edit.
    pub work: Option<Work>,
    pub conflicts: Vec<Activity>,
}

impl Warning {
    pub fn is_about_git(&self) -> bool {
        matches!(self.work, Some(Work::Rewrite(_) | Work::AddAll | Work::CommitAll))
    }

    /// The hook's output. It never allows or denies: the user's own permission rules stay in force.
    pub fn output(&self, guard: Guard) -> Option<String> {
        let message = format!("⚠️ Beacon: {}. {}", phrase::list(&self.conflicts), self.advice());
        let output = match guard {
            Guard::Off => return None,
            Guard::Ask if self.is_about_git() => json!({
                "hookEventName": "PreToolUse",
                "permissionDecision": "ask",
                "permissionDecisionReason": message,
            }),
            Guard::Ask | Guard::Warn => {
                json!({ "hookEventName": "PreToolUse", "additionalContext": message })
            }
        };
        Some(json!({ "hookSpecificOutput": output }).to_string())
    }

    fn advice(&self) -> String {
        const NAME_FILES: &str = "would take in their unfinished changes: name your own files.";
        match self.work {
            None => "That work touches this file too: read it again before you change it, and \
                     keep what is not yours."
                .to_owned(),
            Some(Work::Rewrite(verb)) => format!(
                "`git {verb}` changes the working tree under them and can destroy what they have \
                 not committed: ask the user before you go on."
            ),
            Some(Work::AddAll) => format!("Staging everything {NAME_FILES}"),
            Some(Work::CommitAll) => format!("Committing everything {NAME_FILES}"),
            Some(Work::Build | Work::Deploy) => {
                "That job was started in the same directory: let it finish first.".to_owned()
            }
        }
    }
}
