//! `init`: which files it edits, and what the agents then run.

use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use super::desk::{Desk, feed};
use crate::cli::terminal::{assert_has, succeed};

const PROGRAM: &str = env!("CARGO_BIN_EXE_beam-directory");
const USERS_SETTINGS: &str = ".claude/settings.json";

fn hook_in(settings: impl AsRef<Path>) -> String {
    let settings: Value = fs::read_to_string(settings).unwrap().parse().unwrap();
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn the_command_that_init_writes_finds_the_daemon_and_asks_about_git() {
    let desk = Desk::new().await;
    let user = desk.home.join(USERS_SETTINGS);
    assert_has(&desk.run(&["init"]).await, user.to_str().unwrap());
    assert_has(&desk.run(&["init"]).await, "is already in");
    let command = hook_in(user);
    let hook = async |guard: &str, event: String| {
        let mut shell = desk.program("sh");
        shell.args(["-c", &command]).env_remove("BEACON_PORT").env("BEACON_GUARD", guard);
        String::from_utf8(feed(&mut shell, &event).await.stdout).unwrap()
    };

    hook("", desk.event("ann", "Write", json!({ "file_path": "a.rs" }))).await;

    assert_eq!(desk.activities().await[0].actor, "ann");
    let reset = || desk.event("bob", "Bash", json!({ "command": "git reset --hard" }));
    assert_has(&hook("", reset()).await, r#""permissionDecision":"ask""#);
    assert_eq!(hook("off", reset()).await, "");
}

#[tokio::test]
async fn a_project_gets_no_path_in_what_git_would_commit() {
    let desk = Desk::new().await;
    desk.run(&["init"]).await;
    let (user, shared) = (desk.home.join(USERS_SETTINGS), desk.file(".claude/settings.json"));
    fs::create_dir(desk.file(".claude")).unwrap();
    fs::copy(&user, &shared).unwrap();

    let said = desk.run(&["init", "--project"]).await;
    let (_, warning) = desk.outcome(&["init", "--project", "--codex"]).await;

    assert_has(&said, &format!("Took it out of {} and {shared}.", user.display()));
    assert_has(&hook_in(desk.file(".claude/settings.local.json")), PROGRAM);
    assert_has(&warning, "put beam-directory on PATH");
    let git = async |arguments: &[&str]| succeed(desk.program("git").args(arguments)).await;
    git(&["add", "--all"]).await;
    let staged = git(&["diff", "--cached"]).await;
    assert_has(&staged, "command = \"beam-directory\"");
    assert!(!staged.contains(PROGRAM), "{staged}");
    assert!(!desk.run(&["init", "--project", "--codex"]).await.contains("adapted"));

    assert_eq!(desk.outcome(&["init", "--project"]).await, (0, String::new()));
    git(&["add", "--force", ".claude"]).await;
    assert_has(&desk.outcome(&["init", "--project"]).await.1, "git would commit");
    assert_has(&desk.run(&["init"]).await, "settings.local.json.");
}

#[tokio::test]
async fn a_link_to_the_program_is_recorded_and_not_what_is_behind_it() {
    let desk = Desk::new().await;
    let (bin, link) = (desk.home.join("bin"), desk.home.join("bin/beam-directory"));
    fs::create_dir(&bin).unwrap();
    symlink(PROGRAM, &link).unwrap();

    for called in ["beam-directory", "../bin/beam-directory", link.to_str().unwrap()] {
        let script = format!("{called} presence init");
        succeed(desk.program("/bin/sh").args(["-c", &script]).env("PATH", &bin)).await;
        let command = hook_in(desk.home.join(USERS_SETTINGS));
        assert!(command.starts_with(&format!("{} presence", link.display())), "{command}");
    }
}

#[tokio::test]
async fn init_follows_the_agents_own_variables() {
    let desk = Desk::new().await;
    let dir = desk.home.join("elsewhere");

    succeed(desk.command(&["init"]).env("CLAUDE_CONFIG_DIR", &dir)).await;
    succeed(desk.command(&["init", "--codex"]).env("CODEX_HOME", &dir)).await;

    assert_has(&fs::read_to_string(dir.join("settings.json")).unwrap(), "presence hook");
    assert_has(&fs::read_to_string(dir.join("config.toml")).unwrap(), "[mcp_servers.beacon]");
}

#[tokio::test]
async fn the_users_own_file_gets_a_path_even_where_it_is_the_projects() {
    let desk = Desk::new().await;
    succeed(desk.command(&["init", "--project", "--codex"]).current_dir(&desk.home)).await;
    assert_has(&fs::read_to_string(desk.home.join(".codex/config.toml")).unwrap(), PROGRAM);
}
