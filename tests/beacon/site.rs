//! A mock of BoTTube and Moltbook on loopback, for both implementations. No real site is reached.

use std::{collections::HashMap, mem, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use beam_protocol::beacon::decode_text;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, process::Command};

use super::Home;
use crate::cli::terminal::succeed;

pub const API_KEY: &str = "key-of-the-mock";

#[derive(Default)]
struct Mock {
    requests: Vec<Value>,
    /// By path. Any other gets a plain success.
    answers: HashMap<String, (StatusCode, Value)>,
}

/// The mock, and a home in which both implementations are pointed at it.
pub struct Site {
    pub home: Home,
    url: String,
    mock: Arc<Mutex<Mock>>,
}

impl Site {
    pub async fn start() -> Self {
        let (home, mock) = (Home::with_key(), Arc::<Mutex<Mock>>::default());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let routes = Router::new().fallback(record).with_state(mock.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        let site = json!({ "base_url": url, "api_key": API_KEY });
        let settings = json!({ "bottube": site, "moltbook": site });
        home.write(".beacon/config.json", &settings.to_string());
        Self { home, url, mock }
    }

    pub fn answer(&self, path: &str, status: u16, body: Value) {
        self.mock.lock().answers.insert(path.to_owned(), (status.try_into().unwrap(), body));
    }

    /// Those that have come since the last call.
    pub fn requests(&self) -> Vec<Value> {
        mem::take(&mut self.mock.lock().requests)
    }

    /// Our command with the words of `line`.
    pub fn ours(&self, line: &str) -> Command {
        let mut command = self.home.ours(&[]);
        command.args(shlex::split(line).unwrap());
        for site in ["BOTTUBE", "MOLTBOOK"] {
            command.env(format!("{site}_URL"), &self.url).env(format!("{site}_API_KEY"), API_KEY);
        }
        command
    }

    pub fn theirs(&self, line: &str) -> Command {
        let mut command = self.home.theirs(&[]);
        command.args(shlex::split(line).unwrap());
        command
    }

    /// Runs both, ours with the time and the nonce of their envelope, and returns the requests.
    pub async fn assert_same_requests(&self, theirs: &str, ours: &str) -> Vec<Value> {
        succeed(&mut self.theirs(theirs)).await;
        let expected = self.requests();
        let mut command = self.ours(ours);
        let mut texts = expected.iter().filter_map(|request| request["body"]["content"].as_str());
        if let Some(envelope) = texts.find_map(|text| decode_text(text).next()) {
            let envelope: Value = envelope.unwrap().as_json().parse().unwrap();
            let stamp = json!({ "ts": envelope["ts"], "nonce": envelope["nonce"] });
            command.args(["--fields", &stamp.to_string()]);
        }
        succeed(&mut command).await;
        assert_eq!(self.requests(), expected, "{ours}");
        expected
    }

    /// The reason and the author of each envelope that a `read` finds.
    pub async fn verdicts(&self, line: &str) -> Vec<String> {
        let verdict = |line: &str| {
            let found: Value = line.parse().unwrap();
            ["reason", "author"].map(|name| found[name].as_str().unwrap()).join(" by ")
        };
        succeed(self.ours(line).arg("--json")).await.lines().map(verdict).collect()
    }
}

async fn record(
    State(mock): State<Arc<Mutex<Mock>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, Json<Value>) {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap().to_owned());
    let mut mock = mock.lock();
    mock.requests.push(json!({
        "line": format!("{method} {uri}"),
        "x-api-key": header("x-api-key"),
        "authorization": header("authorization"),
        "content-type": header("content-type"),
        "body": (!body.is_empty()).then(|| body.parse::<Value>().unwrap()),
    }));
    let success = (StatusCode::OK, json!({ "ok": true }));
    let (status, answer) = mock.answers.get(uri.path()).cloned().unwrap_or(success);
    (status, Json(answer))
}
