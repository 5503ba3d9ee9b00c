//! Searches with an embeddings service, in the directory and over stdio.

use std::{io, sync::Arc};

use axum::{Json, Router, extract::State, http::StatusCode, routing::post};
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::{KILN, kiln};
use crate::{
    accounts::found_acme,
    doors::python::Puppet,
    support::{Agent, Caller, Directory, eventually},
};

/// It shares no word with the project.
const QUESTION: &str = "chilling";

#[derive(Default)]
struct Log {
    is_down: bool,
    embedded: Vec<String>,
}

/// Knows that chilling is 冷却, and refuses any text about poison.
struct Model {
    url: String,
    log: Arc<Mutex<Log>>,
    _serving: AbortOnDropHandle<io::Result<()>>,
}

impl Model {
    async fn start() -> Self {
        let (listener, log) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::default());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let app = Router::new().route("/embeddings", post(embed)).with_state(Arc::clone(&log));
        let serving = tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, log, _serving: AbortOnDropHandle::new(serving) }
    }

    async fn directory(&self) -> Directory {
        Directory::with_flags(&["--embeddings-url", &self.url, "--embeddings-model=small"]).await
    }

    fn times_embedded(&self, part: &str) -> usize {
        self.log.lock().embedded.iter().filter(|text| text.contains(part)).count()
    }
}

async fn embed(
    State(log): State<Arc<Mutex<Log>>>,
    Json(mut request): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    let texts: Vec<String> = serde_json::from_value(request["input"].take()).unwrap();
    if log.lock().is_down {
        return Err(StatusCode::SERVICE_UNAVAILABLE);
    }
    if texts.iter().any(|text| text.contains("poison")) {
        return Err(StatusCode::BAD_REQUEST);
    }
    let embedding = |text: &String| {
        let is_about_cooling = text.contains(QUESTION) || text.contains("冷却");
        let axis = if is_about_cooling { 0 } else { text.len().min(1001) };
        json!({ "embedding": Vec::from_iter((0..1002).map(|at| u8::from(at == axis))) })
    };
    let data = Value::from_iter(texts.iter().map(embedding));
    log.lock().embedded.extend(texts);
    Ok(Json(json!({ "data": data })))
}

async fn publish(agent: &Agent, readme: &str) {
    let docs = json!({ "README.md": readme, "docs/firing.md": kiln("docs/firing.md") });
    let publication = json!({ "manifest": kiln("beacon.yaml"), "docs": docs });
    agent.put(&agent.path("/knowledge"), publication).await.ok();
}

/// As `agent`, about its own publication.
async fn search(agent: &Agent, query: &str) -> Value {
    let params = json!({ "name": "beacon_search", "arguments": { "query": query } });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let request = agent.request(Method::POST, &agent.path("/knowledge/mcp"));
    let request = request.header("accept", "application/json, text/event-stream").json(&call);
    answer_in(&Caller::dispatch(request).await.ok()["result"])
}

fn answer_in(result: &Value) -> Value {
    result["content"][0]["text"].as_str().unwrap().parse().unwrap()
}

async fn comes_to_find_cooling(mut search: impl AsyncFnMut() -> Value) {
    eventually("it ranks by meaning", async || search().await["ranked_by"] == "meaning").await;
    let answer = search().await;
    let [found] = answer["results"].as_array().unwrap().as_slice() else { panic!("{answer}") };
    assert_eq!(found["title"], "Firing > 冷却");
    assert_eq!(found["why_relevant"], "it is close in meaning");
    assert_eq!(answer["confidence"], "medium");
}

#[tokio::test]
async fn a_publication_is_embedded_once_and_is_found_by_words_without_the_service() {
    let model = Model::start().await;
    let directory = model.directory().await;
    let alice = directory.agent("alice").await;
    publish(&alice, &format!("# Lead\nA poison.\n{}", "# Clay\nMud.\n".repeat(20))).await;

    comes_to_find_cooling(async || search(&alice, QUESTION).await).await;

    assert_eq!(model.times_embedded("Mud."), 20);
    assert_eq!(search(&alice, "lead").await["results"][0]["title"], "Lead");
    assert_eq!(search(&alice, "zebra").await["results"], json!([]));
    model.log.lock().is_down = true;
    let by_words = search(&alice, "lead").await;
    assert_eq!(
        (by_words.get("ranked_by"), &by_words["results"][0]["title"]),
        (None, &"Lead".into())
    );
}

#[tokio::test]
async fn the_service_gets_nothing_of_a_private_org() {
    let model = Model::start().await;
    let directory = model.directory().await;
    let owner = found_acme(&directory).await;
    publish(&owner, "Pineapple.").await;
    owner.patch("/orgs/acme", json!({ "private": true })).await.ok();
    let eve = directory.agent("eve@beam.directory").await;
    publish(&eve, "Mud.").await;

    assert_eq!(search(&owner, "Pineapple").await["results"][0]["snippet"], "Pineapple.");
    comes_to_find_cooling(async || search(&eve, QUESTION).await).await;

    assert_eq!(search(&owner, "Pineapple").await.get("ranked_by"), None);
    assert_eq!(model.times_embedded("Pineapple"), 0);
}

#[tokio::test]
async fn the_command_uses_the_service_that_its_variables_name() {
    let model = Model::start().await;
    // As `docker run --env-file` hands it over.
    let quoted_url = format!("\"{}\"", model.url);
    let server = json!({
        "command": env!("CARGO_BIN_EXE_beam-directory"),
        "args": ["knowledge", "serve", format!("{KILN}/beacon.yaml")],
        "env": { "BEAM_EMBEDDINGS_URL": quoted_url, "BEAM_EMBEDDINGS_MODEL": "small" },
    });
    let mut client = Puppet::start("mcp/stdio_puppet.py");
    client.ask(json!({ "server": server, "mode": "auto" })).await;

    let call = json!({ "tool": "beacon_search", "arguments": { "query": QUESTION } });
    comes_to_find_cooling(async || answer_in(&client.ask(call.clone()).await)).await;
    client.ask(Value::Null).await;
}
