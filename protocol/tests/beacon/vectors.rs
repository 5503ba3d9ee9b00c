//! `vectors.json` is output of `beacon-skill` 2.16.1. Each vector is reproduced byte for byte.

use beam_protocol::{
    SecretKey,
    beacon::{
        BeaconId, Card, CardDraft, Draft, Message, Mnemonic, VerifiedEnvelope,
        accord::{Accord, AccordStep},
        canonical_json, decode_text,
        rtc::{Address, Transfer},
    },
};
use chrono::DateTime;
use serde_json::{Value, from_value, json};

fn file() -> Value {
    include_str!("vectors.json").parse().unwrap()
}

fn vectors(kind: &str) -> Vec<Value> {
    let all: Vec<Value> = from_value(file()["vectors"].take()).unwrap();
    all.into_iter().filter(|vector| vector["type"] == kind).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn key(name: &str) -> SecretKey {
    let seed = hex::decode(text(&file()["keys"][name]["private_key_hex"])).unwrap();
    SecretKey::from_seed(&seed.try_into().unwrap())
}

fn read(frame: &Value) -> VerifiedEnvelope {
    decode_text(text(frame)).next().unwrap().unwrap().verify(None).unwrap()
}

fn step(envelope: &VerifiedEnvelope) -> AccordStep {
    let Ok(Message::Accord(step)) = envelope.message() else { panic!("{envelope:?}") };
    step
}

#[test]
fn no_vector_is_left_out() {
    let counts =
        ["envelope", "agent_card", "accord_chain", "rtc_transfer"].map(|k| vectors(k).len());
    assert_eq!(counts, [5, 1, 1, 1]);
    assert_eq!(file()["vectors"].as_array().unwrap().len(), 8);
}

#[test]
fn keys_give_their_ids_and_addresses() {
    let keys = &file()["keys"];
    for name in ["a", "b"] {
        let public_key = key(name).public_key();
        assert_eq!(keys[name]["public_key_hex"], public_key.to_hex());
        assert_eq!(keys[name]["agent_id"], json!(BeaconId::of(&public_key)));
        assert_eq!(keys[name]["rtc_address"], json!(Address::of(&public_key)));
    }
    let words: Mnemonic = text(&keys["a"]["mnemonic"]).parse().unwrap();
    assert_eq!(words.key().seed(), key("a").seed());
}

#[test]
fn envelopes() {
    for vector in vectors("envelope") {
        let draft = Draft::new("").with_fields(text(&vector["input"]["payload_json"])).unwrap();
        let envelope = draft.sign(&key("a")).unwrap();
        assert_eq!(vector["output"], envelope.frame());

        let sig = format!(r#","sig":{}"#, vector["signature"]);
        assert_eq!(vector["signed_text"], envelope.as_json().replace(&sig, ""));
        let decoded = read(&vector["output"]);
        assert_eq!(decoded.as_json(), envelope.as_json());
        decoded.message().unwrap();
    }
}

#[test]
fn the_card() {
    let vector = &vectors("agent_card")[0];
    let input = &vector["input"];
    let draft = CardDraft {
        name: from_value(input["name"].clone()).unwrap(),
        transports: Some(input["transports"].clone()),
        kinds: from_value(input["capabilities"]["kinds"].clone()).unwrap(),
        payments: from_value(input["capabilities"]["payments"].clone()).unwrap(),
        ..CardDraft::default()
    };
    let card = draft.sign(&key("a")).unwrap();

    let signature = format!(r#","signature":{}"#, vector["signature"]);
    assert_eq!(vector["signed_text"], card.as_json().replace(&signature, ""));
    assert_eq!(Card::verify(&format!("\u{feff}{:#}\r\n", vector["output"])), Ok(card));
}

/// `beacon-skill`'s receiver hashes an acknowledgement without its response. A notary has one
/// chain, and it is the sender's, which says more.
#[test]
fn the_chain_of_an_accord() {
    let proposal = read(&vectors("envelope")[4]["output"]);
    let mut accord = Accord::propose(proposal.sender(), &step(&proposal)).unwrap();
    let vector = &vectors("accord_chain")[0];
    assert_eq!(vector["input"]["genesis_hash"], accord.history_hash);

    for event in vector["events"].as_array().unwrap() {
        let (envelope, clock) = (read(&event["envelope"]), event["clock"].as_i64().unwrap());
        let (by, step) = (envelope.sender(), step(&envelope));
        let draft = Draft::from(step.clone()).with("from", "").nonce(envelope.nonce());
        let draft = draft.at(DateTime::from_timestamp_secs(clock).unwrap());
        assert_eq!(event["envelope"], draft.sign(&key(text(&event["signer"]))).unwrap().frame());

        let hashed = format!("{}:{}:{clock}", accord.history_hash, step.action.event(by).unwrap());
        assert_eq!(event["sender_hashed_text"], hashed);
        accord.apply(by, &step, clock).unwrap();
        assert_eq!(event["sender_history_hash"], accord.history_hash);
    }
    assert_eq!(vector["output"]["accepter_history_hash"], accord.history_hash);
}

#[test]
fn the_transfer() {
    let vector = &vectors("rtc_transfer")[0];
    let input = &vector["input"];
    let transfer = Transfer {
        to: text(&input["to_address"]).parse().unwrap(),
        amount: input["amount_rtc"].to_string().parse().unwrap(),
        memo: text(&input["memo"]).to_owned(),
        nonce: input["nonce"].as_i64().unwrap(),
    };
    let from = Address::of(&key("a").public_key());
    assert_eq!(vector["signed_text"], transfer.signed_text(from).unwrap());

    let posted = serde_json::to_string(&transfer.sign(&key("a")).unwrap()).unwrap();
    assert_eq!(canonical_json(&posted), canonical_json(&vector["output"].to_string()));
}
