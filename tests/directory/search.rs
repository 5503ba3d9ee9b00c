//! Search and browsing.

use serde_json::{Value, json};

use crate::support::{Caller, Directory, eventually};

/// Four agents, of which `ghost` is unlisted.
async fn populated() -> Directory {
    let directory = Directory::start().await;
    let agents = [
        ("clara", json!({ "displayName": "Zugführerin", "capabilities": ["book.train", "pay"] })),
        (
            "dora",
            json!({ "description": "Books hotels, 100% refundable", "capabilities": ["pay"] }),
        ),
        ("emil@globex.beam.directory", json!({ "capabilities": ["book.train"] })),
        ("ghost", json!({ "visibility": "unlisted", "capabilities": ["pay"] })),
    ];
    for (name, fields) in agents {
        directory.agent_with(name, fields).await;
    }
    directory
}

pub fn names(page: &Value) -> Vec<String> {
    let ids = page["agents"].as_array().unwrap().iter().map(|agent| &agent["beamId"]);
    ids.map(|id| id.as_str().unwrap().split('@').next().unwrap().to_owned()).collect()
}

pub async fn search(directory: &Caller, query: &str) -> Value {
    directory.get(&format!("/agents/search?{query}")).await.ok()
}

#[tokio::test]
async fn filters_narrow_the_listed_agents() {
    let directory = populated().await;
    let cases: [(&str, &[&str]); 14] = [
        ("", &["clara", "dora", "emil"]),
        ("q=&org=&capabilities=&limit=", &["clara", "dora", "emil"]),
        ("org=GLOBEX", &["emil"]),
        ("capabilities=pay", &["clara", "dora"]),
        ("capabilities=Pay,book.train", &["clara"]),
        ("capabilities=book.train&org=globex&limit=1", &["emil"]),
        ("q=HOTELS", &["dora"]),
        ("q=FÜHRER", &["clara"]),
        ("q=zugfuhrerin", &["clara"]),
        ("q=booking+hotel", &["dora"]),
        ("q=lobe", &["emil"]),
        ("q=100%25", &["dora"]),
        ("q=cl_ra", &[]),
        ("q=ghost", &[]),
    ];
    for (query, expected) in cases {
        assert_eq!(names(&search(&directory, query).await), expected, "for {query}");
    }
    directory.get("/agents/ghost@acme.beam.directory").await.ok();
}

#[tokio::test]
async fn a_bad_parameter_is_named_rather_than_ignored() {
    let directory = Directory::start().await;
    for (name, value) in [
        ("capability", "pay"),
        ("limit", "0"),
        ("minTrustScore", "1.5"),
        ("minTrustScore", "NaN"),
        ("online", "perhaps"),
        ("sort", "age"),
        ("cursor", "nonsense"),
        ("q", "%00"),
    ] {
        let reply = directory.get(&format!("/agents/search?{name}={value}")).await;
        let why = reply.refused(400, "INVALID_REQUEST");
        assert!(why.contains(name), "{why}");
    }
}

#[tokio::test]
async fn the_best_trusted_come_first_and_the_filter_uses_the_score_shown() {
    let directory = populated().await;
    let zora = directory.agent("zora").await;
    directory.verify_domain(&zora, "acme.test").await;

    let first = search(&directory, "limit=2").await;
    assert_eq!(names(&first), ["zora", "clara"]);
    let rest = format!("cursor={}", first["nextCursor"].as_str().unwrap());
    assert_eq!(names(&search(&directory, &rest).await), ["dora", "emil"]);

    assert_eq!(first["agents"][0]["trustScore"], 0.45);
    assert_eq!(names(&search(&directory, "minTrustScore=0.45").await), ["zora"]);
    assert!(names(&search(&directory, "minTrustScore=0.451").await).is_empty());
}

#[tokio::test]
async fn a_walk_by_id_meets_each_agent_once_whatever_changes() {
    let directory = populated().await;
    let zora = directory.agent("zora").await;
    let first = search(&directory, "sort=id&limit=2").await;

    directory.agent("anna").await;
    directory.verify_domain(&zora, "acme.test").await;
    let rest = format!("sort=id&limit=2&cursor={}", first["nextCursor"].as_str().unwrap());
    let second = search(&directory, &rest).await;

    assert_eq!([names(&first), names(&second)].concat(), ["clara", "dora", "emil", "zora"]);
    assert_eq!(second["nextCursor"], Value::Null);
}

#[tokio::test]
async fn online_means_a_proven_socket() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (proven, _bare) = (alice.connect().await, bob.connect_unproven().await);
    assert_eq!(names(&search(&directory, "online=true").await), ["alice"]);
    assert_eq!(names(&search(&directory, "online=false").await), ["bob"]);

    drop(proven);
    let nobody = async || names(&search(&directory, "online=true").await).is_empty();
    eventually("alice is offline", nobody).await;
}

#[tokio::test]
async fn pages_have_twenty_agents_unless_asked_and_never_over_a_hundred() {
    let directory = Directory::start().await;
    for number in 0..101 {
        directory.agent(&format!("a{number:03}")).await;
    }
    assert_eq!(names(&search(&directory, "").await).len(), 20);
    assert_eq!(names(&search(&directory, "limit=5000").await).len(), 100);

    let last = directory.get("/agents/browse?page=6").await.ok();
    assert_eq!([&last["page"], &last["pageSize"], &last["total"]], [6, 20, 101]);
    assert_eq!(names(&last), ["a100"]);
}

#[tokio::test]
async fn browsing_filters_by_capability_and_tier() {
    let directory = populated().await;
    directory.verify_domain(&directory.agent("zora").await, "acme.test").await;
    let cases: [(&str, &[&str]); 5] = [
        ("capability=book.train", &["clara", "emil"]),
        ("verified_only=true", &["zora"]),
        ("tier=basic", &["clara", "dora", "emil"]),
        ("tier=enterprise", &[]),
        ("page=4294967295", &[]),
    ];
    for (query, expected) in cases {
        let page = directory.get(&format!("/agents/browse?{query}")).await.ok();
        assert_eq!(names(&page), expected, "for {query}");
    }
    directory.get("/agents/browse?page=0").await.refused(400, "INVALID_REQUEST");
}
