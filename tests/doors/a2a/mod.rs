//! The cards and endpoints of A2A: through the official libraries, and through plain HTTP.

mod cards;
mod client;
mod files;
pub mod library;
mod push;
pub mod streams;
mod wire;

use serde_json::{Value, json};

use crate::support::{Agent, Caller, Reply};

/// The parameters of `SendMessage`, with `fields` added to its message.
pub fn say(text: &str, fields: Value) -> Value {
    let mut message =
        json!({ "messageId": "m1", "role": "ROLE_USER", "parts": [{ "text": text }] });
    for (name, value) in fields.as_object().unwrap() {
        message[name] = value.clone();
    }
    json!({ "message": message })
}

/// One call, without a library.
fn rpc(
    caller: &Caller,
    agent: &Agent,
    method: &str,
    params: Value,
) -> impl Future<Output = Reply> + use<> {
    let call = json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params });
    caller.post(&agent.path("/a2a?A2A-Version=1.0"), call)
}

/// Sends a message that does not wait for its answer, and returns the task's ID.
async fn start_task(caller: &Caller, agent: &Agent) -> String {
    let mut params = say("Hi", json!({}));
    params["configuration"] = json!({ "returnImmediately": true });
    id_of(&rpc(caller, agent, "SendMessage", params).await.ok()["result"])
}

#[track_caller]
pub fn id_of(reply: &Value) -> String {
    reply["task"]["id"].as_str().unwrap_or_else(|| panic!("no task in {reply}")).to_owned()
}

/// A worker's report, with the fields of `content`.
pub async fn report(worker: &Agent, task: &str, run: &str, seq: u64, mut content: Value) {
    (content["run"], content["seq"]) = (json!(run), json!(seq));
    worker.post(&format!("/intents/{task}/progress"), content).await.ok();
}

pub async fn answer(worker: &Agent, task: &str, payload: Value) {
    worker.post(&format!("/intents/{task}/result"), worker.result(task, payload)).await.ok();
}

#[track_caller]
fn assert_error(reply: &Value, code: i32, cause: &str) {
    assert_eq!(reply["error"]["code"], code, "{reply}");
    assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
}
