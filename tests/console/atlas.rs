//! The map, its cities and their residents.

use serde_json::{Value, json};

use super::{
    browser::Browser,
    social::{MARKUP, assert_harmless},
};
use crate::support::{DAY, Directory, eventually};

const FINDER: &str = "Find a city by capability or name";

async fn await_census(directory: &Directory, agents: u32) {
    let all_counted = async || directory.get("/beacon/atlas").await.ok()["totalAgents"] == agents;
    eventually("all are counted", all_counted).await;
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
    await_census(&directory, 3).await;
    let places = "[...document.querySelectorAll('.site')].map(it => it.getAttribute('transform'))";
    let mut visits = Vec::new();
    for _ in 0..2 {
        browser.open("/console/atlas").await;
        browser.sees(FINDER).await;
        visits.push(browser.evaluate(places).await);
    }
    assert_eq!(visits[0], visits[1]);
    assert!(visits[0].as_array().unwrap().len() > 60);

    let collisions = "{
        const all = [...document.querySelectorAll('.mark:not(figcaption *), .site text, .region-name')];
        const boxes = all.map(it => it.getBoundingClientRect());
        const meet = (a, b) =>
            a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        const clash = (a, b) =>
            all[a].closest('.site, .region-name') !== all[b].closest('.site, .region-name')
                && meet(boxes[a], boxes[b]);
        all.filter((_, a) => all.some((_, b) => clash(a, b)))
            .map(it => it.textContent)
    }";
    assert_eq!(browser.evaluate(collisions).await, json!([]));
    let at_sea = "{
        const land = document.querySelector('.sand');
        [...document.querySelectorAll('.site')].map(it => it.transform.baseVal[0].matrix)
            .filter(({ e, f }) => !land.isPointInFill(new DOMPoint(e, f))).length
    }";
    assert_eq!(browser.evaluate(at_sea).await, 0);

    browser.misses("Swipe the map").await;
    browser.resize(360).await;
    browser.sees("Swipe the map").await;
    assert_harmless(&mut browser).await;
    browser.evaluate("document.querySelector('main').focus()").await;
    browser.press("Tab").await;
    let focused = "document.activeElement.ariaLabel";
    let largest = browser.evaluate(focused).await;
    assert!(largest.as_str().unwrap().ends_with("</script>, 3 residents"), "{largest}");
    let card = "document.querySelector('.city-card code')?.textContent";
    assert_eq!(browser.evaluate(card).await, MARKUP);
    assert_harmless(&mut browser).await;
    browser.press("Escape").await;
    assert_eq!(browser.evaluate(card).await, Value::Null);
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
    browser.fill(FINDER, MARKUP).await;
    browser.press("Enter").await;
    browser.sees("eve@acme.beam.directory").await;
    assert_harmless(&mut browser).await;
    let top = |selector| format!("document.querySelector('{selector}').offsetTop");
    let details_come_first = format!("{} < {}", top(".panel"), top(".table"));
    assert_eq!(browser.evaluate(&details_come_first).await, true);
    browser.click(&format!("ada{MARKUP}")).await;
    browser.sees("Its home has 3 residents.").await;
    browser.sees(&format!("bob{MARKUP}")).await;
    assert_harmless(&mut browser).await;
    browser.finish().await;
}

#[tokio::test]
async fn a_city_stays_in_place_as_it_grows_and_its_size_shows() {
    let directory = Directory::start().await;
    let mut browser = Browser::visiting(&directory, "/console/atlas").await;
    let mut draw = async |tier: &str, population: u32| {
        let city = |capability: String, tier: &str, population: u32| {
            json!({
                "capability": capability,
                "name": "Port Glen",
                "region": "Silicon Basin",
                "tier": tier,
                "population": population,
            })
        };
        let villages = (0..12).map(|index| city(format!("skill {index}"), "village", 4));
        let cities: Value =
            [city("coding".into(), tier, population)].into_iter().chain(villages).collect();
        let script = format!(
            "import('/console/assets/pages/atlas/map/index.js').then(({{ wholeMap }}) => {{
                const map = wholeMap({cities}, []);
                const all = (selector, name) =>
                    [...map.querySelectorAll(`.map-sheet ${{selector}}`)].map(it => it.getAttribute(name));
                return {{
                    places: all('.site', 'transform'),
                    radii: all('.disc', 'r').map(Number),
                    type: all('.name', 'font-size').map(Number),
                }};
            }})"
        );
        browser.evaluate(&script).await
    };
    let (before, after) = (draw("village", 4).await, draw("megalopolis", 100).await);
    assert_eq!(before["places"], after["places"]);
    let largest_to_next = |sizes: &Value| sizes[0].as_f64().unwrap() / sizes[1].as_f64().unwrap();
    assert!((largest_to_next(&after["radii"]) - 5.0).abs() < 1e-9, "{after}");
    assert!(largest_to_next(&after["type"]) > 1.2, "{after}");
    assert_eq!(after["type"].as_array().unwrap().len(), 13, "every city is named");
    browser.finish().await;
}

#[tokio::test]
async fn a_young_atlas_finds_cities_by_name_and_gets_its_market_after_a_day() {
    let directory = Directory::start().await;
    let snapshots = "SELECT count(*) FROM market_snapshots";
    let has_snapshot = async || directory.database.number(snapshots).await == 1;
    eventually("the first snapshot is taken", has_snapshot).await;
    directory.agent_with("ada", json!({ "capabilities": ["coding", "chess", "scheduling"] })).await;
    await_census(&directory, 1).await;

    let mut browser = Browser::visiting(&directory, "/console/atlas").await;
    browser.sees("coding · 1").await;
    browser.sees("The market opens once").await;
    browser.misses("Movers").await;
    let offered = "[...document.querySelector('input').list.options].map(it => it.value).sort()";
    assert_eq!(browser.evaluate(offered).await, json!(["chess", "coding", "scheduling"]));
    for (sought, shown) in [
        (" compiler  HEIGHTS", "The city of coding."),
        ("Bright Creek", "Of the same name"),
        ("Compiler", "The city of coding."),
        ("creek", "2 cities match"),
        ("juggling", "No city has such a name or capability"),
    ] {
        browser.open("/console/atlas").await;
        browser.fill(FINDER, sought).await;
        browser.press("Enter").await;
        browser.sees(shown).await;
    }
    browser.open("/console/atlas/city?capability=juggling").await;
    browser.sees_heading("No such city").await;

    directory.clock.advance(DAY);
    browser.open("/console/atlas").await;
    browser.sees_heading("Market").await;
    browser.sees("coding · 1 ▲").await;

    let drifter = directory.agent_with("bob", json!({ "capabilities": [] })).await;
    browser.open(&format!("/console/atlas/agents/{}", drifter.id())).await;
    browser.sees("Without a home").await;
    browser.sees("No accord in force").await;
    browser.finish().await;
}
