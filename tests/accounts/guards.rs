//! Every route that needs a proof refuses a stranger, another agent and a key of too small a scope.

use reqwest::Method;
use serde_json::{Value, json};

use super::{add_rule, delegate, grant_acme, invite_to_acme};
use crate::support::{Agent, Directory};

type Request = (Method, String, Value);

/// Requests that any API key of `owner` may make.
async fn everyday_requests(owner: &Agent, other: &Agent) -> Vec<Request> {
    let (id, none) = (owner.id(), || json!({}));
    let rule = json!({ "targetBeamId": id, "intentType": "*", "allowedFrom": "*" });
    let report = json!({ "reporterBeamId": id, "targetBeamId": other.id(), "reason": "spam" });
    let renaming = Agent::registration(&owner.identity, json!({ "displayName": "Another" }));
    vec![
        (Method::POST, "/agents/register".into(), renaming),
        (Method::PATCH, owner.path("/profile"), none()),
        (Method::POST, "/acl".into(), rule),
        (Method::GET, format!("/acl/{id}"), none()),
        (Method::DELETE, add_rule(owner, json!({ "allowedFrom": other.id() })).await, none()),
        (Method::GET, owner.path("/delegations"), none()),
        (Method::POST, "/reports".into(), report),
    ]
}

/// Requests that need a key of scope `full`, in an order in which they all succeed.
async fn weighty_requests(owner: &Agent, other: &Agent) -> Vec<Request> {
    grant_acme(owner).await;
    let none = || json!({});
    let key = |key| json!({ "publicKey": key });
    let delegation =
        json!({ "sourceBeamId": owner.id(), "targetBeamId": other.id(), "scope": "*" });
    let invitation = invite_to_acme(owner, none()).await;
    let membership = format!("/orgs/acme/members/{}", other.id());
    vec![
        (Method::POST, "/delegations".into(), delegation),
        (Method::DELETE, delegate(owner, other, "*").await, none()),
        (Method::POST, "/orgs/acme/invitations".into(), none()),
        (Method::GET, "/orgs/acme/invitations".into(), none()),
        (Method::DELETE, format!("/orgs/acme/invitations/{}", invitation["id"]), none()),
        (Method::PUT, membership.clone(), none()),
        (Method::DELETE, membership, none()),
        (Method::POST, owner.path("/keys/rotate"), key(Agent::identity("new").public_key())),
        (Method::POST, owner.path("/keys/revoke"), key(owner.identity.public_key())),
        (Method::DELETE, owner.path(""), none()),
    ]
}

#[tokio::test]
async fn an_account_answers_only_to_its_own_keys() {
    let directory = Directory::start().await;
    let [owner, other] = directory.agents(["owner", "other"]).await;
    let runner = owner.with_new_key(json!({ "scope": "run" })).await;
    let claim = json!({ "name": "acme" });
    directory.post("/orgs", &claim).await.refused(401, "UNAUTHORIZED");
    runner.post("/orgs", &claim).await.refused(403, "FORBIDDEN");

    for (requests, refused, entitled) in [
        (everyday_requests(&owner, &other).await, vec![&other], &runner),
        (weighty_requests(&owner, &other).await, vec![&other, &runner], &owner),
    ] {
        for (method, path, body) in requests {
            let reply = directory.call(method.clone(), &path, &body).await;
            assert_eq!(reply.status, 401, "{method} {path}: {}", reply.text);
            for agent in &refused {
                let reply = agent.call(method.clone(), &path, &body).await;
                assert_eq!(reply.status, 403, "{method} {path}: {}", reply.text);
            }
            let reply = entitled.call(method.clone(), &path, &body).await;
            assert!(reply.status < 300, "{method} {path}: {}", reply.text);
        }
    }
}

#[tokio::test]
async fn an_owner_cannot_reach_another_orgs_invitations() {
    let directory = Directory::start().await;
    let [owner, rival] = directory.agents(["owner", "rival@other.beam.directory"]).await;
    grant_acme(&owner).await;
    directory.operator().put("/admin/orgs/other", json!({ "owner": rival.id() })).await.ok();
    let invitation = invite_to_acme(&owner, json!({})).await;

    assert_eq!(rival.get("/orgs/other/invitations").await.ok()["invitations"], json!([]));
    let path = format!("/orgs/other/invitations/{}", invitation["id"]);
    rival.delete(&path).await.refused(404, "NOT_FOUND");
}

/// The routes come from the OpenAPI document, so a new one cannot be left out.
#[tokio::test]
async fn the_operators_routes_refuse_everyone_else() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let document = directory.get("/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap();
    let guarded: Vec<_> = paths.iter().filter(|(path, _)| path.starts_with("/admin/")).collect();
    assert!(!guarded.is_empty());

    for (template, operations) in guarded {
        let path = template.replace("{id}", alice.id().as_str()).replace(['{', '}'], "");
        for method in operations.as_object().unwrap().keys() {
            let method: Method = method.to_uppercase().parse().unwrap();
            for caller in [&directory.without_key(), &alice.caller] {
                let reply = caller.call(method.clone(), &path, "{}").await;
                assert_eq!(reply.status, 401, "{method} {path}: {}", reply.text);
            }
        }
    }
}
