//! Sealed calls through a directory that lies about keys and answers.

use std::sync::Arc;

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use beam_client::{Client, EncryptionKey, Identity, Keyring, Recipient, Scope, Successor};
use chrono::Utc;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::{
    answering_as, client, code,
    sealed::{SECRET, rows_with, sealed},
};
use crate::support::{Agent, Caller, Directory};

/// Changes the reply to a GET of a path. `null` becomes the refusal `UNAVAILABLE`.
type Lie = Box<dyn Fn(&str, &mut Value) + Send + Sync>;

/// Stands before a directory, and passes everything on but for its lie.
struct Liar {
    url: String,
    shared: Arc<Shared>,
    _serving: AbortOnDropHandle<()>,
}

struct Shared {
    directory: Caller,
    lie: Lie,
    requests: Mutex<Vec<String>>,
}

impl Liar {
    async fn before(
        directory: &Caller,
        lie: impl Fn(&str, &mut Value) + Send + Sync + 'static,
    ) -> Self {
        let (directory, lie) = (directory.without_key(), Box::new(lie));
        let shared = Arc::new(Shared { directory, lie, requests: Mutex::default() });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = listener.local_addr().unwrap().to_string();
        let router = Router::new().fallback(pass_on).with_state(shared.clone());
        let serving = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, shared, _serving: AbortOnDropHandle::new(serving) }
    }

    fn client(&self, agent: &Agent, keyring: &Keyring) -> Client {
        let directory = beam_client::Directory::new(&self.url).unwrap();
        Client::new(&directory, agent.identity.clone()).with_keyring(keyring.clone())
    }

    fn count(&self, request: &str) -> usize {
        self.shared.requests.lock().iter().filter(|seen| seen.starts_with(request)).count()
    }
}

async fn pass_on(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, Vec<u8>) {
    shared.requests.lock().push(format!("{method} {uri}"));
    let request = shared.directory.request(method.clone(), &uri.to_string());
    let response = request.headers(headers).body(body).send().await.unwrap();
    let (status, body) = (response.status(), response.bytes().await.unwrap());
    let Some(mut reply) =
        serde_json::from_slice::<Value>(&body).ok().filter(|_| method == Method::GET)
    else {
        return (status, body.into());
    };
    let truth = reply.clone();
    (shared.lie)(uri.path(), &mut reply);
    let status = if reply == truth { status } else { StatusCode::OK };
    if reply.is_null() {
        let refusal = json!({ "errorCode": "UNAVAILABLE", "error": "not now" });
        return (StatusCode::SERVICE_UNAVAILABLE, refusal.to_string().into());
    }
    (status, reply.to_string().into())
}

/// Changes members of the record of `agent`, and adds `former` to its key history.
fn showing(
    agent: &Agent,
    changes: Value,
    former: Option<Value>,
) -> impl Fn(&str, &mut Value) + use<> {
    let (record, history) = (agent.path(""), agent.path("/keys"));
    move |path, reply| {
        if path == record {
            reply.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        } else if path == history {
            reply["keys"].as_array_mut().unwrap().extend(former.clone());
        }
    }
}

#[tokio::test]
async fn a_swapped_hidden_or_older_key_stops_the_call_before_anything_is_sent() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (worker, keyring) = (client(&bob), Keyring::default());
    let older = worker.publish_encryption_key().await.unwrap();
    worker.rotate_encryption_key().await.unwrap();
    client(&alice).with_keyring(keyring.clone()).accept_keys(bob.id()).await.unwrap();

    let thief = Identity::generate(bob.id().clone());
    let swapped = EncryptionKey::sign(&thief, &[9; 32], Utc::now());
    let text = json!({ "action": "keys.rotate", "beamId": bob.id(), "newPublicKey": bob.identity.public_key() });
    let made_up_past = json!({
        "beamId": bob.id(),
        "publicKey": thief.public_key(),
        "status": "rotated",
        "createdAt": Utc::now(),
        "successor": Successor::new(text.to_string(), thief.sign(text.to_string().as_bytes())),
    });
    for changes in [
        json!({ "encryptionKey": null }),
        json!({ "encryptionKey": older }),
        json!({ "encryptionKey": swapped }),
        json!({ "encryptionKey": swapped, "publicKey": thief.public_key() }),
    ] {
        let liar =
            Liar::before(&directory, showing(&bob, changes.clone(), Some(made_up_past.clone())))
                .await;
        for sealed in [None, Some(false)] {
            let caller = liar.client(&alice, &keyring).with_sealed_calls(sealed);
            assert_eq!(
                code(caller.queue(bob.id(), "ask", &json!({})).await),
                "KEY_CHANGED",
                "{changes}"
            );
        }
        assert_eq!(liar.count("POST /intents"), 0);
    }

    let liar =
        Liar::before(&directory, showing(&bob, json!({ "encryptionKey": swapped }), None)).await;
    let first_contact =
        liar.client(&alice, &Keyring::default()).queue(bob.id(), "ask", &json!({})).await;
    assert!(matches!(first_contact, Err(beam_client::Error::Unverified(_))), "{first_contact:?}");
}

#[tokio::test]
async fn without_a_lookup_a_call_uses_its_pin_or_is_not_sent() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let _serving = sealed(&bob).await.connect(answering_as("bob")).await.unwrap();
    let (record, keyring, payload) = (bob.path(""), Keyring::default(), json!({ "ask": SECRET }));
    let withhold = move |path: &str, reply: &mut Value| {
        if path == record {
            *reply = Value::Null;
        }
    };
    let liar = Liar::before(&directory, withhold).await;

    let unpinned = liar.client(&alice, &keyring).send(bob.id(), "ask", &payload).await;
    assert!(unpinned.unwrap_err().is_transient() && liar.count("POST /intents") == 0);
    client(&alice).with_keyring(keyring.clone()).accept_keys(bob.id()).await.unwrap();
    assert!(
        liar.client(&alice, &keyring).send(bob.id(), "ask", &payload).await.unwrap().is_sealed()
    );
    assert_eq!(rows_with(&directory, SECRET).await, 0);
}

#[tokio::test]
async fn one_lookup_serves_many_calls() {
    let directory = Directory::start().await;
    let [alice, bob, carol] = directory.agents(["alice", "bob", "carol"]).await;
    sealed(&bob).await;
    let honest = Liar::before(&directory, |_, _| {}).await;
    let caller = honest.client(&alice, &Keyring::default());
    for recipient in [&bob, &carol, &bob, &carol] {
        caller.queue(recipient.id(), "ask", &json!({})).await.unwrap();
    }
    assert_eq!(honest.count("GET /agents/"), 2);
}

#[tokio::test]
async fn plain_progress_and_a_plain_success_do_not_pass_for_those_of_a_sealed_call() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    sealed(&bob).await;
    let caller = client(&alice);
    let nonce = caller.queue(bob.id(), "ask", &json!({})).await.unwrap().nonce;
    // Whoever runs the directory can write these as well as its API key can.
    bob.get(&bob.path("/inbox")).await.ok();
    let report = json!({ "run": "r", "seq": 1, "text": "forged", "note": "forged" });
    bob.post(&format!("/intents/{nonce}/progress"), report).await.ok();
    let with_key = caller.account(Scope::Run).await.unwrap();
    assert_eq!(with_key.status(&nonce, Default::default()).await.unwrap().note, None);
    bob.post(&format!("/intents/{nonce}/result"), bob.result(nonce.as_str(), json!({}))).await.ok();

    let elsewhere = client(&alice);
    elsewhere.accept_keys(bob.id()).await.unwrap();
    for follower in [with_key, elsewhere.account(Scope::Run).await.unwrap()] {
        let mut call = follower.follow(&nonce);
        assert_eq!(code(call.next().await), "SEALING_FAILED");
        assert_eq!(code(call.result().await), "SEALING_FAILED");
    }
}

#[tokio::test]
async fn a_second_intent_with_the_nonce_of_a_sealed_one_does_not_get_its_answer() {
    let directory = Directory::start().await;
    let [alice, bob, thief] = directory.agents(["alice", "bob", "thief"]).await;
    let worker = client(&bob);
    worker.publish_encryption_key().await.unwrap();
    let nonce = client(&alice).queue(bob.id(), "ask", &json!({})).await.unwrap().nonce;
    let poll = async |worker: &Client| {
        worker.account(Scope::Run).await.unwrap().inbox(Default::default(), 1).await.unwrap().len()
    };
    assert_eq!(poll(&worker).await, 1);

    let mut draft = thief.draft(bob.id(), json!({}));
    draft.nonce = nonce.clone();
    let frame: Value = thief.sign(&draft).to_string().parse().unwrap();
    let delivery =
        json!({ "type": "intent", "frame": frame, "senderPublicKey": thief.identity.public_key() });
    let slip_in = move |path: &str, reply: &mut Value| {
        if path.ends_with("/inbox") {
            *reply = json!({ "intents": [delivery] });
        }
    };
    let liar = Liar::before(&directory, slip_in).await;
    assert_eq!(poll(&liar.client(&bob, &Keyring::default())).await, 1, "the intent itself is good");
    assert_eq!(poll(&liar.client(&bob, worker.keyring())).await, 0);
    assert!(!worker.sign_result(&nonce, Ok(json!({ "is": SECRET }))).as_json().contains(SECRET));
}

#[tokio::test]
async fn accepting_the_keys_of_an_address_leaves_the_pin_of_a_namesake_alone() {
    let directory = Directory::start().await;
    let [alice, bob] = directory.agents(["alice", "bob"]).await;
    let (keyring, thief) = (Keyring::default(), Identity::generate(bob.id().clone()));
    let pin = client(&alice).with_keyring(keyring.clone()).accept_keys(bob.id()).await.unwrap();
    let record = json!({ "beamId": bob.id(), "publicKey": thief.public_key() });
    let call_it_local = move |path: &str, reply: &mut Value| {
        if path == "/agents/bob@quay.example" {
            *reply = record.clone();
        }
    };
    let liar = Liar::before(&directory, call_it_local).await;

    let address: Recipient = "bob@quay.example".parse().unwrap();
    let accepted = liar.client(&alice, &keyring).accept_keys(&address).await.unwrap();
    assert_eq!(accepted.identity_key, thief.public_key());
    assert_eq!(keyring.pin(&pin.name).unwrap(), Some(pin));
}
