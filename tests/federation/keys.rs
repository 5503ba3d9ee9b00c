//! What the directory keeps so that callers can seal: encryption keys, and rotations' signatures.

use beam_protocol::{
    Identity, SecretKey,
    api::{EncryptionKey, Successor},
};
use serde_json::{Value, json};

use super::{BOB, start};
use crate::support::{Directory, HOUR};

#[tokio::test]
async fn an_encryption_key_is_taken_only_from_its_agent_and_never_an_older_one() {
    let directory = Directory::start().await;
    let [bob, mallory] = directory.agents(["bob", "mallory"]).await;
    let (path, now) = (bob.path("/encryption-key"), directory.clock.now());
    let key = json!(EncryptionKey::sign(&bob.identity, &[9; 32], now));
    assert_eq!(bob.put(&path, &key).await.ok(), key);

    let forger = Identity::new(bob.id().clone(), SecretKey::generate());
    let signed = [
        (&forger, now),
        (&mallory.identity, now),
        (&bob.identity, now - HOUR),
        (&bob.identity, now + HOUR),
    ];
    for (signer, time) in signed {
        bob.put(&path, json!(EncryptionKey::sign(signer, &[8; 32], time)))
            .await
            .refused(400, "INVALID_REQUEST");
    }
    mallory.delete(&path).await.refused(403, "FORBIDDEN");
    assert_eq!(bob.record().await["encryptionKey"], key);
    let document = directory.get(&format!("/did/{}", bob.id().did())).await.ok();
    assert!(
        document["keyAgreement"][0]["publicKeyMultibase"].as_str().unwrap().starts_with("z6LS")
    );

    let replacement = json!({ "publicKey": forger.public_key() });
    directory.operator().put(&format!("/admin/agents/{}/key", bob.id()), replacement).await.ok();
    assert_eq!(bob.record().await["encryptionKey"], Value::Null);
}

#[tokio::test]
async fn another_directory_shows_the_encryption_key_and_each_rotations_signature() {
    let ([quay, harbor], [_, bob]) = start(&[]).await;
    let key = json!(EncryptionKey::sign(&bob.identity, &[9; 32], bob.clock.now()));
    bob.put(&bob.path("/encryption-key"), &key).await.ok();
    harbor.owner.patch(&harbor.org_path(""), json!({ "private": true })).await.ok();
    let next = SecretKey::generate().public_key();
    let request = bob.signed_body(json!({ "action": "keys.rotate", "newPublicKey": next }));
    bob.post(&bob.path("/keys/rotate"), request).await.ok();

    assert_eq!(quay.get(&format!("/agents/{BOB}")).await.ok()["encryptionKey"], key);
    let mut history = quay.get(&format!("/agents/{BOB}/keys")).await.ok();
    let word: Successor = serde_json::from_value(history["keys"][1]["successor"].take()).unwrap();
    assert_eq!(word.verify(&bob.identity.public_key()), Some((bob.id().clone(), next)));
}
