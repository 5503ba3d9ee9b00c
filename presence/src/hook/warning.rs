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
        if guard == Guard::Off {
            return None;
        }
        let others = format!("⚠️ Beacon: {}.", phrase::list(&self.conflicts));
        let for_user = format!("{others} {}", self.risk());
        let mut specific = json!({
            "hookEventName": "PreToolUse",
            "additionalContext": format!("{others} {}", self.hindsight()),
        });
        if guard == Guard::Ask && self.is_about_git() {
            specific["permissionDecision"] = "ask".into();
            specific["permissionDecisionReason"] = for_user.as_str().into();
        }
        Some(json!({ "systemMessage": for_user, "hookSpecificOutput": specific }).to_string())
    }

    /// For the user, who sees it as the tool is called.
    fn risk(&self) -> String {
        match self.work {
            None => "That work touches this file too.".to_owned(),
            Some(Work::Rewrite(verb)) => format!(
                "`git {verb}` changes the working tree under them, and can destroy what they have \
                 not committed."
            ),
            Some(Work::AddAll) => "Staging everything takes in their unfinished changes.".into(),
            Some(Work::CommitAll) => {
                "Committing everything takes in their unfinished changes.".to_owned()
            }
            Some(Work::Build | Work::Deploy) => {
                "That job was started in the same directory.".to_owned()
            }
        }
    }

    /// For the model, which reads it only beside the tool's result. It states facts, because
    /// Claude may take an order from a hook for a prompt injection.
    fn hindsight(&self) -> String {
        const TAKEN_IN: &str = "may have taken in their unfinished changes";
        match self.work {
            None => "That work was under way when this edit was made, so the file may have \
                     changes of theirs, and this edit may have overwritten some."
                .to_owned(),
            Some(Work::Rewrite(verb)) => format!(
                "They were at work in this tree when `git {verb}` was called. If it ran, it may \
                 have destroyed what they had not committed, which the user would want to know."
            ),
            Some(Work::AddAll) => format!("Staging everything {TAKEN_IN}: `git status` shows it."),
            Some(Work::CommitAll) => {
                format!("Committing everything {TAKEN_IN}: `git show --stat` shows it.")
            }
            Some(Work::Build | Work::Deploy) => {
                "That job had been started in the same directory, so the two may have disturbed \
                 each other."
                    .to_owned()
            }
        }
    }
}
