//! The five tools, as the official client sees them over stdio and over HTTP.

use serde_json::{Value, json};

use super::{KILN, copy_kiln_to};
use crate::{
    cli::terminal::{Terminal, assert_has},
    doors::python::Puppet,
    support::Directory,
};

/// The newest protocol, and the newest that has a handshake.
const MODES: [&str; 2] = ["auto", "legacy"];

struct Client {
    puppet: Puppet,
    /// What each order must say about the connection.
    connection: Value,
}

impl Client {
    async fn try_call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut order = self.connection.clone();
        (order["tool"], order["arguments"]) = (tool.into(), arguments);
        self.puppet.ask(order).await
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.try_call(tool, arguments).await;
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(result["isError"], false, "{result}");
        assert_eq!(result["structuredContent"], json!({ "result": text }));
        let answer: Value = text.parse().unwrap();
        assert_eq!(answer.to_string(), text, "it is not compact, with its keys in order");
        answer
    }

    async fn use_every_tool(&mut self) {
        let listed = self.puppet.ask(self.connection.clone()).await;
        let tools = listed["tools"].as_array().unwrap();
        assert_eq!(tools.len(), 5);
        assert!(tools.iter().all(|tool| tool["description"].is_string()), "{listed}");

        for (tool, arguments, field, expected) in [
            ("project_overview", json!({}), "/summary", "Fires pots on a schedule."),
            (
                "agent_onboarding",
                json!({ "task_hint": "ramps" }),
                "/relevant_files/0",
                "src/schedule.rs",
            ),
            ("search", json!({ "query": "开门" }), "/results/0/title", "Firing > 冷却"),
            ("explain_concept", json!({ "concept": "cone" }), "/status", "experimental"),
            ("guardrails", json!({}), "/required_checks/0", "make test"),
        ] {
            let answer = self.call(&format!("beacon_{tool}"), arguments).await;
            assert_eq!(answer.pointer(field).unwrap(), expected);
            assert!(answer["sources"][0]["line_start"].is_u64(), "{answer}");
        }

        let refusal = self.call("beacon_search", json!({ "query": "a", "limit": 101 })).await;
        let error =
            json!({ "code": "limit_result_limit", "message": "limit must be from 0 to 100" });
        assert_eq!(refusal, json!({ "ok": false, "tool": "beacon_search", "error": error }));
        let misuse = self.try_call("beacon_search", json!({ "qeury": "a" })).await;
        assert_eq!(misuse["isError"], true);
        assert_has(misuse["content"][0]["text"].as_str().unwrap(), "unknown field `qeury`");
    }
}

#[tokio::test]
async fn the_official_client_asks_over_stdio() {
    let server = json!({
        "command": env!("CARGO_BIN_EXE_beam-directory"),
        "args": ["knowledge", "serve"],
        "env": { "BEACON_MANIFEST_PATH": format!("{KILN}/beacon.yaml") },
    });
    for mode in MODES {
        let mut puppet = Puppet::start("mcp/stdio_puppet.py");
        puppet.ask(json!({ "server": server, "mode": mode })).await;
        let mut client = Client { puppet, connection: json!({}) };
        client.use_every_tool().await;
        client.puppet.ask(Value::Null).await;
    }
}

#[tokio::test]
async fn the_official_client_asks_what_the_command_has_published() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let terminal = Terminal::of(&alice);
    copy_kiln_to(&terminal.path(""));
    let url = terminal.json(&["knowledge", "publish"]).await["result"]["mcpUrl"].take();

    let connection = json!({ "url": url, "headers": {} });
    let mut client = Client { puppet: Puppet::start("mcp/puppet.py"), connection };
    for mode in MODES {
        client.connection["mode"] = mode.into();
        client.use_every_tool().await;
    }

    let sdk = beam_client::Directory::new(&terminal.url).unwrap();
    assert_eq!(sdk.knowledge(alice.id()).await.unwrap().documents, 2);
    terminal.run(&["knowledge", "unpublish"]).await;
    assert_eq!(sdk.knowledge(alice.id()).await.unwrap_err().code(), Some("NOT_FOUND"));
}
