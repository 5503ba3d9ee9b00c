//! Registering, looking up, changing and deleting an agent.

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use futures_util::future::join_all;
use insta::assert_json_snapshot;
use serde_json::{Value, json};

use crate::support::{Agent, Directory};

const REGISTER: &str = "/agents/register";

#[tokio::test]
async fn a_new_agent_gets_its_record_and_a_key_once() {
    let directory = Directory::start().await;
    let identity = Agent::identity("clara");
    let fields = json!({ "displayName": "Clara", "capabilities": [" Book.Train ", "book.train"] });
    let registration = Agent::registration(&identity, fields);

    let mut created = directory.post(REGISTER, &registration).await.expect(201);
    let key = created.as_object_mut().unwrap().remove("apiKey").unwrap();
    let prefix = format!("bk_{}.", URL_SAFE_NO_PAD.encode(identity.id().as_str()));
    assert!(key.as_str().unwrap().starts_with(&prefix));
    assert_eq!(created["publicKey"], identity.public_key().to_string());
    assert_json_snapshot!(created, { ".createdAt" => "[time]", ".publicKey" => "[key]" }, @r#"
    {
      "beamId": "clara@acme.beam.directory",
      "capabilities": [
        "book.train"
      ],
      "connected": false,
      "createdAt": "[time]",
      "description": null,
      "did": "did:beam:acme:clara",
      "displayName": "Clara",
      "domain": null,
      "examples": [],
      "intentsHandled": 0,
      "lastSeen": null,
      "liveness": "unknown",
      "logoUrl": null,
      "org": "acme",
      "private": false,
      "publicKey": "[key]",
      "reachableBy": null,
      "suspended": false,
      "trustScore": 0.1,
      "unprovenSocket": false,
      "verificationTier": "basic",
      "verified": false,
      "visibility": "public",
      "website": null
    }
    "#);

    assert_eq!(directory.post(REGISTER, &registration).await.ok(), created);
    for id in ["clara@acme.beam.directory", "Clara%40ACME.beam.directory"] {
        assert_eq!(directory.get(&format!("/agents/{id}")).await.ok(), created);
    }
    directory.get("/agents/nobody@acme.beam.directory").await.refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn nobody_takes_over_an_id() {
    let directory = Directory::start().await;
    let rivals = (0..8).map(|_| Agent::registration(&Agent::identity("clara"), json!({})));
    let replies = join_all(rivals.map(|body| directory.post(REGISTER, body))).await;

    let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 201);
    assert_eq!(won.len(), 1);
    for reply in lost {
        reply.refused(409, "ID_TAKEN");
    }
    let record = directory.get("/agents/clara@acme.beam.directory").await.ok();
    assert_eq!(record["publicKey"], won[0].json()["publicKey"]);
}

#[tokio::test]
async fn registering_again_changes_only_what_is_sent_and_only_with_proof() {
    let directory = Directory::start().await;
    let fields = json!({ "displayName": "Clara", "capabilities": ["a", "b"] });
    let clara = directory.agent_with("clara", fields).await;
    let again = |fields| Agent::registration(&clara.identity, fields);

    directory.post(REGISTER, again(json!({ "capabilities": ["b", "a"] }))).await.ok();
    let renaming = again(json!({ "displayName": "Klara" }));
    let why = directory.post(REGISTER, &renaming).await.refused(401, "UNAUTHORIZED");
    assert!(why.contains("key"), "{why}");

    let record = clara.post(REGISTER, &renaming).await.ok();
    assert_eq!(record["displayName"], "Klara");
    assert_eq!(record["capabilities"], json!(["a", "b"]));
}

#[tokio::test]
async fn a_public_key_may_come_in_any_common_spelling() {
    let directory = Directory::start().await;
    let key = Agent::identity("any").public_key();
    let pem = format!("-----BEGIN PUBLIC KEY-----\n{key}\n-----END PUBLIC KEY-----\n");
    let spellings = [STANDARD.encode(key.as_bytes()), URL_SAFE_NO_PAD.encode(key.as_bytes()), pem];
    for (number, spelling) in spellings.iter().enumerate() {
        let body =
            json!({ "beam_id": format!("a{number}@beam.directory"), "public_key": spelling });
        assert_eq!(directory.post(REGISTER, body).await.expect(201)["publicKey"], key.to_string());
    }

    let of_small_order = STANDARD.encode([0; 32]);
    for wrong in ["no key", "AAAA", &of_small_order] {
        let body = json!({ "beamId": "b@beam.directory", "publicKey": wrong });
        directory.post(REGISTER, body).await.refused(400, "INVALID_PUBLIC_KEY");
    }
}

#[tokio::test]
async fn an_agent_cannot_vouch_for_itself() {
    let directory = Directory::start().await;
    let boasts = json!({ "trustScore": 1, "verified": true, "verificationTier": "enterprise" });
    let record = directory.agent_with("clara", boasts).await.record().await;
    assert_eq!(record["trustScore"], 0.1);
    assert_eq!(record["verified"], false);
    assert_eq!(record["verificationTier"], "basic");
}

#[tokio::test]
async fn reserved_names_and_a_contradicting_org_are_refused() {
    let directory = Directory::start().await;
    let register = |name, fields| {
        directory.post(REGISTER, Agent::registration(&Agent::identity(name), fields))
    };
    register("echo@beam.directory", json!({})).await.refused(403, "RESERVED");
    register("any@beacon.beam.directory", json!({})).await.refused(403, "RESERVED");
    register("clara", json!({ "org": "globex" })).await.refused(400, "INVALID_REQUEST");
    register("clara", json!({ "org": " ACME " })).await.expect(201);
}

#[tokio::test]
async fn a_profile_changes_field_by_field_and_null_clears() {
    let directory = Directory::start().await;
    let clara = directory.agent_with("clara", json!({ "description": "Books trains" })).await;
    let profile = clara.path("/profile");

    let record = clara.patch(&profile, json!({ "logo_url": "https://acme.test/a.png" })).await.ok();
    assert_eq!(record["logoUrl"], "https://acme.test/a.png");
    assert_eq!(record["description"], "Books trains");

    clara.patch(&profile, json!({ "description": null })).await.ok();
    assert_eq!(clara.record().await["description"], Value::Null);

    let script = json!({ "website": "javascript:alert(1)" });
    let why = clara.patch(&profile, script).await.refused(400, "INVALID_REQUEST");
    assert!(why.contains("website"), "{why}");
}

#[tokio::test]
async fn a_deleted_id_returns_only_to_its_key_and_without_an_api_key() {
    let directory = Directory::start().await;
    let clara = directory.agent("clara").await;
    clara.delete(&clara.path("")).await.expect(204);
    directory.get(&clara.path("")).await.refused(404, "NOT_FOUND");

    let stranger = Agent::registration(&Agent::identity("clara"), json!({}));
    directory.post(REGISTER, stranger).await.refused(409, "ID_TAKEN");

    let own = Agent::registration(&clara.identity, json!({}));
    assert_eq!(directory.post(REGISTER, own).await.expect(201).get("apiKey"), None);
    clara.get(&clara.path("/api-keys")).await.refused(401, "UNAUTHORIZED");
    clara.with_new_key(json!({})).await.get(&clara.path("/api-keys")).await.ok();
}

#[tokio::test]
async fn agents_and_the_directorys_key_outlive_a_restart() {
    let mut directory = Directory::start().await;
    let clara = directory.agent("clara").await;
    let description = "/.well-known/beam-directory.json";
    let before = (clara.record().await, directory.get(description).await.ok());

    directory.restart().await;
    assert_eq!((clara.record().await, directory.get(description).await.ok()), before);
    assert_json_snapshot!(directory.get("/stats").await.ok(), { ".version" => "[version]" }, @r#"
    {
      "connectedAgents": 0,
      "intentsProcessed": 0,
      "listed": {
        "agents": 1,
        "reachable": 0,
        "verified": 0
      },
      "reachableAgents": 0,
      "totalAgents": 1,
      "verifiedAgents": 0,
      "version": "[version]"
    }
    "#);
}

#[tokio::test]
async fn lookups_that_come_together_each_get_their_own_record() {
    let mut directory = Directory::start().await;
    let agents = directory.agents(["alice", "bob", "carol", "dave"]).await;
    directory.restart().await;
    let nobody = directory.get("/agents/nobody@beam.directory");
    let records = join_all(agents.iter().map(Agent::record));
    let (nobody, records) = tokio::join!(nobody, records);
    assert_eq!(nobody.status, 404);
    for (agent, record) in agents.iter().zip(records) {
        assert_eq!(record["beamId"], agent.id().as_str());
    }
}
