//! Streams, files and long calls behind a proxy.

use std::time::Duration;

use beam_directory::Config;
use chrono::{DateTime, Utc};
use nix::sys::signal::Signal;
use reqwest::{Client, Method, Response};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::{process::Command, time::sleep};

use super::Node;
use crate::{
    operations::daemon::Daemon,
    support::{Agent, Caller, Intent, RawRequest, SteppedClock, eventually, patiently},
};

const MIB: usize = 1 << 20;

fn defaults() -> Config {
    Config::from_flags([""; 0]).unwrap()
}

/// The path of a file at `directory`, where its URL must lead.
fn path_at<'a>(directory: &Caller, file: &'a Value) -> &'a str {
    let url = file["url"].as_str().unwrap();
    url.strip_prefix(&directory.url("")).unwrap_or_else(|| panic!("{url} leads elsewhere"))
}

async fn begin_download(caller: &Caller, path: &str) -> Response {
    let begun = patiently("a download begins", caller.request(Method::GET, path).send()).await;
    begun.unwrap().error_for_status().unwrap()
}

/// The hash of what is left of a download, unless it is cut short.
async fn finish(mut download: Response) -> reqwest::Result<String> {
    let mut hash = Sha256::new();
    while let Some(piece) = patiently("a download goes on", download.chunk()).await? {
        hash.update(piece);
    }
    Ok(hex::encode(hash.finalize()))
}

async fn assert_each_event_arrives_before_the_next_is_sent(alice: &Agent, bob: &Agent) {
    let task = alice.intent(bob, "{}");
    alice.queue(&task).await.expect(202);
    let mut follower = alice.follow(&task.nonce).await;
    for (seq, text) in (1..).zip(["a", "b", "c"]) {
        bob.post(&task.path("/progress"), json!({ "run": "a", "seq": seq, "text": text }))
            .await
            .ok();
        assert_eq!(follower.next_of("progress").await["text"], text);
    }
    bob.post(&task.path("/result"), bob.result(&task.nonce, "{}")).await.ok();
    assert_eq!(follower.next_of("end").await["success"], true);
    assert_eq!(alice.follow_after(&task.nonce, 1).await.rest().await.0, "bc");
}

async fn assert_an_uploads_start_is_stored_before_its_end_is_sent(node: &Node, alice: &Agent) {
    let unfinished = "SELECT count(*) FROM files WHERE sha256 IS NULL AND size > 0";
    let (start, line) = ("x".repeat(MIB), "POST /files");
    let announced = RawRequest::begin(alice, line, MIB + 1, &start).await;
    let chunked = RawRequest::begin_chunked(alice, line, &format!("{MIB:x}\r\n{start}\r\n")).await;
    eventually("both starts are stored", async || node.database.number(unfinished).await == 2)
        .await;
    for (mut upload, end) in [(announced, "x"), (chunked, "0\r\n\r\n")] {
        upload.send(end).await;
        assert_eq!(upload.status().await, 201);
    }
}

/// Returns its record.
async fn assert_the_largest_file_passes_and_is_not_gathered(alice: &Agent) -> Value {
    let content = "x".repeat(defaults().max_file_bytes.as_u64() as usize);
    let upload = async |content: String| {
        let reply = alice.request(Method::POST, "/files").body(content).send().await;
        reply.unwrap().json::<Value>().await.unwrap()
    };
    let refused = upload(format!("{content}x")).await;
    assert!(refused["error"].as_str().unwrap().contains("BEAM_MAX_FILE_BYTES"), "{refused}");

    let hash = hex::encode(Sha256::digest(&content));
    let file = upload(content).await;
    assert_eq!(file["sha256"], hash, "{file}");
    let path = path_at(alice, &file);
    let unread = begin_download(alice, path).await;
    assert_eq!(finish(begin_download(alice, path).await).await.unwrap(), hash);

    // A proxy that gathers downloads would have all of the unread one by now.
    alice.delete(path).await.expect(204);
    finish(unread).await.expect_err("the rest had not left the node");
    file
}

/// `gone` has been downloaded whole, and cut short. Now it is asked for in vain, also of a dead node.
async fn assert_no_token_is_logged(mut node: Node, proxy: &Daemon, gone: &Value) {
    let caller = node.through(proxy);
    let path = path_at(&caller, gone);
    caller.get(path).await.refused(404, "NOT_FOUND");
    node.process.signal(Signal::SIGKILL);
    node.process.exited().await;
    assert!(caller.get(path).await.status >= 502);

    let (file, token) = path.split_once("?token=").unwrap();
    let is_failure = |line: &str| line.contains("\" 50") || line.contains("\"status\":50");
    let is_complete = |log: String| log.lines().any(|it| it.contains(file) && is_failure(it));
    eventually("every request is logged", async || is_complete(proxy.log())).await;
    for log in [proxy.log(), node.process.log()] {
        assert!(!log.contains(token), "{log}");
    }
}

async fn assert_streams_and_files_pass(node: Node, proxy: &Daemon) {
    let [alice, bob] = node.through(proxy).agents(["alice", "bob"]).await;
    assert_each_event_arrives_before_the_next_is_sent(&alice, &bob).await;
    assert_an_uploads_start_is_stored_before_its_end_is_sent(&node, &alice).await;
    let gone = assert_the_largest_file_passes_and_is_not_gathered(&alice).await;
    assert_no_token_is_logged(node, proxy, &gone).await;
}

#[tokio::test]
async fn nginx_passes_streams_and_files_unbuffered_and_logs_no_token() {
    let node = Node::start(&[]).await;
    let nginx = node.nginx(&[]).await;
    assert_streams_and_files_pass(node, &nginx).await;
}

#[tokio::test]
async fn caddy_passes_streams_and_files_unbuffered_and_logs_no_token() {
    let node = Node::start(&[]).await;
    let caddy = node.caddy(&[]).await;
    assert_streams_and_files_pass(node, &caddy).await;
}

#[tokio::test]
async fn behind_tls_a_files_url_is_the_proxys() {
    let node = Node::start(&[]).await;
    let alice = node.process.agent("alice").await;
    let client = Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
    let client = client.build().unwrap();
    for proxy in [node.nginx_with_tls().await, node.caddy_with_tls().await] {
        let files = format!("https://{}/files", proxy.port.address);
        let upload = client.post(&files).bearer_auth(alice.api_key()).body("text");
        let file = Caller::dispatch(upload.header("x-forwarded-proto", "http")).await.expect(201);
        let url = file["url"].as_str().unwrap();
        assert!(url.starts_with(&files), "{url}");
        assert_eq!(Caller::dispatch(client.get(url)).await.text, "text");
    }
}

/// Calls Bob through `proxy` with the longest deadline, and has him answer after `pause`.
async fn status_of_a_call_that_waits(node: &Node, proxy: &Daemon, pause: impl Future) -> u16 {
    let [alice, bob] = node.process.agents(["alice", "bob"]).await;
    let (Intent { nonce, text }, mut socket) = (alice.intent(&bob, "{}"), bob.connect().await);
    let path = format!("/intents/send?timeout={}", defaults().max_intent_timeout.as_secs());
    let call = alice.at(&node.through(proxy)).request(Method::POST, &path).body(text);
    let reply = tokio::spawn(call.send());
    socket.next_of("intent").await;
    pause.await;
    socket.send_result(bob.result(&nonce, "{}")).await;
    patiently("the call ends", reply).await.unwrap().unwrap().status().as_u16()
}

/// Sets the clock of nginx ahead, and waits until it has acted on the time-outs that have passed.
async fn step(clock: &SteppedClock, nginx: &Caller, ahead: Duration) {
    clock.set_ahead(ahead.as_secs() as u32);
    let shows_the_step = async || {
        // The step also closes idle connections, and so may break this request.
        let Ok(reply) = nginx.request(Method::GET, "/health").send().await else { return false };
        let date = DateTime::parse_from_rfc2822(reply.headers()["date"].to_str().unwrap());
        date.unwrap() > Utc::now() + ahead / 2
    };
    for _ in 0..2 {
        eventually("nginx shows the step", &shows_the_step).await;
    }
}

#[tokio::test]
async fn nginx_lets_a_live_call_wait_for_the_longest_timeout() {
    let longest = defaults().max_intent_timeout;
    // The second shows that nginx's time-out goes by the stepped clock.
    for (wait, status) in [(longest, 200), (2 * longest, 504)] {
        let (node, clock) = (Node::start(&[]).await, SteppedClock::new().await);
        let mut command = Command::new("nginx");
        clock.attach_with_timers(command.as_std_mut());
        // nginx clears its environment of all that it is not told to keep.
        command.args(["-g", "env FAKETIME_TIMESTAMP_FILE;"]);
        let nginx = node.nginx_by(command, &[]).await;
        let caller = node.through(&nginx);
        let pause = step(&clock, &caller, wait);
        assert_eq!(status_of_a_call_that_waits(&node, &nginx, pause).await, status);
    }
}

/// Caddy is written in Go, whose clock libfaketime cannot step.
#[tokio::test]
#[ignore = "takes over five minutes"]
async fn caddy_lets_a_live_call_wait_past_its_idle_timeout_of_five_minutes() {
    let node = Node::start(&["--ping-interval=1d"]).await;
    let caddy = node.caddy(&[]).await;
    let pause = async { sleep(Duration::from_secs(330)).await };
    assert_eq!(status_of_a_call_that_waits(&node, &caddy, pause).await, 200);
}
