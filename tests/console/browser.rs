//! A visitor with a real browser, who finds things by what they are called on the screen.

use std::{env, path::Path, process::Stdio};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    sync::{Semaphore, SemaphorePermit},
};

use crate::support::{Agent, Caller, OPERATOR_TOKEN, eventually};

/// Each browser is several processes, and many at once would starve the other tests.
static ROOM: Semaphore = Semaphore::const_new(2);

/// Every step waits until it can be taken. End a test with [`finish`](Self::finish).
pub struct Browser {
    origin: String,
    driver: Child,
    replies: Lines<BufReader<ChildStdout>>,
    _room: SemaphorePermit<'static>,
}

impl Browser {
    pub async fn visiting(directory: &Caller, path: &str) -> Self {
        let modules = "BEAM_TEST_NODE_MODULES";
        assert!(env::var_os(modules).is_some(), "{modules} is not set: use scripts/test");
        let room = ROOM.acquire().await.unwrap();
        // It closes the browser and exits when its input ends, also after a failed test.
        let mut driver = Command::new("node")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/console/driver.mjs"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(driver.stdout.take().unwrap()).lines();
        let mut browser = Self { origin: directory.url(""), driver, replies, _room: room };
        browser.open(path).await;
        browser
    }

    pub async fn signed_in(agent: &Agent, path: &str) -> Self {
        let mut browser = Self::visiting(agent, path).await;
        browser.sign_in("API key", agent.api_key()).await;
        browser
    }

    pub async fn of_operator(directory: &Caller, path: &str) -> Self {
        let mut browser = Self::visiting(directory, path).await;
        browser.sign_in("Operator token", OPERATOR_TOKEN).await;
        browser
    }

    pub async fn sign_in(&mut self, label: &str, key: &str) {
        self.fill(label, key).await;
        self.press("Enter").await;
        self.misses("Sign in as").await;
    }

    pub async fn open(&mut self, path: &str) {
        self.open_url(&format!("{}{path}", self.origin)).await;
    }

    pub async fn open_url(&mut self, url: &str) {
        self.ask(&["open", url]).await;
    }

    pub async fn reload(&mut self) {
        self.ask(&["reload"]).await;
    }

    /// The last button or link of this name.
    pub async fn click(&mut self, name: &str) {
        self.ask(&["click", name]).await;
    }

    /// On the first button of this name. The second click comes once `gone` has left the page.
    pub async fn double_click(&mut self, name: &str, gone: &str) {
        self.ask(&["doubleClick", name, gone]).await;
    }

    /// Clicks a link, and returns the name and the text of the file that the browser saves.
    pub async fn download(&mut self, name: &str) -> Value {
        self.ask(&["download", name]).await
    }

    pub async fn fill(&mut self, label: &str, text: &str) {
        self.ask(&["fill", label, text]).await;
    }

    pub async fn choose(&mut self, label: &str, value: &str) {
        self.ask(&["choose", label, value]).await;
    }

    pub async fn check(&mut self, label: &str) {
        self.ask(&["check", label]).await;
    }

    pub async fn choose_file(&mut self, label: &str, file: impl AsRef<Path>) {
        self.ask(&["chooseFile", label, file.as_ref().to_str().unwrap()]).await;
    }

    /// What the field of this label holds.
    pub async fn value(&mut self, label: &str) -> Value {
        self.ask(&["value", label]).await
    }

    pub async fn press(&mut self, key: &str) {
        self.ask(&["press", key]).await;
    }

    /// Key by key, into whatever has the focus.
    pub async fn type_text(&mut self, text: &str) {
        self.ask(&["type", text]).await;
    }

    pub async fn resize(&mut self, width: u32) {
        self.ask(&["resize", &width.to_string()]).await;
    }

    /// Asserts that the page comes to show `text`.
    pub async fn sees(&mut self, text: &str) {
        self.ask(&["sees", text]).await;
    }

    pub async fn sees_heading(&mut self, heading: &str) {
        self.ask(&["heading", heading]).await;
    }

    /// Asserts that `text` is not on the page, or leaves it.
    pub async fn misses(&mut self, text: &str) {
        self.ask(&["misses", text]).await;
    }

    /// Asserts that the expression `script` comes to be true.
    pub async fn until(&mut self, script: &str) {
        eventually(script, async || self.evaluate(script).await == true).await;
    }

    pub async fn evaluate(&mut self, script: &str) -> Value {
        self.ask(&["evaluate", script]).await
    }

    pub async fn cookies(&mut self) -> Vec<Value> {
        serde_json::from_value(self.ask(&["cookies"]).await).unwrap()
    }

    /// This page's next request for `path` reaches the directory, and its reply is lost.
    pub async fn lose_reply(&mut self, path: &str) {
        self.ask(&["loseReply", path]).await;
    }

    /// Requests whose URL matches the glob are never answered.
    pub async fn stall(&mut self, glob: &str) {
        self.ask(&["stall", glob]).await;
    }

    /// Requests whose URL matches the glob fail.
    pub async fn cut_off(&mut self, glob: &str) {
        self.ask(&["cutOff", glob]).await;
    }

    /// Lets every request through again, and asserts that lost ones were the only problems.
    pub async fn mend_network(&mut self) {
        self.ask(&["mendNetwork"]).await;
        let problems = self.take_problems().await;
        assert!(problems.iter().all(|it| it.contains("net::ERR_")), "{problems:?}");
    }

    /// Every request so far, as its method, URL, headers and body.
    pub async fn requests(&mut self) -> Vec<String> {
        serde_json::from_value(self.ask(&["requests"]).await).unwrap()
    }

    /// The errors and policy violations since the last call.
    pub async fn take_problems(&mut self) -> Vec<String> {
        serde_json::from_value(self.ask(&["problems"]).await).unwrap()
    }

    /// Asserts that no page had an error or broke the content security policy.
    pub async fn finish(mut self) {
        assert_eq!(self.take_problems().await, [""; 0]);
        assert!(self.driver.wait().await.unwrap().success());
    }

    async fn ask(&mut self, command: &[&str]) -> Value {
        let commands = self.driver.stdin.as_mut().unwrap();
        commands.write_all(format!("{}\n", json!(command)).as_bytes()).await.unwrap();
        let reply = self.replies.next_line().await.unwrap().expect("the driver has exited");
        let mut reply: Value = serde_json::from_str(&reply).unwrap();
        if let Some(error) = reply["error"].as_str() {
            panic!("{command:?} failed: {error}");
        }
        reply["value"].take()
    }
}
