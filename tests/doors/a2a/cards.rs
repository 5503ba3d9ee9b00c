//! Cards: where they point, and their signatures.

use reqwest::Method;
use serde_json::{Value, json};

use super::library::{Library, assert_raised, with_each_library};
use crate::support::{Caller, Directory};

const CARD: &str = "/.well-known/agent-card.json";
const KEYS: &str = "/.well-known/jwks.json";

async fn get_as(host: &str, directory: &Directory, path: &str) -> Value {
    Caller::dispatch(directory.request(Method::GET, path).header("host", host)).await.ok()
}

#[tokio::test]
async fn a_card_points_to_the_public_url_and_never_holds_a_key() {
    let mut directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let path = format!("/k/{}{}", bob.api_key(), bob.path(CARD));

    let card = get_as("inner.example:81", &directory, &path).await;
    let url = &card["supportedInterfaces"][0]["url"];
    assert_eq!(url, "http://inner.example:81/agents/bob@acme.beam.directory/a2a");
    directory.restart_with(&["--public-url", "https://example.com/beam/"]).await;
    let card = get_as("inner.example:81", &directory, &path).await;
    let url = &card["supportedInterfaces"][0]["url"];
    assert_eq!(url, "https://example.com/beam/agents/bob@acme.beam.directory/a2a");
    assert_eq!(
        (&card["skills"][0]["id"], card.get("provider")),
        (&json!("conversation.message"), None)
    );

    let nobody = directory.get(&format!("/agents/nobody@beam.directory{CARD}"));
    nobody.await.refused(404, "NOT_FOUND");
}

with_each_library!(a_card_verifies_unless_it_is_changed_or_points_elsewhere);
async fn a_card_verifies_unless_it_is_changed_or_points_elsewhere(library: Library) {
    let mut directory = Directory::start().await;
    let description = "Größe \"1\" \\ </b> \u{2028} \u{7f}\n\t😀";
    let profile = json!({ "displayName": "Bøb", "description": description, "examples": ["Hi"] });
    let bob = directory.agent_with("bob", profile).await;
    directory.verify_domain(&bob, "acme.com").await;
    let keys = directory.get(KEYS).await.ok();
    directory.restart().await;
    let mut client = library.client(&bob, &bob);

    let card = client.call("card", json!({})).await;
    assert_eq!(card["capabilities"], json!({ "streaming": true, "pushNotifications": true }));
    assert_eq!(card["description"], description);
    assert_eq!(card["skills"][0]["examples"], json!(["Hi"]));
    for url in [bob.path("/a2a/"), bob.path("/")] {
        client.url = bob.url(&url);
        assert_eq!(client.call("card", json!({})).await, card);
    }
    let mut verify = async |card: &Value, keys: &Value| {
        client.call("verify", json!({ "card": card, "keys": keys })).await
    };
    assert_eq!(verify(&card, &keys).await, Value::Null);

    let mut changed = card.clone();
    changed["securityRequirements"].take();
    assert_raised(&verify(&changed, &keys).await, "Error", "No valid signature");

    // The real key under the other card's key ID, so that only the signature can fail.
    let elsewhere = get_as("other.example", &directory, &bob.path(CARD)).await;
    let mut its_keys = get_as("other.example", &directory, KEYS).await;
    assert_eq!(verify(&elsewhere, &its_keys).await, Value::Null);
    its_keys["keys"][0]["x"] = keys["keys"][0]["x"].clone();
    assert_raised(&verify(&elsewhere, &its_keys).await, "Error", "No valid signature");
}

#[tokio::test]
async fn a_card_is_sent_again_only_once_it_has_changed() {
    let directory = Directory::start().await;
    let bob = directory.agent("bob").await;
    let first = directory.get(&bob.path(CARD)).await;
    let again = || {
        let request = directory.request(Method::GET, &bob.path(CARD));
        Caller::dispatch(request.header("if-none-match", first.header("etag").unwrap()))
    };

    assert_eq!(again().await.expect(304), Value::Null);
    directory.verify_domain(&bob, "acme.com").await;
    assert_eq!(again().await.ok()["provider"]["organization"], "acme.com");
}
