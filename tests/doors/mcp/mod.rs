//! `/mcp`: its tools through the official clients, and its transport through plain HTTP.

pub mod assistant;
mod files;
mod inbox;
mod long_work;
mod tools;
mod transport;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{Agent, Caller, eventually};

fn post(caller: &Caller, body: impl ToString) -> RequestBuilder {
    let request = caller.request(Method::POST, "/mcp").header("content-type", "application/json");
    request.header("accept", "application/json, text/event-stream").body(body.to_string())
}

fn call(tool: &str, arguments: Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })
}

/// Calls a tool by plain HTTP, which starts at once and needs no interpreter, and asserts that it
/// succeeds.
fn run(caller: &Caller, tool: &str, arguments: Value) -> impl Future<Output = Value> + use<> {
    let reply = Caller::dispatch(post(caller, call(tool, arguments)));
    async {
        let mut result = reply.await.ok()["result"].take();
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }
}

async fn until_reachable_by(agent: &Agent, way: Value) {
    eventually("the record shows it", async || agent.record().await["reachableBy"] == way).await;
}
