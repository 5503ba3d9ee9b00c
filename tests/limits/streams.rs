//! Followers, downloads and uploads that stand still hold only their own caller's share of memory.

use std::ops::RangeInclusive;

use futures_util::future::select_all;
use serde_json::json;

use super::{
    RawRequest, bulk,
    memory::{SMALL_NODE, ask_until_refused, small_node},
};
use crate::support::{Agent, Caller, Database, Intent, Process, eventually};

const SHARE_BYTES: f64 = 3e6;
const FILE_BYTES: usize = 2 << 20;

async fn write(worker: &Agent, task: &Intent, seqs: RangeInclusive<u64>, bytes: usize) {
    for seq in seqs {
        let report = json!({ "run": "a", "seq": seq, "text": "x".repeat(bytes) });
        worker.post(&task.path("/progress"), report).await.ok();
    }
}

/// Returns the path of the file.
async fn upload(agent: &Agent) -> String {
    let file = agent.post("/files", "x".repeat(FILE_BYTES)).await.expect(201);
    file["url"].as_str().unwrap().strip_prefix(&agent.url("")).unwrap().to_owned()
}

/// The metrics belong to a process, so `node` must be one.
async fn held_bytes(node: &Process) -> f64 {
    let metrics = node.operator().get("/metrics").await.text;
    let held = metrics.lines().find_map(|line| line.strip_prefix("beam_memory_bytes "));
    held.unwrap().parse().unwrap()
}

async fn assert_downloads(caller: &Caller, path: &str) {
    let download = caller.get(path).await;
    assert_eq!((download.status, download.text.len()), (200, FILE_BYTES));
}

#[tokio::test]
async fn followers_that_do_not_read_are_refused_past_their_agents_share() {
    let directory = small_node().await;
    let [hog, worker] = directory.agents(["hog", "worker"]).await;
    let task = hog.mail(&worker, json!({})).await;
    write(&worker, &task, 1..=4, 250_000).await;

    let unread = ask_until_refused(&hog, &task.path("/events")).await;
    assert!(!unread.is_empty());
    let mut follower = worker.follow(&task.nonce).await;
    write(&worker, &task, 5..=5, 250_000).await;
    for seq in 1..=5 {
        assert_eq!(follower.next_of("progress").await["seq"], seq);
    }

    drop(unread);
    worker.post(&task.path("/result"), worker.result(&task.nonce, "{}")).await.ok();
    eventually("its share is free", async || {
        hog.get(&task.path("/events")).await.text.contains("event: end")
    })
    .await;
}

#[tokio::test]
async fn followers_that_were_let_in_while_idle_do_not_outgrow_the_share() {
    let database = Database::create().await;
    let flags = [&["--database-url", database.url.as_str()][..], &SMALL_NODE].concat();
    let node = Process::serve(&flags).await;
    let [hog, worker] = node.agents(["hog", "worker"]).await;

    // A small event is handed to its followers, and a large one is read by each.
    for (count, bytes) in [(50, 3_500), (2, 250_000)] {
        let (task, before) = (hog.mail(&worker, json!({})).await, held_bytes(&node).await);
        let (line, mut unread) = (format!("GET {}", task.path("/events")), Vec::new());
        for _ in 0..120 {
            let mut request = RawRequest::begin(&hog, &line, 0, "").await;
            assert_eq!(request.status().await, 200);
            unread.push(request);
        }
        let (mut follower, idle) = (worker.follow(&task.nonce).await, held_bytes(&node).await);
        for seq in 1..=count {
            write(&worker, &task, seq..=seq, bytes).await;
            assert_eq!(follower.next_of("progress").await["seq"], seq);
            let growth = held_bytes(&node).await - idle;
            assert!(growth < SHARE_BYTES, "{growth} bytes after {seq} reports of {bytes}");
        }
        drop((unread, follower));
        eventually("they are gone", async || held_bytes(&node).await < before + 500_000.0).await;
    }
}

#[tokio::test]
async fn downloads_that_are_not_read_leave_room_for_agents_and_for_other_addresses() {
    let directory = small_node().await;
    let alice = directory.agent("alice").await;
    let path = upload(&alice).await;

    let unread = ask_until_refused(&directory, &path).await;
    assert!(!unread.is_empty());
    assert_downloads(&directory.at_address(2), &path).await;
    upload(&alice).await;

    drop(unread);
    eventually("the share is free", async || directory.get(&path).await.status == 200).await;
}

#[tokio::test]
async fn uploads_that_stall_are_refused_past_their_agents_share() {
    let directory = small_node().await;
    let [hog, neighbour] = directory.agents(["hog", "neighbour"]).await;
    let (start, mut stalled) = ("x".repeat(500_000), Vec::new());
    for _ in 0..8 {
        stalled.push(RawRequest::begin(&hog, "POST /files", FILE_BYTES, &start).await);
    }
    let (status, ..) = select_all(stalled.iter_mut().map(|it| Box::pin(it.status()))).await;
    assert_eq!(status, 429);
    let files = async || directory.database.number("SELECT count(*) FROM files").await;
    eventually("those that fit have begun", async || files().await >= 3).await;

    neighbour.send(neighbour.echo(bulk(100_000))).await.ok();
    assert_downloads(&directory.at_address(2), &upload(&neighbour).await).await;

    drop(stalled);
    eventually("only the whole file is left", async || files().await == 1).await;
    upload(&hog).await;
}
