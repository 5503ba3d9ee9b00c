//! What an entry says, and how one is found.

use chrono::SecondsFormat;
use serde_json::{Value, json};
use sqlx::Executor;

use super::{assert_lists, fail, listed, mail};
use crate::support::{Directory, HOUR, MINUTE, each, eventually};

#[tokio::test]
async fn an_entry_says_how_a_call_ended_and_outlasts_its_result() {
    let directory = Directory::with_flags(&["--keep-mail-results=1h"]).await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let intent = mail(&alice, &bob).await;
    bob.post(&intent.path("/progress"), json!({ "run": "a", "seq": 1, "note": "pineapple" }))
        .await
        .ok();
    directory.clock.advance(MINUTE);
    fail(&bob, &intent, json!("NO_SUCH_INVOICE")).await;
    assert!(!directory.operator().get("/admin/intents").await.text.contains("pineapple"));

    directory.clock.advance(3 * HOUR);
    let has_gone = async || alice.get(&intent.path("")).await.ok()["result"].is_null();
    eventually("the result has gone", has_gone).await;
    let entry = listed(&directory.operator(), "/admin/intents", 1).await[0].take();
    assert_eq!(entry["durationMs"].as_u64().unwrap() / 60_000, 1);
    insta::assert_json_snapshot!(entry, {
        ".nonce" => "[nonce]", ".at" => "[time]", ".timeline[].at" => "[time]", ".durationMs" => "[ms]",
    }, @r#"
    {
      "at": "[time]",
      "durationMs": "[ms]",
      "errorCode": "NO_SUCH_INVOICE",
      "failed": true,
      "from": "alice@acme.beam.directory",
      "intent": "test.ask",
      "nonce": "[nonce]",
      "queued": true,
      "refused": false,
      "result": null,
      "status": "answered",
      "success": false,
      "timeline": [
        {
          "at": "[time]",
          "status": "queued"
        },
        {
          "at": "[time]",
          "status": "delivered"
        },
        {
          "at": "[time]",
          "status": "answered"
        }
      ],
      "to": "bob@acme.beam.directory"
    }
    "#);
}

#[tokio::test]
async fn whatever_a_handler_gives_as_its_code_is_kept_short_and_plain() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    for (code, kept) in [
        (json!(404), json!("404")),
        (json!("A\u{0}\nB"), json!("AB")),
        (json!("é".repeat(5000)), json!("é".repeat(64))),
        (json!({ "pineapple": 1 }), Value::Null),
    ] {
        let intent = mail(&alice, &bob).await;
        fail(&bob, &intent, code).await;
        let path = format!("/admin/intents?failed=true&nonce={}", intent.nonce);
        assert_eq!(listed(&directory.operator(), &path, 1).await[0]["errorCode"], kept);
    }
}

#[tokio::test]
async fn each_filter_finds_accepted_and_refused_calls_alike() {
    let directory = Directory::start().await;
    let ([alice, bob], operator) = (directory.agents(["alice", "bob"]).await, directory.operator());
    let answered = mail(&alice, &bob).await;
    bob.post(&answered.path("/result"), bob.result(&answered.nonce, "{}")).await.ok();
    let failed = mail(&bob, &alice).await;
    fail(&alice, &failed, json!("Sold_Out")).await;
    let offline = alice.intent(&bob, "{}");
    alice.send(&offline).await.refused(503, "OFFLINE");
    listed(&operator, "/admin/intents", 3).await;

    directory.clock.advance(HOUR);
    let noon = directory.clock.now();
    directory.clock.advance(HOUR);
    let mut draft = bob.draft(alice.id(), "{}");
    draft.name = "pay & go".to_owned();
    let waiting = bob.sign(&draft);
    bob.queue(&waiting).await.expect(202);
    let lost = alice.sign(&alice.draft(&"nobody@beam.directory".parse().unwrap(), "{}"));
    alice.queue(&lost).await.refused(404, "NOT_FOUND");

    let in_utc = noon.to_rfc3339_opts(SecondsFormat::Secs, true);
    for (filter, calls) in [
        (String::new(), &[&lost, &waiting, &offline, &failed, &answered][..]),
        (format!("nonce={}", failed.nonce), &[&failed]),
        (format!("nonce={}", offline.nonce), &[&offline]),
        (format!("from={}", alice.id()), &[&lost, &offline, &answered]),
        (format!("to={}", bob.id()), &[&offline, &answered]),
        (format!("from={0}&to={0}", bob.id()), &[]),
        ("to=nobody@beam.directory".to_owned(), &[&lost]),
        ("from=nobody@beam.directory".to_owned(), &[]),
        ("intent=pay+%26+go".to_owned(), &[&waiting]),
        ("errorCode=SOLD_OUT".to_owned(), &[&failed]),
        ("errorCode=offline".to_owned(), &[&offline]),
        ("failed=true".to_owned(), &[&lost, &offline, &failed]),
        ("failed=false".to_owned(), &[&waiting, &answered]),
        ("refused=true".to_owned(), &[&lost, &offline]),
        ("refused=false&failed=True".to_owned(), &[&failed]),
        (format!("since={in_utc}"), &[&lost, &waiting]),
        // With a plus sign that nobody has escaped.
        (format!("until={}", noon.to_rfc3339()), &[&offline, &failed, &answered]),
        ("since=2020-01-01&until=2020-01-02".to_owned(), &[]),
    ] {
        assert_lists(&operator, &format!("/admin/intents?{filter}"), calls).await;
    }
    let why = operator.get("/admin/intents?since=yesterday").await.refused(400, "INVALID_REQUEST");
    assert!(why.contains("since") && why.contains("a date"), "{why}");

    let (mut walked, mut cursor) = (Vec::new(), String::new());
    for _ in 0..3 {
        let page = operator.get(&format!("/admin/intents?limit=2&cursor={cursor}")).await.ok();
        walked.extend(each(&page["intents"], "nonce").as_array().unwrap().clone());
        cursor = page["nextCursor"].as_str().unwrap_or_default().to_owned();
    }
    assert_eq!(
        walked,
        [&lost, &waiting, &offline, &failed, &answered].map(|call| json!(call.nonce))
    );
    assert_eq!(cursor, "");
}

#[tokio::test]
async fn a_call_is_found_behind_many_others_and_also_if_no_node_lived_to_end_it() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    mail(&alice, &bob).await;
    let copies = "INSERT INTO intents (sender, recipient, accepted_at, deadline, queued, nonce, fingerprint, name)
        SELECT sender, recipient, accepted_at, CASE n WHEN 1 THEN accepted_at ELSE deadline END, false,
            'copy-' || n, fingerprint, name FROM intents, generate_series(1, 25000) n ORDER BY n";
    directory.database.connect().await.execute(copies).await.unwrap();

    for (reader, list) in [
        (directory.operator(), "/admin/intents".to_owned()),
        (bob.caller.clone(), bob.path("/intents")),
    ] {
        let (mut found, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page = reader.get(&format!("{list}?errorCode=TIMEOUT&cursor={after}")).await.ok();
            found.extend(each(&page["intents"], "nonce").as_array().unwrap().clone());
            cursor = page["nextCursor"].as_str().map(str::to_owned);
        }
        assert_eq!(found, ["copy-1"]);
    }
}
