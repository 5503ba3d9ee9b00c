//! Accords, and the browser's own check of their records.

use beam_protocol::{
    SecretKey,
    beacon::{
        Envelope,
        accord::{Accord, AccordId, AccordRecord, Event, State},
    },
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    browser::Browser,
    social::{MARKUP, assert_harmless},
};
use crate::{
    social::{Peer, post},
    support::Directory,
};

const ALL_CHECKED: &str = "This browser has checked the history and every signature.";
const UNTIED: &str = "It does not name what it answers.";

/// An accord through all five steps, in the spellings that are hardest to sign alike.
async fn eventful_accord(ada: &Peer, bob: &Peer) -> AccordId {
    let accord = AccordId::random();
    let extra = json!({ "😀": 5.0, "～": 1e-5, "__proto__": "\u{7f}", "10": 1, "9": u64::MAX });
    // The directory lets it through in a field of another action, and JavaScript cannot print it.
    let trap = json!({ "toString": 1 });
    let challenge = format!("{}, and the tail", "🚀".repeat(101));
    for (by, to, step) in [
        (
            ada,
            bob,
            json!({ "action": "propose", "name": MARKUP, "proposer_obligations": ["Pay ten"], "extra": extra }),
        ),
        (
            bob,
            ada,
            json!({ "action": "accept\u{85}", "accepter_boundaries": [MARKUP], "evidence": trap, "name": trap }),
        ),
        (
            ada,
            bob,
            json!({ "action": "pushback", "severity": " Warning\u{85}", "challenge": challenge }),
        ),
        (bob, ada, json!({ "action": "acknowledge", "response": "Mended", "reason": trap })),
        (ada, bob, json!({ "action": "dissolve", "reason": MARKUP })),
    ] {
        assert_eq!(by.step(accord, to, step).await, "ok");
    }
    accord
}

/// Opens an accord after `script` has run in the page.
async fn look_up(browser: &mut Browser, accord: AccordId, script: &str) {
    browser.open("/console/accords").await;
    browser.fill("Accord ID", &format!(" {accord} ")).await;
    browser.evaluate(script).await;
    browser.press("Enter").await;
    browser.sees_heading("Checks").await;
}

#[tokio::test]
async fn an_accord_is_checked_in_the_browser_and_tampering_shows() {
    let directory = Directory::start().await;
    let [ada, bob] = Peer::known(&directory).await;
    let accord = eventful_accord(&ada, &bob).await;
    let mut browser = Browser::signed_in(&bob.agent().await, "/console/account").await;
    browser.resize(360).await;
    browser.open("/console/accords").await;
    browser.click(MARKUP).await;
    for text in [ALL_CHECKED, "Pay ten", "Pushback (warning)", "Pushback accepted"] {
        browser.sees(text).await;
    }
    assert_harmless(&mut browser).await;

    let record = directory.get(&format!("/beacon/accords/{accord}")).await.ok();
    let (notary, other_key) = (record["notary"].as_str().unwrap(), ada.key.public_key().to_hex());
    for (genuine, forged, finding) in [
        ("Mended", "Denied", "Step 4 does not lead to its hash."),
        (r#""receivedAt":1"#, r#""receivedAt":2"#, "Step 2 does not lead to its hash."),
        ("Pay ten", "Pay all", "Step 1 is not what"),
        ("the tail", "the fail", "Step 3 is not what"),
        (r#""state":"dissolved""#, r#""state":"active""#, "It does not cover this state"),
        (
            &format!(r#""notary":"{notary}"#),
            &format!(r#""notary":"{other_key}"#),
            "key is not this",
        ),
    ] {
        let forgery = format!(
            "{{ const real = fetch; window.fetch = async (...request) =>
                new Response((await (await real(...request)).text()).replaceAll({}, {})); null }}",
            json!(genuine),
            json!(forged),
        );
        look_up(&mut browser, accord, &forgery).await;
        browser.sees("This record is broken.").await;
        browser.sees(finding).await;
    }

    let insecure = "Object.defineProperty(crypto, 'subtle', { value: undefined }); null";
    look_up(&mut browser, accord, insecure).await;
    browser.sees("This browser could not check all of this record.").await;
    browser.sees("only over HTTPS and on localhost").await;
    browser.finish().await;
}

/// Signs a step in an accord with `other`.
fn signed(by: &Peer, accord: AccordId, other: &Peer, mut fields: Value) -> Value {
    fields["accord_id"] = json!(accord);
    fields["peer_agent_id"] = json!(other.id());
    serde_json::from_str(&by.sign("accord", fields)).unwrap()
}

fn capitals(signature: &Value) -> Value {
    signature.as_str().unwrap().to_uppercase().into()
}

#[tokio::test]
async fn the_parties_have_names_and_a_reply_says_whether_it_is_tied_to_its_step() {
    let directory = Directory::start().await;
    let [ada, bob] = Peer::known(&directory).await;
    for (peer, name) in [(&ada, "Ada Lovelace"), (&bob, "Bob Kahn")] {
        let agent = peer.agent().await;
        agent.patch(&agent.path("/profile"), json!({ "displayName": name })).await.ok();
    }
    let accord = AccordId::random();
    let mut proposal = signed(&ada, accord, &bob, json!({ "action": "propose", "name": "Desk" }));
    proposal["sig"] = capitals(&proposal["sig"]);
    assert_eq!(post(&directory, &proposal.to_string()).await["reason"], "ok");
    let answers = proposal["sig"].as_str().unwrap().to_lowercase();
    let acceptance = json!({ "action": "accept", "answers": answers });
    assert_eq!(bob.step(accord, &ada, acceptance).await, "ok");

    let mut browser = Browser::signed_in(&ada.agent().await, "/console/account").await;
    browser.open("/console/accords").await;
    browser.sees("Bob Kahn").await;
    browser.misses("Ada Lovelace").await;
    browser.click("Desk").await;
    browser.sees(ALL_CHECKED).await;
    browser.sees("Accepted by Bob Kahn").await;
    browser.misses(UNTIED).await;

    let breach = json!({ "action": "pushback", "challenge": "Late", "severity": "breach" });
    assert_eq!(ada.step(accord, &bob, breach).await, "ok");
    let denial = json!({ "action": "acknowledge", "accepted": false });
    assert_eq!(bob.step(accord, &ada, denial).await, "ok");
    look_up(&mut browser, accord, "null").await;
    browser.sees(UNTIED).await;
    let tones = "[...document.querySelectorAll('.accord-history > li')].map(it => it.className)";
    assert_eq!(browser.evaluate(tones).await, json!(["accent", "good", "bad", "warning"]));
    browser.click("Bob Kahn").await;
    browser.sees_heading("Bob Kahn").await;

    browser.open("/console/accords/acc_000000000000").await;
    browser.sees_heading("Not found").await;
    let refusal = browser.evaluate("document.querySelector('.empty p').innerText").await;
    assert_eq!(refusal, "acc_000000000000 is no accord here");
    browser.finish().await;
}

/// What a notary that keeps no rules would sign: the chain and every signature are sound.
fn notarised(mut accord: Accord, envelopes: &[&Value]) -> Value {
    let hash = |text: String| hex::encode(Sha256::digest(text));
    accord.history_hash = hash(format!("genesis:{}", accord.id));
    let mut events = Vec::new();
    for envelope in envelopes {
        let envelope = Envelope::parse(&envelope.to_string()).unwrap().verify(None).unwrap();
        let event = Event::new(&envelope, 1, "").unwrap();
        if let Some(chained) = &event.event {
            accord.history_hash = hash(format!("{}:{chained}:1", accord.history_hash));
        }
        events.push(Event { hash: accord.history_hash.clone(), ..event });
    }
    json!(AccordRecord::notarise(&accord, events, &SecretKey::generate()).unwrap())
}

/// A script after which the page gets `record` for any accord, from a directory with its notary.
fn serving(record: &Value) -> String {
    let card = json!({ "public_key_hex": record["notary"] });
    format!(
        "{{ const real = fetch; window.fetch = async (path, options) => {{
            if (path.startsWith('/beacon/accords/')) return Response.json({record});
            return path.endsWith('beacon.json') ? Response.json({card}) : real(path, options);
        }}; null }}"
    )
}

#[tokio::test]
async fn a_notarised_record_is_held_to_the_rules() {
    use State::{Active, Challenged, Dissolved};

    let directory = Directory::start().await;
    let [ada, bob, heir] = [(); 3].map(|()| Peer::new(&directory));
    let id = AccordId::random();
    let record = |state, envelopes: &[&Value]| {
        let (proposer, peer, history_hash) = (ada.id(), bob.id(), String::new());
        notarised(Accord { id, proposer, peer, state, challenger: None, history_hash }, envelopes)
    };
    let step = |by, other, action: &str| signed(by, id, other, json!({ "action": action }));
    let answer = |answered: &Value| {
        signed(&bob, id, &ada, json!({ "action": "accept", "answers": capitals(&answered["sig"]) }))
    };
    let succeeding = |mut record: Value, party: &Peer| {
        record["events"][1]["succeeds"] = json!(party.id());
        record
    };
    let [proposal, other_proposal, own_acceptance, pushback, own_acknowledgement] =
        ["propose", "propose", "accept", "pushback", "acknowledge"].map(|it| step(&ada, &bob, it));
    let acceptance = answer(&proposal);
    let heirs_end = record(Dissolved, &[&proposal, &step(&heir, &ada, "dissolve")]);
    let heirs_acceptance = record(Active, &[&proposal, &step(&heir, &ada, "accept")]);
    let mut backdated = record(Active, &[&proposal, &acceptance]);
    backdated["events"][0]["receivedAt"] = json!(0);

    let mut browser = Browser::visiting(&directory, "/console/accords").await;
    for (record, finding) in [
        (record(Active, &[&proposal, &own_acceptance]), "Step 2 answers its own party's step."),
        (
            record(Active, &[&proposal, &acceptance, &pushback, &own_acknowledgement]),
            "Step 4 answers its own party's step.",
        ),
        (record(Challenged, &[&proposal, &pushback]), "not allowed while the accord is proposed."),
        (record(Active, &[&proposal]), "The steps leave it proposed, not active."),
        (record(Active, &[&other_proposal, &acceptance]), "in answer to something else."),
        (heirs_end.clone(), "Step 2 does not belong in this accord."),
        (succeeding(heirs_end.clone(), &ada), "Step 2 does not belong in this accord."),
        (succeeding(heirs_acceptance, &bob), "Step 2 is not one for a newer key to take."),
        (backdated, "It does not cover this state"),
    ] {
        look_up(&mut browser, id, &serving(&record)).await;
        browser.sees("This record is broken.").await;
        browser.sees(finding).await;
    }

    look_up(&mut browser, id, &serving(&record(Active, &[&proposal, &acceptance]))).await;
    browser.sees(ALL_CHECKED).await;
    look_up(&mut browser, id, &serving(&succeeding(heirs_end, &bob))).await;
    browser.sees(ALL_CHECKED).await;
    browser.sees(&format!("Dissolved by {}", bob.id())).await;
    browser.sees(&format!("Signed by {}, a newer key of this party", heir.id())).await;
    browser.finish().await;
}
