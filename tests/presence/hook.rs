//! The hook, as Claude Code runs it.

use std::{collections::BTreeSet, ffi::OsStr, fs, os::unix::ffi::OsStrExt, process::Stdio};

use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpListener, process::Command};

use super::desk::{Desk, feed};
use crate::{
    cli::terminal::assert_has,
    support::{eventually, patiently},
};

/// Asserts that it exits with 0 and has nothing on stderr. `Null` if it prints nothing at all.
async fn answer(hook: &mut Command, event: &str) -> Value {
    let output = feed(hook, event).await;
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    if output.stdout.is_empty() {
        return Value::Null;
    }
    let mut printed: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_has(printed["systemMessage"].as_str().unwrap(), "⚠️ Beacon: ");
    let answer = printed["hookSpecificOutput"].take();
    assert_eq!(answer["hookEventName"], "PreToolUse");
    answer
}

impl Desk {
    fn edit(&self, session: &str, file: &str) -> String {
        self.event(session, "Edit", json!({ "file_path": self.file(file) }))
    }

    fn bash(&self, session: &str, command: &str) -> String {
        self.event(session, "Bash", json!({ "command": command }))
    }

    /// What the hook adds to the model's context.
    async fn warning(&self, event: &str) -> String {
        match answer(&mut self.command(&["hook"]), event).await {
            Value::Null => String::new(),
            answer => answer["additionalContext"].as_str().unwrap().to_owned(),
        }
    }

    /// Sends `event`, and returns who is left.
    async fn actors_after(&self, event: Value) -> Vec<String> {
        assert_eq!(self.warning(&event.to_string()).await, "");
        let actors = self.activities().await.into_iter().map(|work| work.actor);
        actors.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// A hook with the deadline that users have.
    fn hurried_hook(&self) -> Command {
        let mut hook = self.command(&["hook"]);
        hook.env_remove("BEACON_HOOK_TIMEOUT_MS");
        hook
    }
}

#[tokio::test]
async fn the_first_edit_starts_the_daemon_and_the_second_is_warned_until_the_turn_ends() {
    let desk = Desk::new().await;

    assert_eq!(desk.warning(&desk.edit("ann-0123456789", "src/cart.rs")).await, "");

    let [edit] = desk.activities().await.try_into().unwrap();
    assert_eq!((&*edit.actor_label, &*edit.action, edit.ttl_ms), ("ann-0123", "editing", 180_000));
    let notebook = json!({ "notebook_path": desk.file("src/../src/cart.rs") });
    let saved_on_windows = format!("\u{feff}{}\r\n", desk.event("bob", "NotebookEdit", notebook));
    let warning = desk.warning(&saved_on_windows).await;
    assert!(warning.starts_with("⚠️ Beacon: ann-0123 (editing shop/src/cart.rs). "), "{warning}");

    for (moment, left) in [("SubagentStop", 2), ("Stop", 1)] {
        let stop = json!({ "hook_event_name": moment, "session_id": "ann-0123456789" });
        assert_eq!(desk.warning(&stop.to_string()).await, "");
        assert_eq!(desk.activities().await.len(), left);
    }
    assert_eq!(desk.warning(&desk.edit("bob", "src/cart.rs")).await, "");
}

/// `event` as it comes from a subagent.
fn from_subagent(id: &str, event: &str) -> String {
    let mut event: Value = event.parse().unwrap();
    (event["agent_id"], event["agent_type"]) = (id.into(), "Explore".into());
    event.to_string()
}

#[tokio::test]
async fn subagents_are_warned_of_each_other_and_end_one_by_one() {
    let desk = Desk::new().await;
    let (edit, reset) = (desk.edit("ann", "a.rs"), desk.bash("ann", "git reset --hard"));
    assert_eq!(desk.warning(&from_subagent("agent-000001", &edit)).await, "");
    let first = "ann/Explore:000001 (editing";
    assert_has(&desk.warning(&from_subagent("two", &edit)).await, first);
    assert_has(&desk.warning(&from_subagent("two", &reset)).await, first);
    assert_has(&desk.warning(&edit).await, first);

    let running = json!([{ "type": "shell" }, { "type": "subagent" }]);
    let stop =
        json!({ "hook_event_name": "Stop", "session_id": "ann", "background_tasks": running });
    assert_eq!(desk.actors_after(stop).await, ["ann/agent-000001", "ann/two"]);
    let stop = json!({ "hook_event_name": "SubagentStop", "session_id": "ann", "agent_id": "two" });
    assert_eq!(desk.actors_after(stop).await, ["ann/agent-000001"]);
}

#[tokio::test]
async fn each_ending_ends_all_that_cannot_be_running() {
    let desk = Desk::new().await;
    desk.edited_by("anna", "elsewhere").await;
    for (moment, tasks, left) in [
        ("Stop", Value::Null, &["ann/one", "anna"][..]),
        ("StopFailure", Value::Null, &["ann/one", "anna"]),
        ("Stop", json!([{ "type": "shell" }]), &["anna"]),
        ("SessionEnd", Value::Null, &["anna"]),
    ] {
        desk.warning(&desk.edit("ann", "a.rs")).await;
        desk.warning(&from_subagent("one", &desk.edit("ann", "b.rs"))).await;
        let end =
            json!({ "hook_event_name": moment, "session_id": "ann", "background_tasks": tasks });
        assert_eq!(desk.actors_after(end).await, left, "{moment}");
    }
}

#[tokio::test]
async fn git_is_warned_about_the_tree_that_it_will_run_in() {
    let desk = Desk::new().await;
    desk.edited_by("ann", &desk.file("README.md")).await;

    for harmless in ["git stash list", "echo git stash", "git -C ../shop2 stash"] {
        assert_eq!(desk.warning(&desk.bash("bob", harmless)).await, "", "{harmless}");
    }
    for (command, advice) in [
        ("cd src && git -c a=b pull", "`git pull`"),
        ("cd ../shop2; git -C ../shop add -A", "Staging everything"),
    ] {
        let warning = desk.warning(&desk.bash("bob", command)).await;
        assert_has(&warning, "ann (editing");
        assert_has(&warning, advice);
    }
    let pull = desk.activities().await.into_iter().find(|work| work.action == "git:pull").unwrap();
    assert_eq!([pull.target, pull.cwd], [desk.file("src"), desk.file("src")]);
    assert_eq!((&*pull.detail, pull.ttl_ms), ("cd src && git -c a=b pull", 30_000));
}

#[tokio::test]
async fn every_step_is_reported_and_the_gravest_is_warned_of() {
    let desk = Desk::new().await;
    assert_eq!(desk.warning(&desk.bash("ann", "make")).await, "");
    desk.edited_by("ann", &desk.file("README.md")).await;

    assert_has(&desk.warning(&desk.bash("bob", "cargo build")).await, "ann (building");
    assert_has(&desk.warning(&desk.bash("cem", "make && git stash")).await, "`git stash`");

    let of_cem = desk.activities().await.into_iter().filter(|work| work.actor == "cem");
    assert_eq!(of_cem.map(|work| work.action).collect::<Vec<_>>(), ["building", "git:stash"]);
}

#[tokio::test]
async fn the_guard_asks_about_git_alone_or_only_reports() {
    let desk = Desk::new().await;
    desk.edited_by("ann", &desk.file("a.rs")).await;
    let (edit, git) = (desk.edit("bob", "a.rs"), desk.bash("bob", "git reset --hard"));
    let guarded = async |guard: &str, event: &str| {
        answer(desk.command(&["hook"]).env("BEACON_GUARD", guard), event).await
    };

    assert_eq!(guarded("off", &edit).await, Value::Null);
    assert_eq!(desk.activities().await[1].actor, "bob");

    let question = guarded(" Ask ", &git).await;
    assert_eq!(question["permissionDecision"], "ask");
    assert_has(question["permissionDecisionReason"].as_str().unwrap(), "can destroy");
    assert_has(question["additionalContext"].as_str().unwrap(), "may have destroyed");
    for (guard, event) in [("ask", &edit), ("", &git), ("loud", &git)] {
        let answer = guarded(guard, event).await;
        assert!(answer["additionalContext"].is_string() && answer["permissionDecision"].is_null());
    }
}

#[tokio::test]
async fn proxies_and_the_directorys_settings_do_not_matter() {
    let desk = Desk::new().await;
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    let mut hook = desk.command(&["hook"]);
    hook.envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &url)));
    hook.env("BEAM_URL", "::broken").env("BEAM_IDENTITY", "absent.json");

    answer(&mut hook, &desk.edit("ann", "a.rs")).await;

    assert_eq!(desk.activities().await.len(), 1);
    assert_eq!(desk.client().health().await.unwrap().unwrap().sharing, None);
}

#[tokio::test]
async fn wrong_usage_never_blocks_the_tool() {
    let desk = Desk::new().await;
    let mut wrong = [&["hook", "--nonsense"][..], &["--nonsense", "hook"], &["hook"], &["hook"]]
        .map(|arguments| desk.command(arguments));
    wrong[2].env("BEACON_PORT", "many");
    wrong[3].env("BEAM_URL", OsStr::from_bytes(b"\xff"));

    for hook in &mut wrong {
        let output = feed(hook, "").await;
        assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
        assert_has(&String::from_utf8_lossy(&output.stderr), "error: ");
    }
    assert_eq!(desk.outcome(&["run", "hook"]).await.0, 2);
}

#[tokio::test]
async fn failures_are_logged_and_not_printed() {
    let desk = Desk::new().await;
    for event in ["", "[]", "{\"tool_name\":", &desk.event("ann", "Edit", json!(7))] {
        assert_eq!(desk.warning(event).await, "");
    }
    fs::create_dir(desk.home.join(".beacon/daemon.lock")).unwrap();

    assert_eq!(desk.warning(&desk.edit("ann", "a.rs")).await, "");

    let log = desk.run(&["logs"]).await;
    assert_eq!(log.matches("[warn] hook: nothing was checked").count(), 5, "{log}");
    assert_has(&log, "did not start: cannot use");
}

#[tokio::test]
async fn an_event_is_handled_although_stdin_stays_open_or_is_huge() {
    let desk = Desk::new().await;
    let mut hook = desk.command(&["hook"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = hook.stdin.take().unwrap();
    stdin.write_all(desk.edit("ann", "a.rs").as_bytes()).await.unwrap();
    assert!(patiently("the hook ends", hook.wait()).await.unwrap().success());

    let write = json!({ "content": "x".repeat(3_000_000), "file_path": desk.file("a.rs") });
    assert_has(&desk.warning(&desk.event("bob", "Write", write)).await, "ann");
}

#[tokio::test]
async fn it_gives_up_on_silent_input_a_silent_daemon_and_an_endless_parse() {
    let desk = Desk::new().await;
    let mut hook = desk.hurried_hook().stdin(Stdio::piped()).spawn().unwrap();
    let _stdin = hook.stdin.take();
    assert!(patiently("the hook ends", hook.wait()).await.unwrap().success());

    let _silent = TcpListener::bind(desk.port.address).await.unwrap();
    let nested = ["(", "$(", "\"$(", "{ ", "[[ ! "].map(|opener| opener.repeat(25_000));
    for command in nested.iter().map(String::as_str).chain(["git stash"]) {
        assert_eq!(answer(&mut desk.hurried_hook(), &desk.bash("ann", command)).await, Value::Null);
    }
    // Had it waited for the call's own timeout, it would have logged that.
    assert!(!desk.run(&["logs"]).await.contains("does not answer"));
    let is_logged = async || {
        answer(&mut desk.hurried_hook(), &desk.edit("ann", "a.rs")).await;
        desk.run(&["logs"]).await.contains("[warn] hook: gave up after 250ms")
    };
    eventually("giving up is logged", is_logged).await;
}
