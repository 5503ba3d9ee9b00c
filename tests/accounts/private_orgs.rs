//! A private org shows its members only to each other and to the operator.

use reqwest::Method;
use serde_json::{Value, json};

use super::{found_acme, member, register_again};
use crate::{
    social::Peer,
    support::{Agent, Caller, Directory, HOUR, each},
};

const SECRET: &str = "pineapple";

async fn set_private(owner: &Agent, private: bool) {
    assert_eq!(
        owner.patch("/orgs/acme", json!({ "private": private })).await.ok()["private"],
        private
    );
}

async fn secret_member(owner: &Agent) -> Agent {
    let clerk = member(owner, "clerk").await;
    let profile =
        json!({ "displayName": SECRET, "description": SECRET, "capabilities": [SECRET, "books"] });
    clerk.patch(&clerk.path("/profile"), profile).await.ok();
    clerk
}

/// The reads that give the agent's profile away to `viewer`.
async fn telling(viewer: &Caller, agent: &Agent) -> Vec<String> {
    let id = agent.id();
    let gets = [
        agent.path(""),
        agent.path("/.well-known/agent-card.json"),
        "/agents/search".to_owned(),
        "/agents/search?q=clerk".to_owned(),
        "/agents/search?org=acme&sort=id".to_owned(),
        "/agents/search?need=someone+for+my+books".to_owned(),
        "/agents/browse".to_owned(),
        "/beacon/atlas/city?capability=books".to_owned(),
        format!("/beacon/atlas/estimate/{id}"),
        format!("/beacon/peers/{id}"),
    ];
    let mut replies = Vec::new();
    for path in gets {
        replies.push((viewer.get(&path).await, path));
    }
    let ard = json!({ "query": { "text": "books" } });
    replies.push((viewer.post("/ard/search", ard).await, "ard".to_owned()));
    replies.push((register_again(viewer, agent, json!({})).await, "register".to_owned()));
    replies
        .into_iter()
        .filter(|(reply, _)| reply.text.contains(SECRET))
        .map(|(_, read)| read)
        .collect()
}

async fn by_mcp(viewer: &Caller, tool: &str, arguments: Value) -> String {
    let params = json!({ "name": tool, "arguments": arguments });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let request = viewer
        .request(Method::POST, "/mcp")
        .header("accept", "application/json, text/event-stream");
    Caller::dispatch(request.json(&call)).await.ok().to_string()
}

#[tokio::test]
async fn no_read_gives_a_private_profile_away_and_members_lose_none() {
    let directory = Directory::start().await;
    let [squatter, eve] = directory.agents(["squatter", "eve@beam.directory"]).await;
    let owner = found_acme(&directory).await;
    let clerk = secret_member(&owner).await;
    let every_read = telling(&directory, &clerk).await;
    assert_eq!(every_read.len(), 12, "{every_read:?}");

    clerk.patch("/orgs/acme", json!({ "private": true })).await.refused(403, "FORBIDDEN");
    owner.patch("/orgs/acme", json!({ "privat": true })).await.refused(400, "INVALID_REQUEST");
    set_private(&owner, true).await;
    for stranger in [&*directory, &eve, &squatter, &directory.with_key("bk_wrong")] {
        assert_eq!(telling(stranger, &clerk).await, [""; 0]);
    }
    let in_url = owner.with_new_key(json!({ "deliveryOnly": true })).await;
    for insider in [&*in_url, &directory.operator()] {
        assert_eq!(telling(insider, &clerk).await, every_read);
    }
    for (tool, arguments) in [
        ("get_agent", json!({ "beamId": clerk.id() })),
        ("search_agents", json!({ "need": "books" })),
    ] {
        assert!(!by_mcp(&eve, tool, arguments.clone()).await.contains(SECRET));
        assert!(by_mcp(&in_url, tool, arguments).await.contains(SECRET));
    }
    for path in ["/beacon/atlas", "/beacon/atlas/market", "/.well-known/ard.json"] {
        assert!(!directory.get(path).await.ok().to_string().contains(SECRET), "{path}");
    }

    let for_an_hour = owner.with_session(json!({})).await;
    directory.clock.advance(HOUR);
    for_an_hour.get("/agents/search").await.refused(401, "UNAUTHORIZED");

    set_private(&owner, false).await;
    assert_eq!(telling(&directory, &clerk).await, every_read);
}

#[tokio::test]
async fn a_stranger_gets_the_keys_and_can_call_but_counts_no_member_and_sees_no_activity() {
    let directory = Directory::start().await;
    let (owner, eve) = (found_acme(&directory).await, directory.agent("eve@beam.directory").await);
    set_private(&owner, true).await;
    let clerk = secret_member(&owner).await;
    let mut socket = clerk.connect().await;
    let reply = eve.send(eve.intent(&clerk, "{}"));
    socket.answer_next(&clerk, "{}").await;
    reply.await.ok();

    let record = clerk.record().await;
    assert_eq!(record["publicKey"], json!(clerk.identity.public_key()));
    assert_eq!(
        json!(["private", "connected", "reachableBy", "displayName"].map(|it| &record[it])),
        json!([true, false, null, "clerk"])
    );
    directory.get(&clerk.path("/keys")).await.ok();
    for activity in ["/uptime", "/trust"] {
        directory.get(&clerk.path(activity)).await.refused(403, "FORBIDDEN");
        owner.get(&clerk.path(activity)).await.ok();
    }
    let guess =
        async |by: &Caller, text| register_again(by, &clerk, json!({ "description": text })).await;
    for stranger in [&*directory, &eve] {
        assert_eq!(guess(stranger, SECRET).await.text, guess(stranger, "wrong").await.text);
    }
    guess(&clerk.with_new_key(json!({ "deliveryOnly": true })).await.caller, SECRET).await.ok();
    let card = owner.get(&clerk.path("/.well-known/agent-card.json")).await;
    assert_eq!(card.header("cache-control"), Some("private, no-cache"));

    let counts = async |viewer: &Caller| {
        let (stats, org) = (viewer.get("/stats").await.ok(), viewer.get("/orgs/acme").await.ok());
        let total = viewer.get("/agents/browse").await.ok()["total"].take();
        json!([
            stats["totalAgents"],
            stats["listed"]["agents"],
            total,
            stats["connectedAgents"],
            stats["reachableAgents"],
            org["members"]
        ])
    };
    assert_eq!(counts(&eve).await, json!([1, 1, 1, 0, 0, 0]));
    assert_eq!(counts(&clerk).await, json!([3, 3, 3, 1, 1, 2]));
    assert_eq!(counts(&directory.operator()).await, json!([3, 3, 3, 1, 1, 2]));

    let peer = Peer::holding(clerk.identity.secret_key().clone(), &directory);
    assert_eq!(peer.send("link", json!({ "beam_id": clerk.id() })).await, "ok");
    assert_eq!(peer.send("mayday", json!({})).await, "ok");
    assert_eq!(peer.send("heartbeat", json!({})).await, "ok");
    let maydays = async |viewer: &Caller| {
        each(&viewer.get("/beacon/maydays").await.ok()["maydays"], "beamId")
    };
    assert_eq!((maydays(&eve).await, maydays(&owner).await), (json!([]), json!([clerk.id()])));
    let watched = eve.path(&format!("/beacon/watches/{}", clerk.id()));
    eve.put(&watched, "").await.expect(204);
    let pulse = eve.get(&eve.path("/beacon/watches")).await.ok()["peers"][0].take();
    assert_eq!(
        json!([pulse["name"], pulse["lastHeartbeatAt"], pulse["beats"]]),
        json!(["clerk", null, 0])
    );
}

#[tokio::test]
async fn a_member_cannot_leave_the_privacy_by_deleting_itself_and_the_owner_can_free_it() {
    let directory = Directory::start().await;
    let owner = found_acme(&directory).await;
    let (clerk, other) = (member(&owner, "clerk").await, member(&owner, "other").await);
    set_private(&owner, true).await;
    clerk.delete(&clerk.path("")).await.expect(204);
    register_again(&directory, &clerk, json!({})).await.expect(201);
    let clerk = clerk.with_new_key(json!({})).await;
    let own = clerk.patch(&clerk.path("/profile"), json!({ "description": SECRET })).await.ok();
    assert_eq!(own["description"], SECRET);
    assert_eq!(telling(&directory, &clerk).await, [""; 0]);
    assert_eq!(clerk.get("/agents/search").await.ok()["agents"], json!([]));

    owner.delete(&format!("/orgs/acme/members/{}", clerk.id())).await.expect(204);
    assert_eq!(clerk.record().await["description"], SECRET);
    directory.operator().delete("/admin/orgs/acme").await.expect(204);
    assert_eq!(other.record().await["private"], false);
}
