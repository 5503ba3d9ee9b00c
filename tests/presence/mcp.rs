//! The MCP server, with the official client.

use std::fs;

use serde_json::{Value, json};

use super::desk::Desk;
use crate::{cli::terminal::assert_has, doors::python::Puppet};

struct Assistant(Puppet);

impl Assistant {
    /// `auto` takes the newest protocol, and `legacy` the newest that has a handshake.
    async fn at(desk: &Desk, mode: &str) -> Self {
        let server = json!({
            "command": env!("CARGO_BIN_EXE_beam-directory"),
            "args": ["presence", "mcp"],
            "cwd": desk.file("src"),
            "env": Value::from_iter(desk.variables()),
        });
        let mut puppet = Puppet::start("mcp/stdio_puppet.py");
        puppet.ask(json!({ "server": server, "mode": mode })).await;
        Self(puppet)
    }

    /// The answer's text, which must be an error's or not as `is_error` says.
    async fn call(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let result = self.0.ask(json!({ "tool": tool, "arguments": arguments })).await;
        assert_eq!(result["isError"], is_error, "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    async fn report(&mut self, arguments: Value) -> String {
        self.call("report_activity", arguments, false).await
    }

    async fn others(&mut self) -> String {
        self.call("get_activity", json!({}), false).await
    }
}

#[tokio::test]
async fn two_assistants_see_each_other_and_nothing_of_other_repositories() {
    let desk = Desk::new().await;
    let (mut ann, mut bob) =
        tokio::join!(Assistant::at(&desk, "auto"), Assistant::at(&desk, "legacy"));
    let (edit, done) = (
        json!({ "action": "editing", "target": desk.file("a.rs"), "exclusive": true }),
        json!({ "action": "editing", "target": desk.file("a.rs"), "done": true }),
    );
    assert_has(&ann.report(edit.clone()).await, "you hold the lease. Nobody else");
    desk.edited_by("next door", &desk.file("../shop2/a.rs")).await;

    assert_has(&ann.others().await, "Nobody else");
    let label = desk.activities().await.remove(0).actor_label;
    assert_eq!(
        bob.others().await,
        format!("- {label}: editing {}, holds the lease", desk.file("a.rs"))
    );
    assert_has(&bob.report(edit).await, &format!("someone else's, and this overlaps with {label}"));

    assert_has(&ann.report(done.clone()).await, "has ended");
    assert_has(&ann.report(done).await, "You had no activity");
    assert_has(&bob.others().await, "Nobody else");
    assert_has(&ann.others().await, "editing");
    bob.0.ask(Value::Null).await;
    assert_has(&ann.others().await, "Nobody else");
}

#[tokio::test]
async fn mistakes_and_a_missing_daemon_are_told_and_end_nothing() {
    let desk = Desk::new().await;
    fs::write(desk.home.join(".beacon"), "not a directory").unwrap();
    let mut ann = Assistant::at(&desk, "auto").await;

    let wrong = json!({ "action": "editing", "target": 7 });
    assert_has(&ann.call("report_activity", wrong, true).await, "target: invalid type");
    let vague = json!({ "action": "editing", "target": " " });
    assert_has(&ann.call("report_activity", vague, true).await, "target: say what");
    assert_has(&ann.call("get_activity", json!({}), true).await, "did not start");
    assert_eq!(ann.0.ask(json!({ "tool": "guess", "arguments": {} })).await["code"], -32602);

    let tools = ann.0.ask(json!({})).await["tools"].take();
    assert_eq!([&tools[0]["name"], &tools[1]["name"]], ["report_activity", "get_activity"]);
    assert_eq!(tools[0]["inputSchema"]["required"], json!(["action", "target"]));
}
