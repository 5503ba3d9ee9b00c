//! Payments, against a mock of a RustChain node. No real node is reached.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::StatusCode,
    routing::{get, post},
};
use beam_protocol::{
    PublicKey, Signature,
    beacon::{canonical_json, rtc::Address},
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{Home, home::failure};
use crate::{
    cli::terminal::{assert_has, succeed},
    support::patiently,
};

const PAYEE: &str = "RTC6a3803d5f059902a1c6dafbc9ba4729212f7caac";

type Ledger = Arc<Mutex<Vec<Value>>>;

async fn transfer(
    State(ledger): State<Ledger>,
    Json(posted): Json<Value>,
) -> (StatusCode, Json<Value>) {
    let text = |name: &str| posted[name].as_str().unwrap();
    let key = PublicKey::from_hex(text("public_key")).unwrap();
    let signed = json!({
        "from": Address::of(&key),
        "to": posted["to_address"],
        "amount": posted["amount_rtc"].as_f64(),
        "memo": posted["memo"],
        "nonce": posted["nonce"],
    });
    let signed = canonical_json(&signed.to_string()).unwrap();
    assert!(key.verifies(signed.as_bytes(), &Signature::from_hex(text("signature")).unwrap()));
    ledger.lock().push(posted.clone());
    let (status, answer) = match text("memo") {
        "too much" => (StatusCode::BAD_REQUEST, json!({ "error": "Insufficient balance" })),
        "quiet refusal" => (StatusCode::OK, json!({ "ok": false, "error": "Frozen" })),
        "bare error" => (StatusCode::OK, json!({ "error": "No such wallet" })),
        "outage" => (StatusCode::BAD_GATEWAY, Value::Null),
        _ => (StatusCode::OK, json!({ "ok": true, "tx_hash": "feed" })),
    };
    (status, Json(answer))
}

async fn balance(Query(query): Query<HashMap<String, String>>) -> Json<Value> {
    Json(json!({ "miner_id": query["miner_id"], "amount_rtc": 12.5 }))
}

async fn mock_node() -> (String, Ledger) {
    let ledger = Ledger::default();
    let routes = Router::new()
        .route("/wallet/transfer/signed", post(transfer))
        .route("/wallet/balance", get(balance))
        .with_state(ledger.clone());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    (url, ledger)
}

#[tokio::test]
async fn our_transfer_is_the_one_that_beacon_skill_posts() {
    let (home, (node, ledger)) = (Home::empty(), mock_node().await);
    let wallet = home.they(&["rustchain", "wallet-new"]).await;
    home.write("wallet.json", &wallet.to_string());
    let rustchain = json!({ "base_url": node, "private_key_hex": wallet["private_key_hex"] });
    home.write(".beacon/config.json", &json!({ "rustchain": rustchain }).to_string());

    let payment = ["pay", PAYEE, "10", "--memo", "Bounty ✓", "--nonce", "7"];
    home.they(&[&["rustchain"], &payment[..]].concat()).await;
    let ours = ["--key", "wallet.json", "--node", &node];
    let printed = home.we(&[&payment[..], &ours, &["--print"]].concat()).await;
    assert_eq!(home.we(&[&payment[..], &ours].concat()).await["tx_hash"], "feed");
    let [by_them, by_us] = <[Value; 2]>::try_from(ledger.lock().clone()).unwrap();
    assert_eq!([&by_us, &printed], [&by_them; 2]);

    let balance = home.we(&[&["balance"], &ours[..]].concat()).await;
    assert_eq!(balance, json!({ "miner_id": wallet["address"], "amount_rtc": 12.5 }));
}

#[tokio::test]
async fn a_failed_payment_says_why_and_is_not_tried_again() {
    let (home, (node, ledger)) = (Home::with_key(), mock_node().await);
    for (memo, expected) in [
        ("too much", "Insufficient balance"),
        ("quiet refusal", "Frozen"),
        ("bare error", "No such wallet"),
        ("outage", "--nonce 1"),
    ] {
        let error = home.we_fail(&["pay", PAYEE, "1", "--memo", memo, "--node", &node]).await;
        assert_has(&error, expected);
    }
    assert_eq!(ledger.lock().len(), 4);
}

#[tokio::test]
async fn there_is_no_default_node() {
    let home = Home::with_key();
    for arguments in [&["pay", PAYEE, "1"][..], &["balance"]] {
        let output = patiently("it ends", home.ours(arguments).output()).await.unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_has(&String::from_utf8_lossy(&output.stderr), "--node <URL>");
    }
}

#[tokio::test]
async fn rustchain_pays_from_its_wallet_and_never_from_the_agents_key() {
    let (home, (node, ledger)) = (Home::with_key(), mock_node().await);
    let pay = || {
        let mut pay = home.ours(&["rustchain", "pay", PAYEE, "10.5", "--memo", "Bounty"]);
        pay.env("RUSTCHAIN_URL", format!(" {node} "));
        pay
    };
    assert_has(&failure(&mut pay()).await, "wallet-new");
    let wallet = home.we(&["rustchain", "wallet-new", "--mnemonic"]).await;
    assert_eq!(wallet["mnemonic"].as_str().unwrap().split(' ').count(), 24);
    assert_has(&home.we_fail(&["rustchain", "wallet-new"]).await, "never overwritten");

    succeed(&mut pay()).await;
    assert_eq!(ledger.lock()[0]["from_address"], wallet["rtcAddress"]);
    let balance = home.we(&["rustchain", "balance", "--node", &node]).await;
    assert_eq!(balance["miner_id"], wallet["rtcAddress"]);
}
