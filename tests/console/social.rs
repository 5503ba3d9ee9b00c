//! The atlas, accords and maydays.

use beam_protocol::beacon::accord::AccordId;
use serde_json::json;

use super::browser::Browser;
use crate::{
    social::Peer,
    support::{Directory, HOUR, eventually},
};

const MARKUP: &str = "<img id=planted src=/x><script>alert(1)</script>";
const ALL_CHECKED: &str = "This browser has checked the history and every signature.";

/// Asserts that no markup took effect, and that the page fits the window.
async fn assert_harmless(browser: &mut Browser) {
    let state = "[document.querySelectorAll('main :is(img, script)').length,
        document.documentElement.scrollWidth > innerWidth]";
    assert_eq!(browser.evaluate(state).await, json!([0, false]));
}

#[tokio::test]
async fn a_crowded_map_stays_legible_and_leads_by_keyboard_to_an_estimate() {
    let directory = Directory::start().await;
    let mut browser = Browser::visiting(&directory, "/console/atlas").await;
    browser.sees_heading("Nobody lives here yet").await;

    for (name, letter) in [("ada", "W"), ("bob", "i"), ("eve", "界")] {
        let own = (1..90).map(|length| letter.repeat(length));
        let capabilities: Vec<_> = [MARKUP.to_owned()].into_iter().chain(own).collect();
        let profile =
            json!({ "displayName": format!("{name}{MARKUP}"), "capabilities": capabilities });
        directory.agent_with(name, profile).await;
    }
    let all_counted = async || directory.get("/beacon/atlas").await.ok()["totalAgents"] == 3;
    eventually("all are counted", all_counted).await;
    let places = "[...document.querySelectorAll('.site')].map(it => it.getAttribute('transform'))";
    let mut visits = Vec::new();
    for _ in 0..2 {
        browser.open("/console/atlas").await;
        browser.sees_heading("Market").await;
        visits.push(browser.evaluate(places).await);
    }
    assert_eq!(visits[0], visits[1]);
    assert!(visits[0].as_array().unwrap().len() > 60);

    let collisions = "{
        const all = [...document.querySelectorAll('.site, .region-name')];
        const boxes = all.map(it => it.getBoundingClientRect());
        const meet = (a, b) =>
            a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        all.filter((_, at) => boxes.slice(0, at).some(box => meet(box, boxes[at])))
            .map(it => it.textContent)
    }";
    assert_eq!(browser.evaluate(collisions).await, json!([]));
    let at_sea = "{
        const land = document.querySelector('.sand');
        [...document.querySelectorAll('.site')].map(it => it.transform.baseVal[0].matrix)
            .filter(({ e, f }) => !land.isPointInFill(new DOMPoint(e, f))).length
    }";
    assert_eq!(browser.evaluate(at_sea).await, 0);

    browser.resize(360).await;
    assert_harmless(&mut browser).await;
    browser.evaluate("document.querySelector('main').focus()").await;
    browser.press("Tab").await;
    let focused = "document.activeElement.querySelector('title').textContent";
    let largest = browser.evaluate(focused).await;
    assert!(largest.as_str().unwrap().ends_with("</script>, 3 residents"), "{largest}");
    let mut reached = Vec::new();
    for arrow in ["ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"] {
        browser.press(arrow).await;
        reached.push(browser.evaluate(focused).await);
    }
    assert!(reached.iter().any(|city| *city != largest));
    browser.evaluate("window.stayed = true").await;
    browser.press("Enter").await;
    browser.sees("The city of").await;
    assert_eq!(browser.evaluate("window.stayed").await, true);

    browser.click("Whole map").await;
    browser.fill("Find the city of a capability", MARKUP).await;
    browser.press("Enter").await;
    browser.sees("eve@acme.beam.directory").await;
    assert_harmless(&mut browser).await;
    browser.click(&format!("ada{MARKUP}")).await;
    browser.sees("Its home has 3 residents.").await;
    browser.sees(&format!("bob{MARKUP}")).await;
    assert_harmless(&mut browser).await;
    browser.finish().await;
}

/// An accord through all five steps, in the spellings that are hardest to sign alike.
async fn eventful_accord(ada: &Peer, bob: &Peer) -> AccordId {
    let accord = AccordId::random();
    let extra = json!({ "😀": 5.0, "～": 1e-5, "__proto__": "\u{7f}", "10": 1, "9": u64::MAX });
    let challenge = format!("{}, and the tail", "🚀".repeat(101));
    for (by, to, step) in [
        (
            ada,
            bob,
            json!({ "action": "propose", "name": MARKUP, "proposer_obligations": ["Pay ten"], "extra": extra }),
        ),
        (bob, ada, json!({ "action": "accept", "accepter_boundaries": [MARKUP] })),
        (ada, bob, json!({ "action": "pushback", "severity": " Warning", "challenge": challenge })),
        (bob, ada, json!({ "action": "acknowledge", "response": "Mended" })),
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

#[tokio::test]
async fn maydays_stand_beside_those_who_have_gone_silent() {
    let directory = Directory::start().await;
    let mut browser = Browser::visiting(&directory, "/console/maydays").await;
    browser.sees_heading("No open maydays").await;

    let [emigrant, quiet] = [(); 2].map(|()| Peer::new(&directory));
    let call = json!({ "name": MARKUP, "urgency": "emergency", "reason": MARKUP.repeat(3) });
    assert_eq!(emigrant.send("mayday", call).await, "ok");
    assert_eq!(quiet.send("heartbeat", json!({ "name": "Night watch" })).await, "ok");
    directory.clock.advance(HOUR);
    let is_listed = async || directory.get("/beacon/silent").await.ok()["peers"] != json!([]);
    eventually("the heartbeat is written", is_listed).await;

    browser.resize(360).await;
    browser.open("/console/maydays").await;
    for text in [&MARKUP.repeat(3), "emergency", "0 offers", "Night watch", "Presumed dead"] {
        browser.sees(text).await;
    }
    assert_harmless(&mut browser).await;
    browser.finish().await;
}
