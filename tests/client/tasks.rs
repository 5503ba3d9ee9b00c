//! Handlers that take a task: what they put out, and when they are stopped.

use std::{future::pending, num::NonZeroUsize, time::Duration};

use beam_client::{
    Call, Connection, Failure, Handlers, IntentState, ProgressReport, SendOptions, SocketOptions,
    Task,
};
use futures_util::{FutureExt, TryStreamExt};
use serde_json::{Value, json};
use tokio::{sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;

use super::{account, client, code, local, next, text_to_the_end};
use crate::support::{Agent, Directory, MINUTE, eventually, patiently};

/// A worker whose handler never ends by itself, and hands each task to the test.
pub async fn endless(agent: &Agent, options: SocketOptions) -> (Connection, Tasks) {
    let (handlers, tasks) = endless_handlers();
    (client(agent).connect_with(handlers, options).await.unwrap(), tasks)
}

fn one_at_a_time() -> SocketOptions {
    SocketOptions::default().concurrency(NonZeroUsize::MIN)
}

fn endless_handlers() -> (Handlers, Tasks) {
    let (started, tasks) = mpsc::unbounded_channel();
    let handlers = Handlers::new().on_task("*", move |task| {
        started.send(task).unwrap();
        pending::<Result<(), Failure>>()
    });
    (handlers, Tasks(tasks))
}

pub struct Tasks(mpsc::UnboundedReceiver<Task>);

impl Tasks {
    pub async fn next(&mut self) -> Task {
        patiently("a handler starts", self.0.recv()).await.unwrap()
    }
}

async fn delivered(sender: &Agent, call: &Call) {
    let status = async || account(sender).status(call.nonce(), Duration::ZERO).await.unwrap();
    eventually("it is delivered", async || status().await.status == IntentState::Delivered).await;
}

pub async fn stopped(task: &Task) {
    eventually("the handler is dropped", async || task.is_over()).await;
}

#[tokio::test]
async fn what_a_handler_returns_and_writes_makes_the_answer() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let repeat = async |task: Task| {
        let Value::Object(mut asked) = task.payload()? else { unreachable!() };
        task.write(asked["write"].as_str().unwrap());
        Ok(asked.remove("return"))
    };
    let _bob = client(&bob).connect(Handlers::new().on_task("repeat", repeat)).await.unwrap();
    let alice = local(&alice).await;

    for (written, returned, answer) in [
        ("", json!(null), json!({})),
        ("", json!("said"), json!({ "message": "said" })),
        ("wrote", json!(null), json!({ "message": "wrote" })),
        ("wrote", json!({ "n": 1 }), json!({ "n": 1, "message": "wrote" })),
        ("wrote", json!("said"), json!({ "message": "said" })),
        ("wrote", json!({ "message": "own" }), json!({ "message": "own" })),
    ] {
        let asked = json!({ "write": written, "return": returned });
        assert_eq!(alice.call::<Value>(bob.id(), "repeat", &asked).await.unwrap(), answer);
    }
    let a_number = json!({ "write": "", "return": 3 });
    assert_eq!(
        code(alice.call::<Value>(bob.id(), "repeat", &a_number).await),
        "INTENT_HANDLER_ERROR"
    );
    // Without `write` the handler panics.
    assert_eq!(
        code(alice.call::<Value>(bob.id(), "repeat", &json!({})).await),
        "INTENT_HANDLER_ERROR"
    );
    assert_eq!(code(alice.call::<Value>(bob.id(), "other", &json!({})).await), "INTENT_NOT_FOUND");
}

#[tokio::test]
async fn small_writes_are_gathered_and_any_follower_gets_them_all() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let tokens = || (0..2000).map(|n| format!("{n}\u{0}\"é😀\n"));
    let stream = move |task: Task| async move {
        task.note("thinking");
        for token in tokens() {
            task.write(token);
            tokio::task::yield_now().await;
        }
        Ok(())
    };
    let _bob = client(&bob).connect(Handlers::new().on_task("stream", stream)).await.unwrap();

    let mut call = local(&alice).await.send(bob.id(), "stream", &json!({})).await.unwrap();
    let reports: Vec<_> = patiently("it ends", call.progress().try_collect()).await.unwrap();
    let whole: String = tokens().collect();
    assert_eq!(reports.iter().map(|report| report.text.as_str()).collect::<String>(), whole);
    assert_eq!(reports[0].note.as_deref(), Some("thinking"));
    assert!(reports.len() < 500, "{} reports", reports.len());

    let mut again = local(&alice).await.follow(call.nonce());
    assert_eq!(text_to_the_end(&mut again).await, whole);
    assert_eq!(again.result().await.unwrap().text().await.unwrap(), whole);
}

#[tokio::test]
async fn a_cancel_drops_a_running_handler_and_one_that_waits_never_starts() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (_bob, mut tasks) = endless(&bob, one_at_a_time()).await;
    let sender = local(&alice).await;
    let send = async |intent| sender.send(bob.id(), intent, &json!({})).await.unwrap();
    let running = send("running").await;
    let task = tasks.next().await;
    let waiting = send("waiting").await;
    delivered(&alice, &waiting).await;

    waiting.cancel().await.unwrap();
    running.cancel().await.unwrap();
    stopped(&task).await;
    assert_eq!(code(running.result().await), "CANCELED");
    send("last").await;
    assert_eq!(tasks.next().await.intent().name(), "last");
}

#[tokio::test]
async fn a_task_that_another_worker_took_while_it_waited_is_not_started() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (_bob, mut tasks) = endless(&bob, one_at_a_time()).await;
    let sender = local(&alice).await;
    let send = async |intent| sender.send(bob.id(), intent, &json!({})).await.unwrap();
    let running = send("running").await;
    tasks.next().await;
    let (taken, last) = (send("taken").await, send("last").await);
    delivered(&alice, &last).await;

    account(&bob).report_progress(taken.nonce(), &ProgressReport::new("rival", 1)).await.unwrap();
    // The wait is measured on the worker's own clock.
    tokio::time::sleep(Duration::from_millis(1500)).await;
    running.cancel().await.unwrap();
    assert_eq!(tasks.next().await.intent().name(), "last");
}

#[tokio::test]
async fn a_silent_handler_holds_its_lease_and_is_dropped_when_that_is_lost() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (_bob, mut tasks) = endless(&bob, SocketOptions::default()).await;
    let call = local(&alice).await.send(bob.id(), "think", &json!({})).await.unwrap();
    let task = tasks.next().await;
    // Refused for its gap, and so harmless, until a lease is the reason.
    let (rival, nonce) = (account(&bob), call.nonce());
    let probe = ProgressReport::new("rival", 2);
    let is_held = async || code(rival.report_progress(nonce, &probe).await) == "LEASE_LOST";
    eventually("the handler has a lease", is_held).await;

    directory.clock.advance(2 * MINUTE);
    rival.report_progress(nonce, &ProgressReport::new("rival", 1)).await.unwrap();
    task.write("too late");
    stopped(&task).await;
    assert!(!rival.status(nonce, Duration::ZERO).await.unwrap().status.is_final());
}

#[tokio::test]
async fn a_task_ends_at_its_deadline_and_its_handler_is_dropped() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (_bob, mut tasks) = endless(&bob, SocketOptions::default()).await;
    let (alice, options) = (local(&alice).await, SendOptions::new().timeout(2 * MINUTE));
    let call = alice.send_with(bob.id(), "think", &json!({}), options).await.unwrap();
    let task = tasks.next().await;
    let allowed = task.intent().deadline().unwrap() - task.intent().sent_at();
    assert_eq!(allowed.num_minutes(), 2);

    directory.clock.advance(3 * MINUTE);
    assert_eq!(code(patiently("it ends", call.result()).await), "EXPIRED");
    task.note("still here");
    stopped(&task).await;
}

#[tokio::test]
async fn a_poller_reports_over_http_and_learns_of_a_cancel_from_its_next_report() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (alice, poller) = (local(&alice).await, local(&bob).await);
    let (handlers, mut tasks) = endless_handlers();
    let handlers = handlers.on_task("quick", async |task: Task| {
        task.write("done");
        Ok(())
    });
    let work = async || {
        let intent = poller.account().inbox(MINUTE, 1).await.unwrap().remove(0);
        poller.client().work_on(&handlers, intent).await
    };

    let mut quick = alice.send(bob.id(), "quick", &json!({})).await.unwrap();
    work().await.unwrap();
    assert_eq!(text_to_the_end(&mut quick).await, "done");
    assert_eq!(quick.result().await.unwrap().text().await.unwrap(), "done");

    let mut slow = alice.send(bob.id(), "slow", &json!({})).await.unwrap();
    let (outcome, ()) = tokio::join!(work(), async {
        let task = tasks.next().await;
        task.write("begun");
        assert_eq!(next(&mut slow).await.text, "begun");
        slow.cancel().await.unwrap();
        task.write("unwanted");
    });
    assert_eq!(code(outcome), "CANCELED");
}

#[tokio::test]
async fn a_silent_handler_is_stopped_at_its_deadline() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (_bob, mut tasks) = endless(&bob, SocketOptions::default().lease(60 * MINUTE)).await;
    alice.post("/intents?timeout=3", alice.intent(&bob, "{}")).await.expect(202);
    stopped(&tasks.next().await).await;
}

#[tokio::test]
async fn a_replaced_worker_finishes_the_task_that_it_holds() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let finish = CancellationToken::new();
    let told_to = finish.clone();
    let handlers = Handlers::new().on_task("*", move |task: Task| {
        task.note("begun");
        told_to.clone().cancelled_owned().map(|()| Ok::<_, Failure>("done"))
    });
    let (older, intent) = (client(&bob).connect(handlers).await.unwrap(), alice.intent(&bob, "{}"));
    alice.queue(&intent).await.expect(202);
    let mut follower = alice.follow(&intent.nonce).await;
    follower.next_of("progress").await;

    let mut newer = bob.connect().await;
    newer.assert_quiet().await;
    assert!(timeout(Duration::from_millis(500), older.ended()).await.is_err());
    finish.cancel();
    assert_eq!(follower.rest().await.1["result"]["payload"]["message"], "done");
    assert_eq!(patiently("the older ends", older.ended()).await.code(), Some("REPLACED"));
}
