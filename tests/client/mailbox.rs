//! Mail: queued, polled, posted to a webhook, followed.

use std::time::Duration;

use axum::{Router, body::Bytes, http::HeaderMap, routing::post};
use beam_client::{Error, IntentState, WebhookSecret};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::task::AbortOnDropHandle;

use super::{account, answering_as, client, code};
use crate::support::{Directory, MINUTE, patiently};

#[tokio::test]
async fn mail_is_polled_answered_and_followed() {
    let server = Directory::start().await;
    let [alice, bob, eve] = server.agents(["alice", "bob", "eve"]).await;
    let queued = client(&alice).queue(bob.id(), "ask", &json!({ "n": 1 })).await.unwrap();
    let status = account(&alice).status(&queued.nonce, Duration::ZERO).await.unwrap();
    assert_eq!(status.status, IntentState::Queued);
    assert_eq!(code(account(&eve).status(&queued.nonce, Duration::ZERO).await), "NOT_FOUND");

    let intent = account(&bob).inbox(MINUTE, 10).await.unwrap().remove(0);
    assert_eq!((intent.sender(), intent.payload_json()), (alice.id(), r#"{"n":1}"#));
    let outcome = answering_as("bob").handle(intent).await;
    account(&bob).answer(&client(&bob).sign_result(&queued.nonce, outcome)).await.unwrap();

    // The answer stays checkable when its author is gone.
    account(&bob).delete().await.unwrap();
    let status = account(&alice).status(&queued.nonce, MINUTE).await.unwrap();
    let steps: Vec<_> = status.timeline.iter().map(|step| step.status).collect();
    assert_eq!(steps, [IntentState::Queued, IntentState::Delivered, IntentState::Answered]);
    assert_eq!(status.reply.unwrap().payload::<Value>().unwrap()["by"], "bob");
    assert_eq!(account(&alice).history(None).await.unwrap().items[0].nonce, queued.nonce);
}

#[tokio::test]
async fn discarded_mail_fails_and_says_why() {
    let server = Directory::start().await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let queued = client(&alice).queue(bob.id(), "spam", &json!({})).await.unwrap();

    account(&bob).discard(&queued.nonce).await.unwrap();
    assert!(account(&bob).inbox(Duration::ZERO, 10).await.unwrap().is_empty());
    let status = account(&alice).status(&queued.nonce, Duration::ZERO).await.unwrap();
    assert_eq!(status.status, IntentState::Failed);
    assert_eq!(status.error_code.as_deref(), Some("DISCARDED"));
}

#[tokio::test]
async fn a_webhook_takes_only_what_the_directory_signed() {
    let server = Directory::with_flags(&["--webhook-allow=127.0.0.1/32"]).await;
    let [alice, bob] = server.agents(["alice", "bob"]).await;
    let (received, mut posts) = mpsc::channel(1);
    let keep = async move |headers: HeaderMap, body: Bytes| {
        received.send((headers, body)).await.unwrap();
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let serving = axum::serve(listener, Router::new().route("/", post(keep))).into_future();
    let _serving = AbortOnDropHandle::new(tokio::spawn(serving));

    let saved = account(&bob).set_webhook(&url).await.unwrap().secret.expose();
    let secret: WebhookSecret = format!("{saved}\r\n").parse().unwrap();
    let queued = client(&alice).queue(bob.id(), "ask", &json!({})).await.unwrap();
    let (mut headers, body) = patiently("the post comes", posts.recv()).await.unwrap();
    let intent = client(&bob).read_webhook(&secret, &headers, &body).await.unwrap();
    assert_eq!(intent.nonce(), &queued.nonce);

    let altered = [&body[..], b" "].concat();
    assert!(matches!(secret.verify(&headers, &altered), Err(Error::Unverified(_))));
    let misdirected = client(&alice).read_webhook(&secret, &headers, &body).await;
    assert!(matches!(misdirected, Err(Error::Unverified(_))));
    headers.insert("webhook-timestamp", 1_000_000_000.into());
    assert!(secret.verify(&headers, &body).unwrap_err().to_string().contains("five minutes"));

    let sealed = client(&bob).into_sealed().await.unwrap();
    let mut read_next = async || {
        let (headers, body) = patiently("the post comes", posts.recv()).await.unwrap();
        sealed.read_webhook(&secret, &headers, &body).await
    };
    let plain = alice.mail(&bob, json!({})).await;
    assert_eq!(code(read_next().await), "SEALING_REQUIRED");
    assert_eq!(alice.get(&plain.path("")).await.ok()["result"]["errorCode"], "SEALING_REQUIRED");
    client(&alice).queue(bob.id(), "ask", &json!({ "n": 1 })).await.unwrap();
    let intent = read_next().await.unwrap();
    assert_eq!(intent.payload_json(), r#"{"n":1}"#);
    assert!(sealed.sign_result(intent.nonce(), Ok(json!({}))).as_json().contains("$sealed"));

    account(&bob).remove_webhook().await.unwrap();
    assert_eq!(code(client(&alice).send(bob.id(), "ask", &json!({})).await), "OFFLINE");
}
