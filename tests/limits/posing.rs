//! Nobody speaks as another, or lowers another's trust.

use serde_json::{Value, json};
use sqlx::Executor;

use super::padded;
use crate::support::{Agent, Directory, eventually};

/// A success comes last, so that whatever was counted before it has been written too.
async fn failed_signatures(agent: &Agent) -> Value {
    let signatures = async || agent.get(&agent.path("/trust")).await.ok()["signatures"].take();
    let before = signatures().await["succeeded"].take();
    agent.send(agent.echo("{}")).await.ok();
    eventually("it is counted", async || signatures().await["succeeded"] != before).await;
    signatures().await["failed"].take()
}

fn with_payload(frame: &str, payload: Value) -> Value {
    let mut frame: Value = frame.parse().unwrap();
    frame["payload"] = payload;
    frame
}

#[tokio::test]
async fn a_socket_without_proof_must_sign_everything_and_its_failures_are_nobodys() {
    let directory = Directory::with_flags(&["--allow-unproven"]).await;
    let [victim, bank] = directory.agents(["victim", "bank"]).await;
    let (mut banks, mut impostor) = (bank.connect().await, victim.connect_unproven().await);

    let forged = with_payload(&victim.intent(&bank, "{}").text, json!({ "pay": 1 }));
    for frame in [padded(&victim, &bank, json!(1)), forged] {
        impostor.send_intent(frame).await;
        assert_eq!(impostor.next_of("error").await["errorCode"], "INVALID_INTENT");
        impostor.next_of("result").await;
    }
    banks.assert_quiet().await;

    let intent = bank.intent(&victim, "{}");
    let _reply = bank.send(&intent);
    impostor.next_of("intent").await;
    let forged = with_payload(&victim.result(&intent.nonce, "{}"), json!({ "paid": true }));
    let mut unsigned = forged.clone();
    unsigned.as_object_mut().unwrap().remove("signature");
    for frame in [unsigned, forged] {
        impostor.send_result(frame).await;
        assert_eq!(impostor.next_of("error").await["errorCode"], "INVALID_RESULT");
    }
    assert_eq!(failed_signatures(&victim).await, 0);
}

#[tokio::test]
async fn a_frame_with_a_member_that_javascript_leaves_unsigned_is_refused_but_not_counted() {
    let directory = Directory::start().await;
    let alice = directory.agent("alice").await;
    for (name, failures) in [("__proto__", 0), ("other", 2)] {
        let payload = json!({ "deep": [{ name: 1 }] });
        let result = with_payload(&alice.result("any", "{}"), payload.clone());
        alice.post("/intents/any/result", result).await.refused(400, "INVALID_RESULT");
        alice
            .send(with_payload(&alice.echo("{}").text, payload))
            .await
            .refused(400, "INVALID_INTENT");
        assert_eq!(failed_signatures(&alice).await, failures);
    }
}

#[tokio::test]
async fn a_key_that_is_revoked_while_its_request_waits_revokes_no_other() {
    let directory = Directory::start().await;
    let owner = directory.agent("owner").await;
    let thief = owner.with_new_key(json!({})).await;
    let keys = thief.get(&owner.path("/api-keys")).await.ok();

    let mut revocation = directory.database.connect().await;
    let revoke = "BEGIN; SELECT FROM agents FOR NO KEY UPDATE;
        DELETE FROM api_keys WHERE created_at = (SELECT max(created_at) FROM api_keys)";
    revocation.execute(revoke).await.unwrap();
    let owners_key = keys["apiKeys"][0]["id"].as_str().unwrap();
    let revenge = thief.delete(&owner.path(&format!("/api-keys/{owners_key}")));
    eventually("it waits", async || directory.database.waiting_for_locks().await > 0).await;
    revocation.execute("COMMIT").await.unwrap();

    revenge.await.refused(401, "UNAUTHORIZED");
    owner.get(&owner.path("/api-keys")).await.ok();
}
