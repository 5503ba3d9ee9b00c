//! Search walks the agents for a common term and asks an index for a rare one. Nobody can tell.

use serde_json::json;
use sqlx::Executor;

use crate::support::Directory;

/// Follows the cursor to the end.
async fn all_found(directory: &Directory, query: &str) -> Vec<String> {
    let (mut found, mut cursor) = (Vec::new(), String::new());
    loop {
        let page =
            directory.get(&format!("/agents/search?limit=2&{query}&cursor={cursor}")).await.ok();
        found.extend(
            page["agents"].as_array().unwrap().iter().map(|agent| agent["beamId"].to_string()),
        );
        match page["nextCursor"].as_str() {
            Some(next) => cursor = next.to_owned(),
            None => return found,
        }
    }
}

#[tokio::test]
async fn statistics_change_no_result() {
    let mut directory = Directory::start().await;
    for number in 0..60 {
        // The common ones are bunched at the end, where a walk from the start does not reach.
        let kind = if number < 30 { format!("rare{number}") } else { "common".to_owned() };
        let profile = json!({ "capabilities": [kind], "description": format!("about {kind}") });
        let agent = directory.agent_with(&format!("agent{number:02}"), profile).await;
        if number % 20 == 15 {
            directory.verify_domain(&agent, &format!("example{number}.com")).await;
        }
    }
    let queries = [
        ("capabilities=common", 30),
        ("q=common&sort=id", 30),
        ("q=rare7", 1),
        ("q=t5", 10),
        ("q=gent", 60),
    ];
    let mut before = Vec::new();
    for (query, count) in queries {
        before.push(all_found(&directory, query).await);
        assert_eq!(before.last().unwrap().len(), count, "{query}");
    }

    directory.database.connect().await.execute("ANALYZE agents").await.unwrap();
    directory.restart().await;
    for ((query, _), before) in queries.into_iter().zip(before) {
        assert_eq!(all_found(&directory, query).await, before, "{query}");
    }
}
