//! `init` on settings as people have them.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails, in its helpers too")]

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
};

use beam_presence::{
    install::{Agent, Installed, Program, install},
    wire::DEFAULT_PORT,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const HOOK: &str = "/opt/beam-directory presence hook --default-guard ask";
const MATCHER: &str = "Edit|Write|MultiEdit|NotebookEdit|Bash";
const SERVER: &str = r#"[mcp_servers.beacon]
command = "/opt/beam-directory"
args = ["presence", "mcp"]
env_vars = ["BEACON_HOME", "BEACON_PORT", "BEACON_TTL_MS", "BEACON_LOG_LEVEL"]
"#;

struct Settings {
    agent: Agent,
    program: Program,
    file: PathBuf,
    other: PathBuf,
    dir: TempDir,
}

impl Settings {
    fn absent(agent: Agent) -> Self {
        let dir = TempDir::new().unwrap();
        let program = Program { path: "/opt/beam-directory".to_owned(), port: DEFAULT_PORT };
        let (file, other) = (dir.path().join("user/settings"), dir.path().join("project"));
        Self { agent, program, file, other, dir }
    }

    fn with(agent: Agent, text: impl ToString) -> Self {
        let settings = Self::absent(agent);
        fs::create_dir(settings.file.parent().unwrap()).unwrap();
        fs::write(&settings.file, text.to_string()).unwrap();
        settings
    }

    /// Also asserts that a second time changes nothing.
    fn install(&self) -> Installed {
        let run = || install(self.agent, &self.program, &self.file, &self.other).unwrap();
        let (installed, again) = (run(), run());
        assert!(!again.changed && !again.removed_from_other, "{}", self.text());
        installed
    }

    /// Moves the entries to the other level.
    fn uninstall(&self) -> Installed {
        install(self.agent, &self.program, &self.other, &self.file).unwrap()
    }

    /// Also asserts that the file is untouched.
    fn refusal(&self) -> String {
        let before = fs::read(&self.file).unwrap();
        let error = install(self.agent, &self.program, &self.file, &self.other).unwrap_err();
        assert_eq!(fs::read(&self.file).unwrap(), before);
        error.to_string()
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    fn hooks(&self) -> Value {
        self.text().parse::<Value>().unwrap()["hooks"].take()
    }
}

fn group(commands: &[&str]) -> Value {
    let handler = |command| json!({ "type": "command", "command": command });
    json!({ "hooks": commands.iter().map(handler).collect::<Value>() })
}

fn ours() -> Value {
    let mut before_tools = group(&[HOOK]);
    before_tools["matcher"] = MATCHER.into();
    let mut hooks = json!({ "PreToolUse": [before_tools] });
    for ending in ["Stop", "StopFailure", "SubagentStop", "SessionEnd"] {
        hooks[ending] = json!([group(&[HOOK])]);
    }
    hooks
}

#[test]
fn settings_that_are_absent_or_blank_are_made() {
    for settings in [Settings::absent(Agent::ClaudeCode), Settings::with(Agent::ClaudeCode, " \n")]
    {
        assert!(settings.install().changed);
        assert_eq!(settings.hooks(), ours());
        assert!(!settings.other.exists());
    }
    let settings = Settings::absent(Agent::Codex);
    settings.install();
    assert_eq!(settings.text(), SERVER);
}

#[test]
fn adding_and_removing_gives_back_every_byte() {
    let json = "{\n\t\"z\": 1.50,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t\
        {\"hooks\": [{\"command\": \"node \\\"/me/hooks/stop.js\\\"\"}]}\n\t\t]\n\t},\n\t\
        \"a\": \"\\u00fc\"\n}\n";
    let toml = "# mine\nz   = 1.50 # why\n\n[mcp_servers.docs]\ncommand = 'docs'\n\n[a]\nb = 1\n";
    for (agent, clean) in [(Agent::ClaudeCode, json), (Agent::Codex, toml)] {
        for saved in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
            let settings = Settings::with(agent, &saved);
            assert!(settings.install().changed);
            let text = settings.text();
            let bare_line_feeds = text.replace("\r\n", "").contains('\n');
            assert_eq!(bare_line_feeds, saved == clean, "{text:?}");

            assert!(settings.uninstall().removed_from_other);
            assert_eq!(settings.text(), saved);
        }
    }
}

#[test]
fn what_cannot_be_understood_is_refused_with_file_and_line() {
    for (agent, text, cause) in [
        (Agent::ClaudeCode, "{\n\"a\": 1\n\"b\": 2}", "on line 2"),
        (Agent::ClaudeCode, "{\"a\": 1,\n\n'b': 2}", "on line 3"),
        (
            Agent::ClaudeCode,
            "{\n// mine\n}",
            "line 2 column 1: Claude Code reads only JSON without comments",
        ),
        (Agent::ClaudeCode, "{\n\"a\": [1,]}", "Trailing commas are not allowed on line 2"),
        (Agent::ClaudeCode, "{\n\u{a0}\"a\": 1}", "line 2"),
        (Agent::ClaudeCode, "[]", "must hold a JSON object"),
        (Agent::ClaudeCode, "{\n\"hooks\": []}", "\"hooks\" on line 2 must be an object"),
        (
            Agent::ClaudeCode,
            "{\n\"hooks\": {\"PreToolUse\": [],\n\"Stop\": 1}}",
            "\"Stop\" on line 3",
        ),
        (Agent::Codex, "a = 1\nb = \n", "line 2"),
        (Agent::Codex, "mcp_servers = 1", "must be a table"),
        (Agent::Codex, "[mcp_servers.beacon]\ncommand = 'lighthouse'", "is another server"),
    ] {
        let settings = Settings::with(agent, text);
        let refusal = settings.refusal();
        assert!(refusal.starts_with(settings.file.to_str().unwrap()), "{refusal}");
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_broken_file_at_the_other_level_stops_both_edits() {
    let settings = Settings::with(Agent::ClaudeCode, "{}");
    fs::write(&settings.other, "{").unwrap();
    assert!(settings.refusal().starts_with(settings.other.to_str().unwrap()));
}

#[test]
fn one_file_at_both_levels_keeps_the_entries() {
    let settings = Settings::with(Agent::ClaudeCode, "{}");
    symlink(&settings.file, &settings.other).unwrap();
    settings.install();
    assert_eq!(settings.hooks(), ours());
}

#[test]
fn links_and_modes_survive() {
    let settings = Settings::with(Agent::ClaudeCode, "{}");
    let real = settings.dir.path().join("dotfile");
    fs::remove_file(&settings.file).unwrap();
    symlink("../dotfile", &settings.file).unwrap();
    for mode in [0o600, 0o664] {
        settings.install();
        fs::set_permissions(&real, Permissions::from_mode(mode)).unwrap();
        assert!(settings.uninstall().removed_from_other);
        assert!(settings.file.is_symlink());
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, mode);
    }
    fs::set_permissions(&real, Permissions::from_mode(0o444)).unwrap();
    assert!(settings.refusal().ends_with("it is read-only"));
}

#[test]
fn a_new_path_and_port_replace_the_old() {
    let program = Program { path: "/my $tools/beam-directory".to_owned(), port: 4600 };
    let claude = Settings::with(Agent::ClaudeCode, json!({ "hooks": ours() }));
    let claude = Settings { program: program.clone(), ..claude };
    claude.install();
    let command = "'/my $tools/beam-directory' presence hook --port 4600 --default-guard ask";
    assert_eq!(claude.hooks()["Stop"], json!([group(&[command])]));

    let codex = Settings::with(Agent::Codex, format!("{SERVER}env = {{ A = 'b' }}\n"));
    let codex = Settings { program, ..codex };
    codex.install();
    assert!(!codex.uninstall().removed_from_other);
    let moved = SERVER.replace("/opt", "/my $tools");
    let moved = moved.replace(r#""mcp"]"#, r#""mcp", "--port", "4600"]"#);
    assert_eq!(codex.text(), format!("{moved}env = {{ A = 'b' }}\n"));
}

#[test]
fn what_an_earlier_release_entered_is_brought_up_to_date() {
    let old = group(&["/opt/releases/beam-directory-0.1.0 presence hook"]);
    let mut hooks = json!({ "PreToolUse": [old], "Stop": [old] });
    hooks["PreToolUse"][0]["matcher"] = MATCHER.into();
    let claude = Settings::with(Agent::ClaudeCode, json!({ "hooks": hooks }));
    assert!(!claude.install().kept_adapted);
    assert_eq!(claude.hooks(), ours());

    let (old, _) = SERVER.split_once("env_vars").unwrap();
    let codex = Settings::with(Agent::Codex, old);
    codex.install();
    assert_eq!(codex.text(), SERVER);

    let codex = Settings::with(Agent::Codex, format!("{old}env_vars = [\"MINE\"]\n"));
    codex.install();
    assert!(!codex.uninstall().removed_from_other);
    assert_eq!(codex.text(), SERVER.replace("[\"BEACON", "[\"MINE\", \"BEACON"));
}

#[test]
fn a_command_that_the_user_adapted_is_neither_changed_nor_doubled() {
    for command in [
        "BEACON_GUARD=ask /old/beam-directory presence hook",
        "/old/beam-directory presence hook --guard ask",
        "$HOME/bin/beam-directory presence hook",
    ] {
        let stop = json!([group(&[command])]);
        let settings = Settings::with(Agent::ClaudeCode, json!({ "hooks": { "Stop": stop } }));
        assert!(settings.install().kept_adapted, "{command}");
        assert_eq!(settings.hooks()["Stop"], stop);
        settings.uninstall();
        assert_eq!(settings.hooks(), json!({ "Stop": stop }));
    }
}

#[test]
fn the_node_packages_entries_give_way_and_lookalikes_stay() {
    let checkout = TempDir::new().unwrap();
    fs::write(checkout.path().join("package.json"), r#"{"name":"agent-beacon"}"#).unwrap();
    let before_tools = format!("node \"{}/hooks/pretooluse.js\"", checkout.path().display());
    let uninstalled = "node \"/lib/node_modules/agent-beacon/hooks/stop.js\"";
    let (mine, echo) = ("node \"/me/hooks/stop.js\"", "echo beam-directory presence hook");
    let stop = group(&[mine, uninstalled, echo]);
    let hooks = json!({ "PreToolUse": [group(&[&before_tools])], "Stop": [stop] });
    let claude = Settings::with(Agent::ClaudeCode, json!({ "hooks": hooks }));
    assert!(claude.install().replaced_node_package);
    let mut expected = ours();
    expected["Stop"] = json!([group(&[mine, echo]), group(&[HOOK])]);
    assert_eq!(claude.hooks(), expected);

    let node = "[mcp_servers.beacon]\ncommand = 'node'\nargs = ['/x/agent-beacon/mcp/server.js']\n";
    let codex = Settings::with(Agent::Codex, node);
    assert!(codex.install().replaced_node_package);
    assert_eq!(codex.text(), SERVER);
}

#[test]
fn servers_in_an_inline_table_get_an_inline_neighbour() {
    let settings = Settings::with(Agent::Codex, "mcp_servers = { docs = { command = 'docs' } }\n");
    settings.install();
    let config: toml_edit::DocumentMut = settings.text().parse().unwrap();
    assert_eq!(config["mcp_servers"]["docs"]["command"].as_str(), Some("docs"));
    assert_eq!(config["mcp_servers"]["beacon"]["args"][1].as_str(), Some("mcp"));
}
