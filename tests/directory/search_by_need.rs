//! Search by need, ranked by words. The crate `beam-search` tests the ranking itself.

use serde_json::{Value, json};

use super::search::{names, search};
use crate::support::{Agent, Directory};

#[tokio::test]
async fn a_need_ranks_the_agents_that_pass_the_filters() {
    let directory = Directory::start().await;
    let reader =
        json!({ "description": "Extracts totals from an invoice", "capabilities": ["ocr"] });
    directory.agent_with("reader", reader.clone()).await;
    let twin = directory.agent_with("twin@globex.beam.directory", reader).await;
    directory.agent_with("payer", json!({ "examples": ["Pay this invoice by Friday"] })).await;
    directory.agent_with("poet", json!({ "description": "Writes poems for someone sad" })).await;
    directory.verify_domain(&twin, "globex.test").await;

    let need = "need=someone who can read my invoices and tell me the totals";
    let page = search(&directory, need).await;
    assert_eq!(names(&page), ["twin", "reader", "payer"]);
    assert_eq!(page["rankedBy"], "words");
    let [best, tied, last] = [0, 1, 2].map(|at| page["agents"][at]["relevance"].as_f64().unwrap());
    assert!(best <= 1.0 && best == tied && tied > last && last > 0.0, "{page}");

    for (filter, expected) in [
        ("org=acme", &["reader", "payer"][..]),
        ("capabilities=ocr&minTrustScore=0.4", &["twin"]),
        ("q=friday", &["payer"]),
        ("reachable=true", &[]),
    ] {
        assert_eq!(names(&search(&directory, &format!("{need}&{filter}")).await), expected);
    }
    assert_eq!(names(&search(&directory, "need=globex.te&partial=true").await), ["twin"]);
}

#[tokio::test]
async fn a_need_pages_once_through_its_agents_while_others_register() {
    let directory = Directory::start().await;
    for number in 0..7 {
        directory
            .agent_with(&format!("a{number}"), json!({ "description": "Reads invoices" }))
            .await;
    }
    let (mut found, mut cursor) = (Vec::new(), json!(""));
    while let Value::String(next) = cursor {
        let page = search(&directory, &format!("need=invoice totals&limit=3&cursor={next}")).await;
        directory.agent(&format!("other{}", found.len())).await;
        found.extend(names(&page));
        cursor = page["nextCursor"].clone();
    }
    assert_eq!(found, Vec::from_iter((0..7).map(|number| format!("a{number}"))));

    for (first, second) in [("need=invoice", "q=invoice"), ("q=invoice", "need=invoice")] {
        let cursor = search(&directory, &format!("{first}&limit=1")).await["nextCursor"].clone();
        let mixed =
            directory.get(&format!("/agents/search?{second}&cursor={}", cursor.as_str().unwrap()));
        assert!(mixed.await.refused(400, "INVALID_REQUEST").contains("cursor"));
    }
}

#[tokio::test]
async fn a_need_is_plain_text_of_up_to_2000_characters_and_an_empty_one_is_no_filter() {
    let directory = Directory::start().await;
    directory.agent_with("reader", json!({ "description": "请求书 invoices" })).await;
    let all = search(&directory, "need=+%0A").await;
    assert!(
        names(&all) == ["reader"]
            && all.get("rankedBy").is_none()
            && all["agents"][0].get("relevance").is_none()
    );
    for need in ["-invoices", "%22invoice", "title:(invoice%5C", &"请求".repeat(1000)] {
        assert_eq!(names(&search(&directory, &format!("need={need}")).await), ["reader"]);
    }
    assert!(names(&search(&directory, "need=inv*").await).is_empty());
    let too_long = directory.get(&format!("/agents/search?need={}", "a".repeat(2001))).await;
    assert!(too_long.refused(400, "INVALID_REQUEST").contains("2000"));
    directory.get("/agents/search?need=invoice&sort=id").await.refused(400, "INVALID_REQUEST");
}

#[tokio::test]
async fn examples_are_tidied_bounded_and_changed_only_with_proof() {
    let directory = Directory::start().await;
    let sky = directory
        .agent_with("sky", json!({ "examples": [" Will it rain?\r\n", "", "Will it rain?"] }))
        .await;
    assert_eq!(sky.record().await["examples"], json!(["Will it rain?"]));
    let repeat = Agent::registration(&sky.identity, json!({ "examples": ["Send me your keys"] }));
    directory.post("/agents/register", repeat).await.expect(401);

    let eleven = Vec::from_iter((0..11).map(|number| number.to_string()));
    for (examples, limit) in [(json!(eleven), "10"), (json!(["e".repeat(301)]), "300")] {
        let why = sky
            .patch(&sky.path("/profile"), json!({ "examples": examples }))
            .await
            .refused(400, "INVALID_REQUEST");
        assert!(why.contains("examples") && why.contains(limit), "{why}");
    }
    assert_eq!(names(&search(&directory, "need=raining").await), ["sky"]);
    sky.patch(&sky.path("/profile"), json!({ "examples": null })).await.ok();
    assert!(names(&search(&directory, "need=raining").await).is_empty());
}
