//! Our profile of RFC 9421, against PyPI's `http-message-signatures`.

use std::collections::HashMap;

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::{
    liar::{self, Signed},
    mail,
};
use crate::{doors::python::Puppet, support::eventually};

fn as_json(headers: &HeaderMap) -> Value {
    headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect()
}

fn request_as_json(Signed { target, headers, body }: &Signed) -> Value {
    json!({ "url": target, "headers": as_json(headers), "body": body })
}

#[tokio::test]
async fn another_library_verifies_our_requests_and_replies_and_signs_what_we_accept() {
    let mut python = Puppet::start("../federation/signatures.py");
    let (harbor, bob, peer) = liar::start(&[]).await;
    let key = harbor.get("/federation").await.ok()["key"].take();
    let of_request = [r#""@method""#, r#""@target-uri""#, r#""content-digest""#];

    mail(&bob, &peer.address.to_string()).await;
    eventually("the peer has a request", async || !peer.heard().is_empty()).await;
    let ours = peer.heard().remove(0);
    let verify = |request| json!({ "key": key, "request": request_as_json(request) });
    assert_eq!(python.ask(verify(&ours)).await, json!({ "covered": of_request }));
    let altered = Signed { body: ours.body.replace("bob@", "eve@"), ..ours.clone() };
    assert!(python.ask(verify(&altered)).await["refused"].is_string());

    let body = peer.request(&[peer.mail(&peer.intent())]).to_string();
    let mut theirs = Signed { target: peer.target.clone(), headers: HeaderMap::new(), body };
    let order = json!({
        "seed": hex::encode(peer.key.seed()), "key": peer.location.key,
        "request": request_as_json(&theirs),
    });
    let headers: HashMap<String, String> = serde_json::from_value(python.ask(order).await).unwrap();
    theirs.headers = (&headers).try_into().unwrap();
    let reply = peer.post(theirs.clone()).await;
    assert_eq!(reply.ok(), json!({ "answers": [{ "type": "accepted" }] }));

    let verify_reply = |request| {
        let reply =
            json!({ "status": 200, "headers": as_json(&reply.headers), "body": reply.text });
        json!({ "key": key, "request": request_as_json(request), "reply": reply })
    };
    let mut of_reply = [r#""@status""#, r#""content-digest""#].map(String::from).to_vec();
    of_reply.extend(of_request.map(|name| format!("{name};req")));
    assert_eq!(python.ask(verify_reply(&theirs)).await, json!({ "covered": of_reply }));
    let another = peer.sign(peer.request(&[]));
    assert!(python.ask(verify_reply(&another)).await["refused"].is_string());
}
