//! The hook's entries in a `settings.json`, edited in place so that all else keeps its form.

use std::{fmt::Display, iter, path::Path};

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
    json,
};
use serde::de::IgnoredAny;

use super::{ASKING, Edit, Owner, Program};
use crate::shell;

/// Each event, with the tools that it is wanted for.
const EVENTS: [(&str, Option<&str>); 5] = [
    ("PreToolUse", Some("Edit|Write|MultiEdit|NotebookEdit|Bash")),
    ("Stop", None),
    ("StopFailure", None),
    ("SubagentStop", None),
    ("SessionEnd", None),
];

const NODE_SCRIPTS: [&str; 2] = ["hooks/pretooluse.js", "hooks/stop.js"];

/// Claude Code rejects a whole file for one comment or trailing comma.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_trailing_commas: false,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn add(text: &str, program: &Program) -> Result<Edit, String> {
    let root = parse(if text.trim().is_empty() { "{}\n" } else { text })?;
    let settings = root.object_value_or_create().ok_or("it must hold a JSON object")?;
    let events = match property(&settings, "hooks") {
        Some(hooks) => hooks.object_value().ok_or_else(|| misshapen(&hooks, "an object"))?,
        None => settings.object_value_or_set("hooks"),
    };
    // Before any edit, which would move the lines that an error names.
    let present: Result<Vec<_>, _> =
        EVENTS.iter().map(|(event, _)| groups_of(&events, event)).collect();
    let args = program.args("hook");
    let words = iter::once(&program.path).chain(&args).map(String::as_str).chain(ASKING);
    let command = shlex::try_join(words).map_err(|why| why.to_string())?;

    let mut found = Vec::new();
    for ((event, matcher), groups) in EVENTS.into_iter().zip(present?) {
        let groups = groups.unwrap_or_else(|| events.array_value_or_set(event));
        let handlers = Handler::all_in(&groups, program);
        found.extend(handlers.iter().map(|handler| handler.owner));
        // First, so that the array is never emptied and keeps its layout.
        if !handlers.iter().any(|handler| matches!(handler.owner, Owner::Init | Owner::Adapted)) {
            groups.append(group(matcher, &command));
        }
        for handler in handlers {
            match handler.owner {
                Owner::Init => handler.set_command(&command),
                Owner::NodePackage => handler.remove(),
                Owner::Adapted | Owner::Other => {}
            }
        }
    }
    Ok(Edit { text: root.to_string(), found })
}

pub fn remove(text: &str, program: &Program) -> Result<Edit, String> {
    let root = parse(text)?;
    let mut found = Vec::new();
    for (event, _) in EVENTS {
        if let Some(hooks) = root.object_value().and_then(|settings| property(&settings, "hooks"))
            && let Some(events) = hooks.object_value()
            && let Some(event) = property(&events, event)
            && let Some(groups) = event.array_value().filter(|groups| !groups.elements().is_empty())
        {
            let handlers = Handler::all_in(&groups, program);
            found.extend(handlers.iter().map(|handler| handler.owner));
            handlers.into_iter().filter(|h| h.owner.gives_way()).for_each(Handler::remove);
            if groups.elements().is_empty() {
                event.remove();
            }
            if events.properties().is_empty() {
                hooks.remove();
            }
        }
    }
    Ok(Edit { text: root.to_string(), found })
}

/// One command among those of a group that shares a matcher.
struct Handler {
    group: CstNode,
    siblings: CstArray,
    node: CstObject,
    command: String,
    owner: Owner,
}

impl Handler {
    fn all_in(groups: &CstArray, program: &Program) -> Vec<Self> {
        let in_group = |group: CstNode| {
            let siblings = property(&group.as_object()?, "hooks")?.array_value()?;
            Some(siblings.elements().into_iter().filter_map(move |node| {
                let node = node.as_object()?;
                let command = property(&node, "command")?.value()?.as_string_lit()?;
                let command = command.decoded_value().ok()?;
                let owner = owner(&command, program);
                Some(Self {
                    group: group.clone(),
                    siblings: siblings.clone(),
                    node,
                    command,
                    owner,
                })
            }))
        };
        groups.elements().into_iter().filter_map(in_group).flatten().collect()
    }

    fn set_command(&self, command: &str) {
        if let Some(old) = property(&self.node, "command").filter(|_| self.command != command) {
            old.set_value(command.into());
        }
    }

    fn remove(self) {
        self.node.remove();
        if self.siblings.elements().is_empty() {
            self.group.remove();
        }
    }
}

fn owner(command: &str, program: &Program) -> Owner {
    let runs_the_hook = || {
        shell::invocations(command, Path::new("/")).iter().any(|run| {
            program.is_at(&run.program) && run.args.windows(2).any(|w| w == ["presence", "hook"])
        })
    };
    let words = shlex::split(command).unwrap_or_default();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match program.owner(&words, "hook", &NODE_SCRIPTS) {
        Owner::Other if runs_the_hook() => Owner::Adapted,
        owner => owner,
    }
}

fn group(matcher: Option<&str>, command: &str) -> CstInputValue {
    match matcher {
        Some(matcher) => {
            json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] })
        }
        None => json!({ "hooks": [{ "type": "command", "command": command }] }),
    }
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    let rejected = |why: &dyn Display| {
        format!("{why}: Claude Code reads only JSON without comments or trailing commas")
    };
    let root = CstRootNode::parse(text, &SYNTAX).map_err(|why| rejected(&why))?;
    // That parser still takes more than JSON does, such as comments and no-break spaces.
    if !text.trim().is_empty() {
        serde_json::from_str::<IgnoredAny>(text).map_err(|why| rejected(&why))?;
    }
    Ok(root)
}

/// Of two with one name, JSON's readers take the last.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|found| found.decoded_name().as_deref() == Some(name))
}

fn groups_of(events: &CstObject, event: &str) -> Result<Option<CstArray>, String> {
    let groups =
        |event: CstObjectProp| event.array_value().ok_or_else(|| misshapen(&event, "an array"));
    property(events, event).map(groups).transpose()
}

fn misshapen(property: &CstObjectProp, expected: &str) -> String {
    let newlines = |node: CstNode| node.to_string().matches('\n').count();
    let path = property.ancestors().map(CstNode::from).chain([property.clone().into()]);
    let before = path.map(|node| node.previous_siblings().map(newlines).sum::<usize>());
    let line = 1 + before.sum::<usize>();
    format!("{:?} on line {line} must be {expected}", property.decoded_name().unwrap_or_default())
}
