//! Storage is charged to whoever wrote it.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::bulk;
use crate::{
    cli::terminal::Terminal,
    social::Peer,
    support::{Agent, DAY, Directory, HOUR, Intent, each, eventually},
};

const SHARE: &str = "--max-sender-bytes=100KB";

/// Mail whose result takes a little under a fifth of [`SHARE`].
async fn answered(from: &Agent, to: &Agent) -> Intent {
    let intent = from.mail(to, json!({})).await;
    to.post(&intent.path("/result"), to.result(&intent.nonce, bulk(17_500))).await.ok();
    intent
}

/// Asked as their recipient, which does not count as fetching them.
async fn kept(recipient: &Agent, intents: &[Intent]) -> Vec<bool> {
    let states = join_all(intents.iter().map(|intent| recipient.get(&intent.path("")))).await;
    let has_result = |state: Value| {
        assert_eq!(state["status"], "answered");
        !state["result"].is_null()
    };
    states.iter().map(|reply| has_result(reply.ok())).collect()
}

async fn storage(directory: &Directory) -> Value {
    directory.operator().get("/admin/storage").await.ok()
}

#[tokio::test]
async fn a_full_writer_loses_fetched_results_first_and_then_its_largest_senders_oldest() {
    let directory = Directory::with_flags(&[SHARE]).await;
    let [rare, busy, writer] = directory.agents(["rare", "busy", "writer"]).await;
    let mut intents = vec![answered(&rare, &writer).await];
    for _ in 0..4 {
        intents.push(answered(&busy, &writer).await);
    }
    busy.get(&intents[3].path("")).await.ok();

    intents.push(answered(&busy, &writer).await);
    assert_eq!(kept(&writer, &intents).await, [true, true, true, false, true, true]);
    intents.push(answered(&busy, &writer).await);
    assert_eq!(kept(&writer, &intents).await, [true, false, true, false, true, true, true]);

    assert_eq!(each(&storage(&directory).await["agents"], "beamId"), json!([writer.id()]));
    busy.mail(&writer, bulk(90_000)).await;

    let (last, before) = (&intents[6], kept(&writer, &intents).await);
    let stored = writer.get(&last.path("")).await.ok()["result"].take();
    writer.post(&last.path("/result"), stored).await;
    assert_eq!(kept(&writer, &intents).await, before, "a repeat has dropped a result");
}

#[tokio::test]
async fn an_agent_whose_mail_fills_its_share_still_sends_live_and_answers() {
    let directory = Directory::with_flags(&[SHARE]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let burst = (0..20).map(|_| alice.queue(alice.intent(&bob, bulk(24_000))));
    let replies = join_all(burst).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 202).count(), 4);
    replies.iter().find(|reply| reply.status != 202).unwrap().refused(429, "STORAGE_FULL");

    for _ in 0..10 {
        alice.send(alice.echo(bulk(19_000))).await.ok();
    }
    assert_eq!(kept(&alice, &[answered(&bob, &alice).await]).await, [true]);
    assert!(storage(&directory).await["totalBytes"].as_u64() < Some(120_000));
}

#[tokio::test]
async fn a_full_directory_refuses_only_the_mail_of_those_who_hold_much() {
    let directory = Directory::with_flags(&["--max-stored-bytes=400KB"]).await;
    let [hog, writer, modest] = directory.agents(["hog", "writer", "modest"]).await;
    for _ in 0..4 {
        hog.mail(&hog, bulk(100_000)).await;
    }
    hog.queue(hog.intent(&hog, "{}")).await.refused(429, "STORAGE_FULL");
    hog.send(hog.echo("{}")).await.ok();

    for _ in 0..10 {
        answered(&modest, &writer).await;
    }
    assert!(storage(&directory).await["totalBytes"].as_u64() < Some(450_000));

    // Newcomers that take all they can still leave room for a small message.
    for number in 0..8 {
        let greedy = directory.agent(&format!("greedy{number}")).await;
        for bytes in [16_000, 8000, 4000, 2000, 1000] {
            greedy.queue(greedy.intent(&greedy, bulk(bytes))).await;
        }
    }
    modest.mail(&writer, json!({})).await;
}

#[tokio::test]
async fn the_operator_sees_who_holds_what_and_purges_it() {
    let directory = Directory::start().await;
    let [hog, modest] = directory.agents(["hog", "modest"]).await;
    let (waiting, result) = (hog.mail(&modest, bulk(50_000)).await, answered(&modest, &hog).await);
    modest.mail(&hog, json!({})).await;
    let peer = Peer::holding(hog.identity.secret_key().clone(), &directory);
    assert_eq!(peer.send("link", json!({ "beam_id": hog.id() })).await, "ok");
    assert_eq!(peer.send("mayday", json!({})).await, "ok");
    let report = json!({ "reporterBeamId": hog.id(), "targetBeamId": modest.id(), "reason": "x".repeat(4000) });
    hog.post("/reports", report).await.expect(201);

    let first = directory.operator().get("/admin/storage?limit=1").await.ok();
    let (holder, cursor) = (&first["agents"][0], first["nextCursor"].as_str().unwrap());
    assert_eq!(holder["beamId"], hog.id().as_str());
    assert!((71_500..74_500).contains(&holder["bytes"].as_u64().unwrap()), "{holder}");
    assert!((17_500..18_500).contains(&holder["resultBytes"].as_u64().unwrap()), "{holder}");
    let rest = directory.operator().get(&format!("/admin/storage?cursor={cursor}")).await.ok();
    assert_eq!(each(&rest["agents"], "beamId"), json!([modest.id()]));
    hog.delete(&format!("/admin{}", modest.path("/storage"))).await.refused(401, "UNAUTHORIZED");

    let terminal = Terminal::at(&directory);
    let token = ["--admin-token", crate::support::OPERATOR_TOKEN];
    let files = [&["admin", "storage", "--files"][..], &token].concat();
    hog.post("/files", "text").await.expect(201);
    assert_eq!(each(&terminal.json(&files).await["items"], "beamId"), json!([hog.id()]));
    terminal.json(&[&["admin", "purge", hog.id().as_str()][..], &token].concat()).await;
    let left = terminal.json(&[&["admin", "storage"][..], &token].concat()).await;
    assert_eq!(each(&left["items"], "beamId"), json!([modest.id()]));
    assert_eq!(terminal.json(&files).await["items"], json!([]));
    assert_eq!(hog.get(&waiting.path("")).await.ok()["errorCode"], "DISCARDED");
    assert_eq!(kept(&hog, &[result]).await, [false]);
    let audit = directory.operator().get("/admin/audit?limit=1").await.ok();
    assert_eq!(audit["entries"][0]["action"], "storage.purge");
}

#[tokio::test]
async fn a_shorter_retention_frees_the_results_that_were_stored_before() {
    let mut directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let older = answered(&alice, &bob).await;
    directory.clock.advance(DAY);
    let intents = [older, answered(&alice, &bob).await];

    directory.restart_with(&["--keep-mail-results=12h"]).await;
    directory.clock.advance(HOUR);
    eventually("the older one is gone", async || kept(&bob, &intents).await == [false, true]).await;
    assert!(storage(&directory).await["totalBytes"].as_u64() < Some(20_000));
}

#[tokio::test]
async fn a_full_mailbox_drops_the_mail_of_suspended_and_denied_senders() {
    let directory = Directory::start().await;
    let [suspended, denied, friend, bob] =
        directory.agents(["suspended", "denied", "friend", "bob"]).await;
    let mut sent = Vec::new();
    for sender in [&suspended, &denied, &friend] {
        sent.push(sender.mail(&bob, json!({})).await);
    }
    // Copies of the first two fill the mailbox faster than signing ten thousand would.
    let fill = "WITH copies AS (
        INSERT INTO mail (nonce, intent_id, sender, recipient, expires_at, due_at, frame_size,
            sender_id, sender_key, frame, name)
        SELECT nonce || n, intent_id * 100000 + n, sender, recipient, expires_at, due_at, frame_size,
            sender_id, sender_key, frame, name
        FROM mail, generate_series(1, 5000) n WHERE sender_id NOT LIKE 'friend%' RETURNING 1)
        SELECT count(*) FROM copies";
    assert_eq!(directory.database.number(fill).await, 10_000);
    friend.queue(friend.intent(&bob, "{}")).await.refused(429, "MAILBOX_FULL");

    directory
        .operator()
        .post(&format!("/admin{}", suspended.path("/suspend")), "")
        .await
        .expect(204);
    let deny = json!({ "targetBeamId": bob.id(), "intentType": "test.ask", "allowedFrom": denied.id(), "effect": "deny" });
    bob.post("/acl", deny).await.expect(201);
    directory.clock.advance(crate::support::MINUTE);
    friend.mail(&bob, json!({})).await;

    assert_eq!(directory.database.number("SELECT count(*) FROM mail").await, 2);
    assert_eq!(denied.get(&sent[1].path("")).await.ok()["errorCode"], "FORBIDDEN");
}
