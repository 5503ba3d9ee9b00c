//! Rotation, revocation, history and DID documents.

use beam_protocol::sign_sorted;
use serde_json::{Value, json};

use super::{apply, bearing, collect_mail, delegate, each, grant_acme, invite_to_acme};
use crate::support::{Agent, Directory, Reply};

/// The same agent and API key, with a signing key that the directory does not know yet.
fn successor(agent: &Agent) -> Agent {
    Agent { identity: Agent::identity(agent.id().as_str()), caller: agent.caller.clone() }
}

fn key_of(agent: &Agent) -> Value {
    json!(agent.identity.public_key())
}

async fn rotate(agent: &Agent, to: &Agent) -> Reply {
    agent.post(&agent.path("/keys/rotate"), json!({ "publicKey": key_of(to) })).await
}

async fn revoke(agent: &Agent, holder: &Agent) -> Reply {
    agent.post(&agent.path("/keys/revoke"), json!({ "publicKey": key_of(holder) })).await
}

/// The short body of newer clients, which leaves out some of what it signs.
fn short_rotation(signer: &Agent, to: &Agent) -> Value {
    let timestamp = signer.clock.now();
    let text = json!({
        "action": "keys.rotate", "beamId": to.id(), "newPublicKey": key_of(to), "timestamp": timestamp,
    });
    let signed = sign_sorted(&text.to_string(), signer.identity.secret_key()).unwrap();
    let signed: Value = serde_json::from_str(&signed).unwrap();
    json!({ "new_public_key": key_of(to), "timestamp": timestamp, "signature": signed["signature"] })
}

#[tokio::test]
async fn a_rotated_key_stays_in_the_history_and_the_did_follows() {
    let directory = Directory::start().await;
    let old = directory.agent("alice").await;
    let new = successor(&old);
    let before = directory.get("/did/did%3Abeam%3Aacme%3Aalice").await;
    assert_eq!(before.header("content-type"), Some("application/did+json"));

    let rotation = rotate(&old, &new).await.ok();
    assert_eq!([&rotation["previousKey"], &rotation["publicKey"]], [&key_of(&old), &key_of(&new)]);
    let keys = &directory.get(&old.path("/keys")).await.ok()["keys"];
    assert_eq!(each(keys, "publicKey"), json!([key_of(&new), key_of(&old)]));
    assert_eq!(each(keys, "status"), json!(["active", "rotated"]));
    assert_eq!(each(keys, "retiredAt"), json!([null, rotation["rotatedAt"]]));

    let after = directory.get("/did/did:beam:acme:alice").await.ok();
    assert_eq!(after["id"], "did:beam:acme:alice");
    assert_eq!(after["alsoKnownAs"], json!(["acct:alice@acme.beam.directory"]));
    assert_ne!(after["verificationMethod"], before.ok()["verificationMethod"]);
    directory.get("/did/did:beam:acme:nobody").await.refused(404, "NOT_FOUND");
    directory.get("/did/did:web:example.com").await.refused(400, "INVALID_REQUEST");
}

#[tokio::test]
async fn a_rotated_key_signs_nothing_new() {
    let directory = Directory::start().await;
    let old = directory.agent("alice").await;
    let new = successor(&old);
    directory.send(old.echo("{}")).await.ok();
    rotate(&old, &new).await.ok();
    directory.send(old.echo("{}")).await.refused(400, "INVALID_INTENT");
    directory.send(new.echo("{}")).await.ok();
}

#[tokio::test]
async fn the_old_key_can_sign_its_own_rotation_once() {
    let directory = Directory::start().await;
    let old = directory.agent("alice").await;
    let (new, path) = (successor(&old), old.path("/keys/rotate"));
    directory.post(&path, short_rotation(&new, &new)).await.refused(401, "UNAUTHORIZED");

    let body = short_rotation(&old, &new);
    let mut escalated = body.clone();
    escalated["revokeApiKeys"] = json!(true);
    directory.post(&path, escalated).await.refused(401, "UNAUTHORIZED");
    directory.post(&path, &body).await.ok();

    rotate(&new, &old).await.ok();
    directory.post(&path, &body).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn revoking_api_keys_with_a_rotation_ends_all_that_they_set_up() {
    let directory = Directory::with_flags(&["--webhook-allow", "127.0.0.1/32"]).await;
    let [old, thief] = directory.agents(["alice", "thief"]).await;
    old.put(&old.path("/webhook"), json!({ "url": directory.url("/hook") })).await.ok();
    grant_acme(&old).await;
    let invitation = invite_to_acme(&old, json!({})).await;
    delegate(&old, &thief, "*").await;

    let new = successor(&old);
    let fields =
        json!({ "action": "keys.rotate", "newPublicKey": key_of(&new), "revokeApiKeys": true });
    directory.post(&old.path("/keys/rotate"), old.signed_body(fields)).await.ok();

    old.get(&old.path("/api-keys")).await.refused(401, "UNAUTHORIZED");
    apply(&directory, "mole", bearing(&invitation)).await.refused(403, "ORG_CLAIMED");
    assert_eq!(directory.database.number("SELECT count(*) FROM webhooks").await, 0);
    let new = new.with_new_key(json!({})).await;
    assert_eq!(new.get(&new.path("/delegations")).await.ok()["delegations"], json!([]));
}

#[tokio::test]
async fn a_socket_outlives_a_rotation_unless_its_api_key_is_revoked() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    let mut socket = alice.connect().await;
    rotate(&alice, &successor(&alice)).await.ok();
    socket.assert_quiet().await;

    let body = json!({ "publicKey": key_of(&successor(&alice)), "revokeApiKeys": true });
    alice.post(&alice.path("/keys/rotate"), body).await.ok();
    assert!(socket.closed().await.is_some());
}

#[tokio::test]
async fn only_a_former_key_can_be_revoked_and_it_never_comes_back() {
    let directory = Directory::start().await;
    let old = directory.agent("alice").await;
    let new = successor(&old);
    revoke(&old, &old).await.refused(400, "INVALID_REQUEST");
    revoke(&old, &new).await.refused(404, "NOT_FOUND");
    rotate(&old, &old).await.refused(400, "INVALID_REQUEST");

    rotate(&old, &new).await.ok();
    let revoked = revoke(&new, &old).await.ok();
    assert_eq!(revoked["status"], "revoked");
    assert_eq!(directory.get("/keys/revoked").await.ok()["keys"], json!([revoked]));
    rotate(&new, &old).await.refused(409, "KEY_REVOKED");
}

#[tokio::test]
async fn one_agent_cannot_ban_anothers_key() {
    let directory = Directory::start().await;
    let [alice, rival] = directory.agents(["alice", "rival"]).await;
    rotate(&rival, &alice).await.ok();
    rotate(&rival, &successor(&rival)).await.ok();
    revoke(&rival, &alice).await.ok();

    rotate(&alice, &successor(&alice)).await.ok();
    rotate(&alice, &alice).await.ok();
    let revoked = directory.get("/keys/revoked").await.ok();
    assert_eq!(each(&revoked["keys"], "beamId"), json!([rival.id()]));
}

#[tokio::test]
async fn mail_outlives_the_rotation_of_its_key_but_not_the_revocation() {
    let directory = Directory::start().await;
    let [careful, robbed, bob] = directory.agents(["careful", "robbed", "bob"]).await;
    let (kept, dropped) = (careful.intent(&bob, "{}"), robbed.intent(&bob, "{}"));
    for (sender, intent) in [(&careful, &kept), (&robbed, &dropped)] {
        directory.queue(intent).await.expect(202);
        rotate(sender, &successor(sender)).await.ok();
    }
    revoke(&robbed, &robbed).await.ok();

    assert_eq!(collect_mail(&bob).await, json!([kept.nonce]));
    assert_eq!(robbed.get(&dropped.path("?wait=30")).await.ok()["errorCode"], "KEY_REVOKED");
}

#[tokio::test]
async fn the_operator_revokes_a_stolen_key_but_not_a_lost_one() {
    let directory = Directory::start().await;
    let [careless, robbed, bob] = directory.agents(["careless", "robbed", "bob"]).await;
    let (kept, dropped) = (careless.intent(&bob, "{}"), robbed.intent(&bob, "{}"));
    for (sender, intent, compromised) in [(&careless, &kept, None), (&robbed, &dropped, Some(true))]
    {
        directory.queue(intent).await.expect(202);
        let body = json!({ "publicKey": key_of(&successor(sender)), "compromised": compromised });
        directory.operator().put(&format!("/admin{}", sender.path("/key")), body).await.ok();
    }

    assert_eq!(collect_mail(&bob).await, json!([kept.nonce]));
    let revoked = directory.get("/keys/revoked").await.ok();
    assert_eq!(each(&revoked["keys"], "publicKey"), json!([key_of(&robbed)]));
}
