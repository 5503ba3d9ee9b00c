//! Nothing grows without bound.

use std::fs;

use reqwest::Method;
use serde_json::json;

use crate::rig::{Rig, expect};

#[tokio::test]
async fn an_actor_and_the_machine_have_room_for_so_many_activities() {
    let rig = Rig::start().await;
    for actor in ["a", "b", "c", "d"] {
        for number in 0..500 {
            rig.report(json!({ "actor": actor, "id": format!("{actor}{number}") })).await;
        }
        let why = rig.refused(429, "/report", json!({ "actor": actor })).await;
        assert!(why.contains(if actor == "d" { "2000" } else { "500" }), "{why}");
    }
    rig.refused(429, "/report", json!({ "actor": "e" })).await;
    rig.report(json!({ "actor": "a", "id": "a0" })).await;
    rig.post("/clear", json!({ "actor": "b" })).await;
    rig.report(json!({ "actor": "e" })).await;
}

#[tokio::test]
async fn listeners_are_limited_and_one_that_leaves_makes_room() {
    let rig = Rig::start().await;
    let mut listeners = Vec::new();
    for _ in 0..32 {
        listeners.push(rig.listen().await);
    }
    let one_more = || rig.request(Method::GET, "/events");
    expect(429, one_more()).await;
    listeners.pop();
    let gets_in = async { while one_more().send().await.unwrap().status() != 200 {} };
    tokio::time::timeout(std::time::Duration::from_secs(45), gets_in).await.unwrap();
}

#[tokio::test]
async fn the_journal_and_the_log_stay_small_and_keep_the_latest() {
    let rig = Rig::start().await;
    let home = rig.home();
    fs::remove_dir_all(home.logs()).unwrap();
    fs::create_dir(home.logs()).unwrap();
    for day in 1..=20 {
        fs::write(home.logs().join(format!("beacon-2020-01-{day:02}.log")), "old\n").unwrap();
    }
    rig.report(json!({ "actor": "early" })).await;
    for number in 0..600 {
        let target = format!("{} {number}", "x".repeat(4000));
        rig.report(json!({ "actor": "busy", "id": "one", "target": target })).await;
    }

    let days = home.log_days().unwrap();
    assert_eq!(days.len(), 14);
    let log = fs::read_to_string(home.log_of(days[0])).unwrap();
    assert!(log.len() <= 1 << 20 && log.starts_with("20") && log.ends_with(" 599\"\n"));
    assert!(fs::metadata(home.journal()).unwrap().len() < 1_100_000);
    assert_eq!(Rig::in_folder(rig.stop().await).await.actors().await, ["early", "busy"]);
}
