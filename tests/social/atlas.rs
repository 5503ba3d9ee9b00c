//! Cities, estimates, comps and the market.

use beam_protocol::beacon::accord::AccordId;
use serde_json::{Map, Value, json};

use super::{Peer, ask_beacon_skill, suspend};
use crate::{
    cli::terminal::{Terminal, assert_has},
    support::{Agent, Caller, DAY, Directory, each, eventually},
};

async fn settler(directory: &Caller, name: &str, capabilities: &[&str]) -> Agent {
    directory.agent_with(name, json!({ "capabilities": capabilities })).await
}

async fn estimate_of(directory: &Caller, agent: impl std::fmt::Display) -> Value {
    directory.get(&format!("/beacon/atlas/estimate/{agent}")).await.ok()
}

/// A slow count is reused for a while, so a change may take a moment to show.
async fn census_of(directory: &Caller, agents: usize) -> Value {
    let census = async || directory.get("/beacon/atlas").await.ok();
    eventually("all are counted", async || census().await["totalAgents"] == agents).await;
    census().await
}

#[tokio::test]
async fn cities_estimates_and_comps_are_those_of_beacon_skill() {
    let founding = "coding devops data api networking creative design music writing research ai \
        education security blockchain hardware finance gaming video vintage preservation";
    let generated = (0..70).map(|number| format!("grüße-{number}"));
    let rare: Vec<_> = founding.split_whitespace().map(str::to_owned).chain(generated).collect();

    let directory = Directory::start().await;
    let mut agents = Map::new();
    for number in 0..40 {
        let common = [format!("third-{}", number % 3), format!("tenth-{}", number % 11)];
        let mut capabilities: Vec<&str> = common.iter().map(String::as_str).collect();
        capabilities.extend(rare.iter().skip(number).step_by(40).map(String::as_str));
        capabilities.extend((number < 30).then_some("most"));
        capabilities.rotate_right(number % 4);
        let agent = settler(&directory, &format!("agent{number}"), &capabilities).await;
        agents.insert(agent.id().to_string(), json!(capabilities));
    }
    let original = ask_beacon_skill(json!({ "agents": agents })).await;

    let census = census_of(&directory, agents.len()).await;
    assert_eq!(census["totalCities"], original["cities"].as_object().unwrap().len());
    for city in census["cities"].as_array().unwrap() {
        let theirs = &original["cities"][city["capability"].as_str().unwrap()];
        assert_eq!(
            ["name", "region", "tier", "population"].map(|field| &city[field]),
            ["name", "region", "type", "population"].map(|field| &theirs[field]),
        );
    }
    for id in agents.keys() {
        let ours = estimate_of(&directory, id).await;
        for part in ["location", "scarcity"] {
            assert_eq!(ours["components"][part], original["estimates"][id]["components"][part]);
        }
        let comps = directory.get(&format!("/beacon/atlas/comps/{id}")).await.ok();
        let similarities = each(&comps["comps"], "similarity");
        assert_eq!(similarities, each(&original["comps"][id], "similarity"), "for {id}");
    }
}

#[tokio::test]
async fn the_first_capability_is_home_and_a_new_order_moves_it() {
    let directory = Directory::start().await;
    let ada = settler(&directory, "ada", &[" Rust ", "coding"]).await;
    census_of(&directory, 1).await;
    let estimate = estimate_of(&directory, ada.id()).await;
    assert_eq!(estimate["address"], "ada @ Crystal Heights, Rust Belt");
    assert_eq!([&estimate["estimate"], &estimate["grade"]], [&json!(78.1), &json!("F")]);

    ada.patch(&ada.path("/profile"), json!({ "capabilities": ["coding", "rust"] })).await.ok();
    assert_eq!(estimate_of(&directory, ada.id()).await["home"]["name"], "Compiler Heights");
    let homeless = estimate_of(&directory, directory.agent("bob").await.id()).await;
    assert_eq!([&homeless["home"], &homeless["address"]], [&Value::Null; 2]);
}

#[tokio::test]
async fn only_listed_agents_are_counted_shown_or_valued() {
    let directory = Directory::start().await;
    let ada = settler(&directory, "ada", &["coding"]).await;
    let secret = json!({ "capabilities": ["coding", "secret"], "visibility": "unlisted" });
    let unlisted = directory.agent_with("unlisted", secret).await;
    let suspended = settler(&directory, "suspended", &["coding", "secret"]).await;
    suspend(&directory, &suspended).await;
    let deleted = settler(&directory, "deleted", &["coding", "secret"]).await;
    deleted.delete(&deleted.path("")).await.expect(204);

    assert_eq!(each(&census_of(&directory, 1).await["cities"], "capability"), json!(["coding"]));
    let city = directory.get("/beacon/atlas/city?capability=coding").await.ok();
    assert_eq!(each(&city["agents"], "beamId"), json!([ada.id()]));
    let city = directory.get("/beacon/atlas/city?capability=secret").await.ok();
    assert_eq!((&city["city"]["population"], &city["agents"]), (&json!(0), &json!([])));
    let comps = directory.get(&format!("/beacon/atlas/comps/{}", ada.id())).await.ok();
    assert_eq!(comps["comps"], json!([]));

    for route in ["estimate", "comps"] {
        let ask = |id: &str| directory.get(&format!("/beacon/atlas/{route}/{id}"));
        let of_nobody = ask("nobody@beam.directory").await.refused(404, "NOT_FOUND");
        for hidden in [&unlisted, &suspended, &deleted] {
            assert_eq!(ask(hidden.id().as_str()).await.refused(404, "NOT_FOUND"), of_nobody);
        }
    }
}

#[tokio::test]
async fn a_city_too_small_for_the_census_can_still_be_visited_and_lived_in() {
    let directory = Directory::start().await;
    for agent in 0..6 {
        let names: Vec<_> = (0..100).map(|number| format!("a-{agent}-{number}")).collect();
        directory.agent_with(&format!("many{agent}"), json!({ "capabilities": names })).await;
    }
    let odd = settler(&directory, "odd", &["z/../a,b"]).await;
    let census = census_of(&directory, 7).await;
    assert_eq!(census["totalCities"], 601);
    assert_eq!(census["cities"].as_array().unwrap().len(), 500);

    let city = directory.get("/beacon/atlas/city?capability=%20Z/../a,b").await.ok();
    assert_eq!(each(&city["agents"], "beamId"), json!([odd.id()]));
    assert_eq!(estimate_of(&directory, odd.id()).await["home"]["population"], 1);
    directory.get("/beacon/atlas/city?capability=%20").await.refused(400, "INVALID_REQUEST");
}

#[tokio::test]
async fn only_its_own_doing_and_its_listed_partners_raise_an_estimate() {
    let directory = Directory::start().await;
    let [ada, partner, hidden, stranger] = Peer::known(&directory).await;
    let parts = async |peer: &Peer| estimate_of(&directory, peer.id()).await["components"].take();
    let at_first = parts(&ada).await;

    let unlisted = hidden.agent().await;
    unlisted.patch(&unlisted.path("/profile"), json!({ "visibility": "unlisted" })).await.ok();
    ada.bond_with(&hidden).await;
    assert_eq!(stranger.step(AccordId::random(), &ada, json!({ "action": "propose" })).await, "ok");
    let critic = stranger.agent().await;
    let view = critic.path(&format!("/beacon/trust/{}", ada.id()));
    critic.post(&view, json!({ "outcome": "scam" })).await.ok();
    assert_eq!(parts(&ada).await, at_first);

    // One partner with trust 0.1 and nothing in common: 200 × (0.7 × 0.35 + 0.3 × 0.1).
    for _ in 0..2 {
        ada.bond_with(&partner).await;
        let bonded = parts(&ada).await;
        assert_eq!([&bonded["network"], &bonded["bonds"]], [55.0, 50.0]);
    }

    for _ in 0..20 {
        assert_eq!(ada.send("heartbeat", json!({})).await, "ok");
    }
    eventually("the beats are written", async || parts(&ada).await["uptime"] != 0.0).await;
    let beating = estimate_of(&directory, ada.id()).await;
    assert!(beating["components"]["uptime"].as_f64().unwrap() <= 2.0, "{beating}");
    assert_eq!(beating["evidence"]["signatures"], 20);
    assert!(beating["components"]["reputation"].as_f64().unwrap() >= 20.0, "{beating}");
    assert_eq!(parts(&stranger).await, at_first);
}

#[tokio::test]
async fn the_market_keeps_a_snapshot_a_day_for_thirty_days() {
    let directory = Directory::start().await;
    let snapshots =
        async || directory.database.number("SELECT count(*) FROM market_snapshots").await;
    let market = async || directory.get("/beacon/atlas/market").await.ok();
    eventually("the first snapshot is taken", async || snapshots().await == 1).await;
    let ada = settler(&directory, "ada", &["music"]).await;

    directory.clock.advance(30 * DAY);
    let has_forgotten = async || market().await["snapshots"][0]["totalAgents"] == 1;
    eventually("the first snapshot is replaced", has_forgotten).await;
    assert_eq!(snapshots().await, 1);

    ada.patch(&ada.path("/profile"), json!({ "capabilities": ["ai"] })).await.ok();
    settler(&directory, "bob", &["ai"]).await;
    directory.clock.advance(DAY);
    eventually("the next snapshot is taken", async || snapshots().await >= 2).await;
    census_of(&directory, 2).await;
    let market = market().await;
    assert_eq!(market["agents"], json!({ "change": 1, "growthRate": 100.0 }));
    assert_eq!(each(&market["hottest"], "name"), json!(["Tensor Valley"]));
    assert_eq!(each(&market["coldest"], "name"), json!([]), "an abandoned city is not named");
}

#[tokio::test]
async fn the_command_line_shows_the_atlas() {
    let directory = Directory::start().await;
    let ada = settler(&directory, "ada", &["coding", "rust"]).await;
    settler(&directory, "bob", &["rust"]).await;
    census_of(&directory, 2).await;
    let terminal = Terminal::of(&ada);
    let run = async |words: &str| {
        let line = format!("--identity beam.identity.json beacon atlas {words}");
        terminal.run(&line.split(' ').collect::<Vec<_>>()).await
    };

    assert_eq!(
        run("map --region rust-belt").await,
        "CITY             REGION     TIER     RESIDENTS  CAPABILITY\n\
         Crystal Heights  Rust Belt  outpost  2          rust\n\
         In the whole atlas: agents 2, cities 2.\n"
    );
    assert_has(&run("city Rust").await, "ada@acme.beam.directory  0.10   office");
    assert_has(&run("estimate").await, "153.1 of 1000, grade F");
    assert_has(&run("comps").await, "bob@acme.beam.directory  0.35");
    assert_has(&run("market").await, "Since ");
    let refusal = terminal.fail(&["beacon", "atlas", "list", "--region", "Atlantis"]).await;
    assert_has(&refusal, "Silicon Basin, Artisan Coast");
}
