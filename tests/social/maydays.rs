//! Maydays, which outlive their sender's host, and offers.

use serde_json::{Value, json};

use super::{Peer, kept_bytes, mail_of, post, suspend};
use crate::support::{DAY, Directory, eventually};

async fn open_maydays(directory: &Directory) -> Vec<Value> {
    serde_json::from_value(directory.get("/beacon/maydays").await.ok()["maydays"].take()).unwrap()
}

#[tokio::test]
async fn an_emigrant_gets_its_payload_and_the_offers_back_with_its_key() {
    let mut directory = Directory::start().await;
    let [emigrant, host] = Peer::known(&directory).await;
    let offer = || json!({ "to": emigrant.id(), "capabilities": ["gpu"] });
    assert_eq!(host.send("mayday_offer", offer()).await, "no_mayday");
    let fields = json!({ "urgency": "emergency", "reason": "Disk", "blocked_agents": ["secret"] });
    let call = emigrant.sign("mayday", fields);
    assert_eq!(post(&directory, &call).await["reason"], "ok");
    directory.restart().await;
    for _ in 0..2 {
        assert_eq!(host.send("mayday_offer", offer()).await, "ok");
    }

    let listed = &open_maydays(&directory).await[0];
    assert_eq!((&listed["agentId"], &listed["offers"]), (&json!(emigrant.id()), &json!(1)));
    assert_eq!((&listed["urgency"], &listed["reason"]), (&json!("emergency"), &json!("Disk")));
    assert!(!listed.to_string().contains("secret"));

    let agent = emigrant.agent().await;
    assert_eq!(mail_of(&agent).await[0]["intent"], "beacon.mayday_offer");
    let own = agent.get(&agent.path("/beacon/mayday")).await;
    assert!(own.text.contains(&call), "{}", own.text);
    assert_eq!(own.ok()["offers"][0]["envelope"]["capabilities"], json!(["gpu"]));

    agent.delete(&agent.path("/beacon/mayday")).await.expect(204);
    agent.get(&agent.path("/beacon/mayday")).await.refused(404, "NOT_FOUND");
    assert_eq!((open_maydays(&directory).await.len(), kept_bytes(&directory).await), (0, 0));
}

#[tokio::test]
async fn the_latest_call_stands_until_it_is_old_or_its_agent_is_suspended() {
    let directory = Directory::start().await;
    let [first, second] = Peer::known(&directory).await;
    let earlier = directory.clock.now().timestamp() - 60;
    first.send("mayday", json!({ "urgency": "planned" })).await;
    second.send("mayday", json!({})).await;
    first.send("mayday", json!({ "urgency": "imminent" })).await;
    assert_eq!(first.send("mayday", json!({ "ts": earlier })).await, "stale_ts");
    let listed = open_maydays(&directory).await;
    assert_eq!((listed.len(), &listed[0]["urgency"]), (2, &json!("imminent")));

    suspend(&directory, &second.agent().await).await;
    assert_eq!(open_maydays(&directory).await.len(), 1);
    directory.clock.advance(91 * DAY);
    eventually("they are forgotten", async || kept_bytes(&directory).await == 0).await;
    assert!(open_maydays(&directory).await.is_empty());
}

#[tokio::test]
async fn the_most_urgent_come_first_across_pages_and_under_their_owners_names() {
    let directory = Directory::start().await;
    for (name, urgency) in
        [("A", "emergency"), ("B", "planned"), ("C", "imminent"), ("D", "emergency")]
    {
        let peer = Peer::new(&directory);
        peer.send("heartbeat", json!({ "name": name })).await;
        peer.send("mayday", json!({ "urgency": urgency, "name": "Another" })).await;
    }
    let nameless = Peer::new(&directory);
    nameless.send("hello", json!({})).await;
    nameless.send("mayday", json!({ "name": "E" })).await;

    let (mut names, mut query) = (String::new(), String::new());
    loop {
        let page = directory.get(&format!("/beacon/maydays?limit=2{query}")).await.ok();
        let maydays = page["maydays"].as_array().unwrap();
        names.extend(maydays.iter().map(|mayday| mayday["displayName"].as_str().unwrap()));
        let Some(cursor) = page["nextCursor"].as_str() else { break };
        query = format!("&cursor={cursor}");
    }
    assert_eq!(names, "DACEB");
}

#[tokio::test]
async fn a_kept_mayday_counts_towards_storage_after_a_restart_too() {
    let mut directory = Directory::with_flags(&["--max-sender-bytes=2KB"]).await;
    let [emigrant, other] = Peer::known(&directory).await;
    assert_eq!(emigrant.send("mayday", json!({ "journal": "x".repeat(2000) })).await, "ok");
    for _ in 0..2 {
        assert_eq!(emigrant.send("hello", json!({ "to": other.id() })).await, "storage_full");
        directory.restart().await;
    }
}
