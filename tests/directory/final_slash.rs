//! A path with a final slash is that path.

use serde_json::json;

use crate::support::Directory;

#[tokio::test]
async fn every_documented_route_is_found_with_a_final_slash() {
    let directory = Directory::start().await;
    let document = directory.get("/openapi.json/").await.ok();
    for path in document["paths"].as_object().unwrap().keys() {
        let path = path.replace(['{', '}'], "");
        let (plain, slashed) =
            (directory.get(&path).await, directory.get(&format!("{path}/")).await);
        assert_eq!(slashed.status, plain.status, "{path}");
        assert!(!slashed.text.contains("no such route"), "{path}");
    }
}

#[tokio::test]
async fn the_query_the_body_and_a_key_in_the_path_come_along() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    directory.post("/intents/", alice.intent(&bob, json!({ "n": 1 }))).await.expect(202);

    let inbox = format!("/k/{}{}//?limit=1", bob.api_key(), bob.path("/inbox"));
    assert_eq!(directory.get(&inbox).await.ok()["intents"][0]["frame"]["payload"]["n"], 1);
    directory.get("/agents/search/?limit=none").await.refused(400, "INVALID_REQUEST");
}
