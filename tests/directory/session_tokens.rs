//! Session tokens: what they are good for, what they leave behind, and what ends them.

use chrono::{DateTime, Utc};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Agent, Caller, Directory, HOUR, MINUTE, Nats, each, eventually};

const WITHDRAWN: Option<u16> = Some(4001);

async fn works(holder: &Agent) -> bool {
    let reply = holder.get(&holder.path("/api-keys")).await;
    if reply.status != 200 {
        let cause = reply.refused(401, "UNAUTHORIZED");
        assert!(cause.contains("POST /agents/{id}/sessions"), "{cause}");
    }
    reply.status == 200
}

async fn stored_tokens(directory: &Directory) -> i64 {
    let count = sqlx::query_scalar("SELECT count(*) FROM session_tokens");
    count.fetch_one(&mut directory.database.connect().await).await.unwrap()
}

fn another_key() -> Value {
    json!({ "publicKey": Agent::identity("next").public_key() })
}

#[tokio::test]
async fn a_token_counts_wherever_an_api_key_does() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await.with_session(json!({})).await;
    let (path, token) = (alice.path("/api-keys"), alice.api_key());

    alice.get(&path).await.ok();
    Caller::dispatch(directory.request(Method::GET, &path).header("x-api-key", token)).await.ok();
    directory.get(&format!("{path}?apiKey={token}")).await.ok();
    directory.get(&format!("/k/{token}{path}")).await.ok();
    assert_eq!(alice.connect().await.greeting["proven"], true);
    let restated = Agent::registration(&alice.identity, json!({ "description": "Sings" }));
    assert_eq!(alice.post("/agents/register", restated).await.ok()["description"], "Sings");

    let rpc = |method: &str, params: Value| {
        json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
    };
    let tool = rpc("tools/call", json!({ "name": "check_inbox", "arguments": {} }));
    let mcp = alice.request(Method::POST, "/mcp").header("content-type", "application/json");
    let mcp = mcp.header("accept", "application/json, text/event-stream").body(tool);
    assert_eq!(Caller::dispatch(mcp).await.ok()["result"]["isError"], false);

    let message = json!({ "messageId": "1", "role": "ROLE_USER", "parts": [{ "text": "Hi" }] });
    let a2a = rpc("SendMessage", json!({ "message": message }));
    let reply = alice.post("/agents/echo@beam.directory/a2a?A2A-Version=1.0", a2a).await.ok();
    assert_eq!(reply["result"]["message"]["parts"], json!([{ "text": "Hi" }]), "{reply}");

    let console = |method, path| directory.request(method, path).header("x-beam-console", "agent");
    let sign_in = console(Method::PUT, "/console/session/agent");
    let signed_in = Caller::dispatch(sign_in.body(json!({ "key": token }).to_string())).await;
    let (cookie, _) = signed_in.header("set-cookie").unwrap().split_once(';').unwrap();
    let shown = Caller::dispatch(console(Method::GET, "/console/session").header("cookie", cookie));
    let as_alice =
        json!({ "beamId": alice.id(), "keyId": null, "scope": "run", "deliveryOnly": false });
    assert_eq!(shown.await.ok()["agent"], as_alice);
}

#[tokio::test]
async fn a_token_proves_its_own_agent_only() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let session = alice.with_session(json!({})).await;
    session.get(&bob.path("/api-keys")).await.refused(403, "FORBIDDEN");

    let (bobs_name, _) = bob.api_key().split_once('.').unwrap();
    let (_, secret) = session.api_key().split_once('.').unwrap();
    for (agent, forged) in
        [(bob.clone(), format!("{bobs_name}.{secret}")), (alice, format!("{}x", session.api_key()))]
    {
        assert!(!works(&Agent { caller: directory.with_key(&forged), ..agent }).await);
    }
}

#[tokio::test]
async fn only_a_fresh_body_that_is_signed_for_a_token_makes_one() {
    let directory = Directory::start().await;
    let [alice, eve] = directory.agents(["alice", "eve"]).await;
    let (path, action) = (alice.path("/sessions"), json!({ "action": "sessions.create" }));
    let body = alice.signed_body(action.clone());

    directory.post(&alice.path("/api-keys"), &body).await.refused(401, "UNAUTHORIZED");
    directory.post(&path, &body).await.expect(201);
    directory.post(&path, &body).await.refused(401, "UNAUTHORIZED");
    let for_a_key = alice.signed_body(json!({ "action": "api-keys.create" }));
    directory.post(&path, for_a_key).await.refused(401, "UNAUTHORIZED");
    directory.post(&path, eve.signed_body(action.clone())).await.refused(403, "FORBIDDEN");
    for holder in [alice.with_session(json!({ "scope": "full" })).await, alice.clone()] {
        holder.post(&path, &action).await.refused(401, "UNAUTHORIZED");
    }
    let unknown_scope = alice.signed_body(json!({ "action": "sessions.create", "scope": "all" }));
    let cause = directory.post(&path, unknown_scope).await.refused(400, "INVALID_REQUEST");
    assert!(cause.contains("scope"), "{cause}");
}

#[tokio::test]
async fn the_scope_is_run_unless_full_is_asked_for() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let path = alice.path("");
    alice.with_session(json!({})).await.delete(&path).await.refused(403, "FORBIDDEN");
    alice.with_session(json!({ "scope": "full" })).await.delete(&path).await.expect(204);
}

#[tokio::test]
async fn a_token_can_neither_make_an_api_key_nor_rotate_the_signing_key() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await.with_session(json!({ "scope": "full" })).await;

    let unsigned = json!({ "action": "api-keys.create", "beamId": alice.id() });
    alice.post(&alice.path("/api-keys"), unsigned).await.refused(401, "UNAUTHORIZED");
    let rotation = alice.post(&alice.path("/keys/rotate"), another_key()).await;
    assert!(rotation.refused(403, "FORBIDDEN").contains("session token"));
}

#[tokio::test]
async fn an_agent_that_registers_without_an_api_key_leaves_none_and_no_trace_of_tokens() {
    let directory = Directory::start().await;
    let identity = Agent::identity("alice");
    let registration = Agent::registration(&identity, json!({ "apiKey": false }));
    let record = directory.post("/agents/register", registration).await.expect(201);
    assert_eq!(record.get("apiKey"), None);

    let alice = Agent { identity, caller: directory.without_key() }.with_session(json!({})).await;
    assert_eq!(alice.get(&alice.path("/api-keys")).await.ok()["apiKeys"], json!([]));
    let audit = directory.operator().get(&format!("/admin/audit?subject={}", alice.id())).await;
    assert_eq!(each(&audit.ok()["entries"], "action"), json!(["agent.register"]));

    for (name, stated) in [("bob", json!(true)), ("carol", json!(null)), ("dan", json!("bk_old"))] {
        assert!(works(&directory.agent_with(name, json!({ "apiKey": stated })).await).await);
    }
}

#[tokio::test]
async fn a_token_ends_after_an_hour_and_closes_the_socket_that_it_opened() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let (before, body) =
        (alice.clock.now(), alice.signed_body(json!({ "action": "sessions.create" })));
    let created = directory.post(&alice.path("/sessions"), body).await.expect(201);
    let expires_at: DateTime<Utc> = created["expiresAt"].as_str().unwrap().parse().unwrap();
    assert!((before + HOUR..=alice.clock.now() + HOUR).contains(&expires_at), "{created}");
    let session = Agent { caller: alice.with_key(created["token"].as_str().unwrap()), ..alice };
    let mut by_token = session.connect_with("&shared=1").await;
    let path = format!("/ws?beamId={}&shared=1", session.id());
    let mut by_hello = directory.open_socket(&path).await.unwrap();
    by_hello.send(session.signed_body(json!({ "type": "connected" }))).await;
    by_hello.next_of("connected").await;

    directory.clock.advance(55 * MINUTE);
    assert!(works(&session).await);
    by_token.assert_quiet().await;

    directory.clock.advance(5 * MINUTE);
    assert!(!works(&session).await);
    assert_eq!(by_token.next_of("error").await["errorCode"], "UNAUTHORIZED");
    assert_eq!(by_token.closed().await, WITHDRAWN);
    by_hello.assert_quiet().await;
    let is_swept = async || {
        directory.clock.advance(MINUTE);
        stored_tokens(&directory).await == 0
    };
    eventually("the expired token is removed", is_swept).await;
}

#[tokio::test]
async fn a_rotation_a_suspension_a_deletion_and_revoke_others_end_a_token_at_every_node() {
    let nats = Nats::start().await;
    let east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    let (operator, bystander) = (east.operator(), east.agent("bystander").await);
    let bystander = bystander.with_session(json!({})).await;

    for ending in ["rotation", "replacement", "suspension", "deletion", "revocation"] {
        let owner = east.agent(ending).await;
        let session = owner.with_session(json!({})).await;
        let mut socket = session.at(&west).connect().await;
        assert!(works(&session).await);

        let admin = |rest: &str| format!("/admin{}", owner.path(rest));
        match ending {
            "rotation" => drop(owner.post(&owner.path("/keys/rotate"), another_key()).await.ok()),
            "replacement" => drop(operator.put(&admin("/key"), another_key()).await.ok()),
            "suspension" => {
                for step in ["/suspend", "/restore"] {
                    assert!(operator.post(&admin(step), "{}").await.status < 300);
                }
            }
            "deletion" => {
                owner.delete(&owner.path("")).await.expect(204);
                let again = Agent::registration(&owner.identity, json!({}));
                east.post("/agents/register", again).await.expect(201);
            }
            _ => drop(owner.with_new_key(json!({ "revokeOthers": true })).await),
        }
        assert!(!works(&session).await, "{ending}");
        assert_eq!(socket.closed().await, WITHDRAWN, "{ending}");
        assert!(!works(&session.at(&west)).await, "{ending}");
    }
    assert!(works(&bystander).await);
}

#[tokio::test]
async fn a_suspended_agent_gets_no_token() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    directory.operator().post(&format!("/admin{}", alice.path("/suspend")), "{}").await;
    let body = alice.signed_body(json!({ "action": "sessions.create" }));
    let cause = directory.post(&alice.path("/sessions"), body).await.refused(403, "FORBIDDEN");
    assert!(cause.contains("suspended"), "{cause}");
}

#[tokio::test]
async fn a_token_works_at_once_at_another_node_and_outlasts_a_restart_and_other_changes() {
    let nats = Nats::start().await;
    let mut east = Directory::with_flags(&[&nats.flag()]).await;
    let west = east.second_node(&[]).await.unwrap();
    let alice = east.agent("alice").await;
    let first = alice.with_session(json!({})).await;
    assert!(works(&first.at(&west)).await);
    assert!(works(&alice.with_session(json!({})).await.at(&west)).await);

    alice.with_new_key(json!({})).await;
    alice.patch(&alice.path("/profile"), json!({ "description": "Sings" })).await.ok();
    east.restart().await;
    assert!(works(&first).await);
}

#[tokio::test]
async fn past_a_thousand_tokens_the_oldest_makes_room() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let oldest = alice.with_session(json!({})).await;
    let copy = "INSERT INTO session_tokens
        SELECT gen_random_uuid(), agent_id, '', scope, expires_at + interval '1 second'
        FROM session_tokens, generate_series(1, 998)";
    sqlx::query(copy).execute(&mut directory.database.connect().await).await.unwrap();

    let thousandth = alice.with_session(json!({})).await;
    assert!(works(&oldest).await);
    let newest = alice.with_session(json!({})).await;
    assert!(!works(&oldest).await);
    assert!(works(&thousandth).await && works(&newest).await);
    assert_eq!(stored_tokens(&directory).await, 1000);
}

#[tokio::test]
async fn a_poll_ends_with_its_token() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await.with_session(json!({})).await;
    directory.clock.advance(HOUR - MINUTE * 5 / 6);
    let poll = alice.get(&alice.path("/inbox?wait=55"));
    eventually("it polls", async || alice.record().await["reachableBy"] == "poll").await;

    directory.clock.advance(MINUTE * 5 / 6);
    poll.await.refused(401, "UNAUTHORIZED");
}
