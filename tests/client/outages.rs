//! A streaming task while its directory or its worker is killed.

use std::time::Duration;

use beam_client::{Call, IntentState};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{
    account, code, local, next, text_to_the_end,
    worker::{self, allow, runs},
};
use crate::{
    cli::terminal::Terminal,
    support::{Agent, Database, Directory, MINUTE, Nats, Process, eventually, patiently},
};

async fn count(caller: &Agent, counter: &Agent) -> Call {
    local(caller).await.send(counter.id(), "count", &json!({})).await.unwrap()
}

/// Starts the node again where it was.
async fn revive(node: &mut Process, flags: &[&str]) {
    node.exited().await;
    let listen = format!("--listen={}", node.address);
    *node = Process::serve(&[flags, &[&listen]].concat()).await;
}

/// Alice calls the first node, and Bob's pool of two works at the last. Each node is killed in turn.
async fn a_task_outlives_its_nodes(count_of_nodes: usize, nats: Option<&Nats>) {
    let database = Database::create().await;
    let flags = [Some(format!("--database-url={}", database.url)), nats.map(Nats::flag)];
    let flags: Vec<&str> = flags.iter().flatten().map(String::as_str).collect();
    let mut nodes = Vec::new();
    for _ in 0..count_of_nodes {
        nodes.push(Process::serve(&flags).await);
    }
    let alice = nodes[0].agent("alice").await;
    let bob = nodes.last().unwrap().agent("bob").await;
    let home = Terminal::of(&bob);
    let pool = [worker::start(&home).await, worker::start(&home).await];

    let mut call = count(&alice, &bob).await;
    allow(&home, 1);
    let mut text = next(&mut call).await.text;
    let mut steps = 1;
    for node in &mut nodes {
        // One step races with the kill, and one is taken while the node is away.
        allow(&home, steps + 1);
        node.signal(Signal::SIGKILL);
        allow(&home, steps + 2);
        revive(node, &flags).await;
        steps += 2;
        while !text.ends_with(&format!("{steps} ")) {
            text += &next(&mut call).await.text;
        }
    }
    allow(&home, steps + 1);
    allow(&home, "end");
    text += &text_to_the_end(&mut call).await;

    let whole: String = (1..=steps + 1).map(|step| format!("{step} ")).collect();
    assert_eq!(text, whole);
    let answer: Value = call.result().await.unwrap().payload().unwrap();
    assert_eq!(answer, json!({ "counted": steps + 1, "message": whole }));
    assert_eq!(pool.iter().map(runs).sum::<usize>(), 1);
}

#[tokio::test]
async fn a_task_streams_on_while_the_directory_is_killed() {
    a_task_outlives_its_nodes(1, None).await;
}

#[tokio::test]
async fn a_task_streams_on_while_the_followers_node_and_the_workers_are_killed() {
    a_task_outlives_its_nodes(2, Some(&Nats::start().await)).await;
}

async fn another_worker_takes_over(followers_node: &Directory, workers_node: &Directory) {
    let (alice, bob) = (followers_node.agent("alice").await, workers_node.agent("bob").await);
    let home = Terminal::of(&bob);
    let mut first = worker::start(&home).await;
    let mut call = count(&alice, &bob).await;
    allow(&home, 1);
    let before = next(&mut call).await;
    assert_eq!((before.text.as_str(), before.restarted), ("1 ", false));

    first.kill().await;
    eventually("its socket is gone", async || bob.record().await["connected"] == false).await;
    let second = worker::start(&home).await;
    // Mail goes oldest first, so the task would have come before this if it were not held.
    let later = local(&alice).await.send(bob.id(), "other", &json!({})).await.unwrap();
    patiently("the second worker answers", later.ended()).await.unwrap();
    assert_eq!(runs(&second), 0);

    allow(&home, 2);
    followers_node.clock.advance(2 * MINUTE);
    let after = next(&mut call).await;
    assert_eq!((after.text.as_str(), after.restarted), ("1 2 ", true));
    allow(&home, 3);
    allow(&home, "end");
    assert_eq!(text_to_the_end(&mut call).await, "3 ");
    assert_eq!(call.result().await.unwrap().text().await.unwrap(), "1 2 3 ");
    assert_eq!((runs(&first), runs(&second)), (1, 1));
}

#[tokio::test]
async fn another_of_the_pool_takes_over_from_a_killed_worker_after_the_lease() {
    let directory = Directory::start().await;
    another_worker_takes_over(&directory, &directory).await;
}

#[tokio::test]
async fn a_follower_at_another_node_is_told_to_start_over() {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    another_worker_takes_over(&east, &east.second_node(&[]).await.unwrap()).await;
}

#[tokio::test]
async fn sigterm_lets_a_running_task_finish() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let home = Terminal::of(&bob);
    let mut worker = worker::start(&home).await;
    let mut call = count(&alice, &bob).await;
    allow(&home, 1);
    next(&mut call).await;
    assert_eq!(bob.record().await["capabilities"], json!(["count"]));

    worker.signal(Signal::SIGTERM);
    allow(&home, 2);
    assert_eq!(next(&mut call).await.text, "2 ");
    allow(&home, "end");
    assert!(worker.exited().await.success(), "{}", worker.log());
    assert_eq!(call.result().await.unwrap().text().await.unwrap(), "1 2 ");
    assert_eq!(account(&bob).api_keys().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_second_signal_leaves_the_task_to_another_worker() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let home = Terminal::of(&bob);
    let mut worker = worker::start(&home).await;
    let call = count(&alice, &bob).await;
    worker.printed("counting").await;

    worker.signal(Signal::SIGTERM);
    worker.signal(Signal::SIGINT);
    assert!(worker.exited().await.success(), "{}", worker.log());
    let status = account(&alice).status(call.nonce(), Duration::ZERO).await.unwrap();
    assert_eq!(status.status, IntentState::Delivered);
    call.cancel().await.unwrap();
    assert_eq!(code(patiently("it ends", call.result()).await), "CANCELED");
}
