//! The routes, as `agent-beacon`'s clients expect them.

use beam_presence::daemon::Ending;
use reqwest::Method;
use serde_json::json;

use crate::rig::{NOBODY, Rig, actors, expect};

#[tokio::test]
async fn a_report_is_kept_with_the_defaults_and_the_derived_id() {
    let rig = Rig::start().await;
    let report = json!({ "actor": "a", "action": "editing", "target": "/r/app2/X.ts" });
    assert_eq!(rig.report(report).await, json!({ "id": "defd9af955e8", "conflicts": [] }));

    let listed = rig.get("/activity").await;
    let now = &listed["activities"][0]["startedAt"];
    assert!((chrono::Utc::now().timestamp_millis() - now.as_i64().unwrap()).abs() < 60_000);
    let expected = json!({
        "id": "defd9af955e8", "actor": "a", "actorLabel": "a", "action": "editing",
        "target": "/r/app2/X.ts", "detail": "", "cwd": "", "exclusive": false, "state": "active",
        "startedAt": now, "heartbeat": now, "ttlMs": 900_000,
    });
    assert_eq!(listed, json!({ "activities": [expected] }));
    let health = json!({
        "ok": true, "program": "beam-directory", "version": env!("CARGO_PKG_VERSION"), "count": 1,
        "pid": std::process::id(),
    });
    assert_eq!(rig.get("/health").await, health);
}

#[tokio::test]
async fn a_renewal_keeps_its_start_and_its_place_until_it_is_done() {
    let rig = Rig::start().await;
    rig.report(json!({ "actor": "a", "id": "mine" })).await;
    rig.report(json!({ "actor": "b" })).await;
    let first = rig.get("/activity").await["activities"][0].take();
    tokio::time::sleep(std::time::Duration::from_millis(2)).await;

    rig.report(json!({ "actor": "a", "id": "mine", "detail": "again", "ttlMs": 0 })).await;
    let renewed = rig.get("/activity").await["activities"][0].take();
    assert_eq!([&renewed["action"], &renewed["detail"]], ["working", "again"]);
    assert_eq!([&renewed["startedAt"], &renewed["ttlMs"]], [&first["startedAt"], &first["ttlMs"]]);
    assert!(renewed["heartbeat"].as_i64() > first["heartbeat"].as_i64());
    assert_eq!(actors(&rig.get("/activity?exclude=a").await["activities"]), ["b"]);

    for (id, ended) in [("mine", true), ("unknown", false)] {
        let done = rig.report(json!({ "id": id, "state": "done" })).await;
        assert_eq!(done, json!({ "id": id, "conflicts": [], "ended": ended }));
    }
    assert_eq!(rig.actors().await, ["b"]);
}

#[tokio::test]
async fn listeners_hear_of_reports_clears_and_the_end() {
    let rig = Rig::start().await;
    let mut events = rig.listen().await;
    assert_eq!(events.next().await.unwrap(), NOBODY);
    rig.report(json!({ "actor": "a" })).await;
    assert_eq!(events.next().await.unwrap(), ["a"]);
    rig.report(json!({ "actor": "b" })).await;
    assert_eq!(events.next().await.unwrap(), ["a", "b"]);

    assert_eq!(rig.post("/clear", json!({ "actor": "a" })).await, json!({ "cleared": 1 }));
    assert_eq!(events.next().await.unwrap(), ["b"]);
    assert_eq!(rig.post("/clear", json!({})).await, json!({ "cleared": 1 }));
    assert_eq!(events.next().await.unwrap(), NOBODY);
    rig.stop().await;
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn an_expiry_sends_an_event_though_nobody_asks() {
    let rig = Rig::start().await;
    let mut events = rig.listen().await;
    events.next().await;
    rig.report(json!({ "actor": "brief" })).await;
    assert_eq!(events.next().await.unwrap(), ["brief"]);
    rig.report(json!({ "actor": "brief", "ttlMs": 300 })).await;
    while !events.next().await.unwrap().is_empty() {}
    assert_eq!(rig.get("/health").await["count"], 0);
}

#[tokio::test]
async fn the_log_is_listed_read_and_deleted_by_day() {
    let rig = Rig::start().await;
    std::fs::write(rig.home().logs().join("beacon-2020-01-02.log"), "one\ntwo\nthree\n").unwrap();
    let days = rig.get("/logs/days").await["days"].take();
    assert_eq!(days.as_array().unwrap().last(), Some(&json!({ "date": "2020-01-02", "size": 14 })));
    let tail = rig.get("/logs?date=2020-01-02&tail=2").await;
    assert_eq!(tail, json!({ "date": "2020-01-02", "content": "two\nthree" }));

    assert_eq!(rig.post("/logs/delete", json!({ "date": "2020-01-02" })).await["deleted"], 1);
    assert_eq!(rig.get("/logs?date=2020-01-02").await["content"], "");
    expect(400, rig.request(Method::GET, "/logs?date=../activity")).await;
    rig.refused(400, "/logs/delete", json!({ "date": "" })).await;
    rig.post("/logs/delete", json!({ "date": "all" })).await;
    assert_eq!(rig.get("/logs/days").await, json!({ "days": [] }));
}

#[tokio::test]
async fn it_neither_updates_nor_installs_itself() {
    let rig = Rig::start().await;
    assert_eq!(rig.get("/update/check").await["updateAvailable"], false);
    assert_eq!(rig.post("/update/apply", json!({})).await["ok"], false);
    for switch in ["autoCheckUpdates", "startOnBoot"] {
        assert!(rig.refused(400, "/settings", json!({ switch: true })).await.starts_with(switch));
        assert_eq!(rig.post("/settings", json!({ switch: false })).await[switch], false);
    }
    assert_eq!(rig.get("/settings").await["ttlMs"], 900_000);
    for path in ["/nowhere", "/health"] {
        assert_eq!(rig.refused(404, path, "{}").await, "not found");
    }
}

#[tokio::test]
async fn a_client_can_ask_it_to_end() {
    for (path, ending) in [("/shutdown", Ending::Shutdown), ("/restart", Ending::Restart)] {
        let rig = Rig::start().await;
        assert_eq!(rig.post(path, json!({})).await, json!({ "ok": true }));
        assert_eq!(rig.daemon.asked_to_end().await, ending);
    }
}
