//! The liar replies with what is not its word on this request, or is too much.

use std::io;

use axum::{
    body::Body,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use beam_federation::MAX_BODY_BYTES;
use futures_util::stream;
use serde_json::{Value, json};

use super::{MALLORY, MockPeer, Signed, start, with};
use crate::{
    federation::{ALICE, SECOND, mail},
    support::eventually,
};

/// Makes a reply of a request and of the true body.
type Lie = Box<dyn Fn(&Signed, String) -> Response + Send>;

fn reply_of(answer: Value) -> String {
    json!({ "answers": [answer] }).to_string()
}

#[tokio::test]
async fn a_reply_counts_only_if_the_pinned_key_has_signed_it_for_this_request() {
    let (harbor, bob, liar) = start(&[]).await;
    let (quay, path) = (MockPeer::at(&harbor, ALICE).await, format!("/agents/{MALLORY}"));
    liar.answers(liar.record());
    bob.get(&path).await.ok();

    let (record, earlier) = (reply_of(liar.record()), liar.heard().remove(0));
    let replayed = earlier.sign_reply(&liar.key, 200, &record);
    let (key, quays_key) = (liar.key.clone(), quay.key.clone());
    let lies: [Lie; 4] = [
        Box::new(|_, body| body.into_response()),
        Box::new(move |_, body| (replayed.clone(), body).into_response()),
        Box::new(move |request, body| request.reply(&quays_key, 200, body)),
        Box::new(move |request, body| (request.sign_reply(&key, 200, "{}"), body).into_response()),
    ];
    for lie in lies {
        let record = record.clone();
        liar.replies(move |request| lie(request, record.clone()));
        assert!(bob.get(&path).await.refused(503, "UNAVAILABLE").contains("has not signed"));
    }

    // It may have had the intent, so the nonce is spent.
    let intent = bob.intent_to(MALLORY, "{}");
    for _ in 0..2 {
        bob.send(&intent).await.refused(502, "DELIVERY_FAILED");
    }
    let offers = liar.heard().into_iter().filter(|it| it.body.contains(r#""type":"intent""#));
    assert_eq!(offers.count(), 1);

    // Whoever is in the middle can neither swallow mail nor bounce it.
    let refusal = json!({ "errorCode": "FORBIDDEN", "error": "No." }).to_string();
    let accepted = reply_of(json!({ "type": "accepted" }));
    for (status, body) in [(StatusCode::FORBIDDEN, refusal), (StatusCode::OK, accepted)] {
        quay.replies(move |_| (status, body.clone()).into_response());
        let intent = mail(&bob, ALICE).await;
        eventually("it is offered again", async || {
            harbor.clock.advance(SECOND);
            quay.heard().iter().filter(|it| it.body.contains(&intent.nonce)).count() > 1
        })
        .await;
        assert_eq!(bob.get(&intent.path("")).await.ok()["status"], "queued");
    }
}

#[tokio::test]
async fn a_reply_that_is_huge_endless_or_beside_the_point_is_a_failure() {
    let (_harbor, bob, liar) = start(&[]).await;
    let failure = async || bob.get(&format!("/agents/{MALLORY}")).await.refused(503, "UNAVAILABLE");
    let with_profile =
        |profile: Value| reply_of(with(liar.record(), json!({ "profile": profile })));

    let bodies = [
        (with_profile(json!("x".repeat(MAX_BODY_BYTES))), "more than this directory reads"),
        // It is under the limit as text, and a hundred times that once parsed.
        (with_profile(json!(vec![json!({ "": 0 }); 250_000])), "more than this directory reads"),
        (json!({ "answers": [] }).to_string(), "cannot be read"),
        (json!({ "answers": [liar.record(), liar.record()] }).to_string(), "cannot be read"),
        (format!(r#"{{"answers":{}"#, "[".repeat(1000)), "cannot be read"),
        (reply_of(json!({ "type": "accepted" })), "did not answer what it was asked"),
    ];
    for (body, cause) in bodies {
        let key = liar.key.clone();
        liar.replies(move |request| request.reply(&key, 200, body.clone()));
        let error = failure().await;
        assert!(error.contains(cause), "{error}");
    }

    let endless = || stream::repeat_with(|| io::Result::Ok(" ".repeat(65_536)));
    liar.replies(move |_| Body::from_stream(endless()).into_response());
    assert!(failure().await.contains("more than this directory reads"));
}
