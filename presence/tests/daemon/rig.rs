//! A daemon with a folder of its own, and a client for it.

use std::{path::PathBuf, time::Duration};

use beam_presence::{
    daemon::{Config, Daemon, LogLevel},
    home::Home,
};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Rig {
    pub daemon: Daemon,
    folder: TempDir,
    http: Client,
}

impl Rig {
    pub async fn start() -> Self {
        Self::in_folder(TempDir::new().unwrap()).await
    }

    pub async fn in_folder(folder: TempDir) -> Self {
        // Fails only if another test has done it.
        #[expect(deprecated, reason = "the same provider as the client")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // Only a failing test waits this long.
        let http = Client::builder().timeout(Duration::from_secs(45));
        let http = http.no_proxy().tls_certs_only([]).build().unwrap();
        let daemon = Daemon::start(config(Home::at(folder.path().join("home")))).await.unwrap();
        Self { daemon, folder, http }
    }

    pub async fn stop(self) -> TempDir {
        self.daemon.stop().await;
        self.folder
    }

    pub fn home(&self) -> Home {
        Home::at(self.path("home"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn repository(&self, name: &str) -> PathBuf {
        crate::git::repository(&self.path(name));
        self.path(name)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.daemon.address()))
    }

    pub async fn get(&self, path: &str) -> Value {
        expect(200, self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        expect(200, self.request(Method::POST, path).json(&body)).await
    }

    /// The cause that the daemon gives.
    pub async fn refused(&self, status: u16, path: &str, body: impl ToString) -> String {
        let request = self.request(Method::POST, path).body(body.to_string());
        expect(status, request).await["error"].as_str().unwrap().to_owned()
    }

    pub async fn report(&self, report: Value) -> Value {
        self.post("/report", report).await
    }

    /// Reports from the directory `cwd` in the folder, and returns the actors it collides with.
    /// `$` in the target stands for the folder.
    pub async fn works(&self, actor: &str, action: &str, target: &str, cwd: &str) -> Vec<String> {
        let target = target.replace('$', self.folder.path().to_str().unwrap());
        let report =
            json!({ "actor": actor, "action": action, "target": target, "cwd": self.path(cwd) });
        actors(&self.report(report).await["conflicts"])
    }

    pub async fn actors(&self) -> Vec<String> {
        actors(&self.get("/activity").await["activities"])
    }

    pub async fn listen(&self) -> Events {
        let response = self.request(Method::GET, "/events").send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Events { response, unread: String::new() }
    }
}

pub struct Events {
    response: Response,
    unread: String,
}

impl Events {
    /// The actors in the next event, or `None` once the stream has ended.
    pub async fn next(&mut self) -> Option<Vec<String>> {
        while !self.unread.contains("\n\n") {
            self.unread += str::from_utf8(&self.response.chunk().await.unwrap()?).unwrap();
        }
        let (event, rest) = self.unread.split_once("\n\n").unwrap();
        let list = actors(&event.strip_prefix("data: ").unwrap().parse().unwrap());
        self.unread = rest.to_owned();
        Some(list)
    }
}

pub const NOBODY: [&str; 0] = [];

pub fn config(home: Home) -> Config {
    Config { port: 0, log_level: LogLevel::Debug, ..Config::new(home) }
}

pub async fn expect(status: u16, request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let (found, body) = (response.status(), response.json().await.unwrap());
    assert_eq!(found, status, "with the body {body}");
    body
}

pub fn actors(activities: &Value) -> Vec<String> {
    let activities = activities.as_array().unwrap().iter();
    activities.map(|activity| activity["actor"].as_str().unwrap().to_owned()).collect()
}
