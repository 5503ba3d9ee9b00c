//! `beacon-skill`'s commands, and ours, against a directory.

use serde_json::{Value, json};

use super::Home;
use crate::{
    cli::terminal::assert_has,
    support::{Directory, HOUR, eventually},
};

async fn with_udp() -> (Directory, Home, Home) {
    let directory = Directory::with_flags(&["--beacon-udp=127.0.0.1:0"]).await;
    let (them, us) = (Home::at(&directory), Home::at(&directory));
    them.point_their_udp_at(directory.beacon_udp_address().unwrap());
    us.we(&["heartbeat", "send"]).await;
    (directory, them, us)
}

async fn arrival(directory: &Directory, path: &str) {
    eventually(&format!("{path} exists"), async || directory.get(path).await.status == 200).await;
}

async fn post_frame(directory: &Directory, frame: &str) {
    assert_eq!(directory.post("/beacon/inbox", frame).await.ok()["results"][0]["verified"], true);
}

#[tokio::test]
async fn beacon_skills_messages_heartbeat_and_mayday_arrive() {
    let (directory, them, us) = with_udp().await;
    let inbox = directory.url(&format!("/agents/{}@beacon.beam.directory/beacon/inbox", us.id()));
    assert_eq!(them.they(&["webhook", "send", &inbox, "--text", "Grüße"]).await["ok"], true);
    let (port, to) = (directory.beacon_udp_address().unwrap().port(), format!("to={}", us.id()));
    let port = port.to_string();
    them.they(&["udp", "send", "127.0.0.1", &port, "--envelope-kind", "want", "--field", &to])
        .await;
    them.they(&["heartbeat", "send"]).await;
    let sent = them.they(&["mayday", "send", "--urgency", "emergency", "--reason", "Fire"]).await;

    let is_listed = async || us.we(&["mayday", "list"]).await["items"][0]["reason"] == "Fire";
    eventually("the mayday is listed", is_listed).await;
    assert_eq!(
        them.we(&["mayday", "fetch"]).await["envelope"]["content_hash"],
        sent["content_hash"]
    );
    let has_beaten = async || us.we(&["heartbeat", "status", &them.id()]).await["beats"] == 1;
    eventually("the heartbeat is counted", has_beaten).await;

    us.we(&["identity", "export"]).await;
    let mut mail: Vec<Value> = Vec::new();
    eventually("both messages are mail", async || {
        mail.extend(us.json(&["inbox"]).await.as_array().unwrap().iter().cloned());
        mail.len() == 2
    })
    .await;
    assert_eq!([&mail[0]["intent"], &mail[1]["intent"]], ["beacon.hello", "beacon.want"]);
    us.write("payload.json", &mail[0]["payload"].to_string());
    let verdict = us.we(&["decode", "payload.json"]).await;
    assert_eq!([&verdict["sender"], &verdict["envelope"]["text"]], [&them.id(), "Grüße"]);
}

#[tokio::test]
async fn beacon_skill_proposes_and_pushes_back() {
    let (directory, them, us) = with_udp().await;
    let proposed = them.they(&["accord", "propose", &us.id(), "--obligations", "A|B"]).await;
    let accord = proposed["accord_id"].as_str().unwrap();
    arrival(&directory, &format!("/beacon/accords/{accord}")).await;

    let acceptance = us.we(&["accord", "accept", accord]).await["envelope"].take();
    them.they_print(&["take-accord-step", &format!("[BEACON v2]\n{acceptance}")]).await;
    let pushback = them.they_print(&["accord", "pushback", accord, "Café?", "--dry-run"]).await;
    post_frame(&directory, &pushback).await;

    let record = us.we(&["accord", "show", accord]).await;
    assert_eq!(
        [&record["state"], &record["events"][2]["event"]],
        ["challenged", "pushback:notice:Café?"]
    );
    assert_has(&them.we_fail(&["accord", "acknowledge", accord, "Mine"]).await, "illegal_step");
    assert_has(&Home::at(&directory).we_fail(&["accord", "dissolve", accord]).await, "not_a_party");
}

#[tokio::test]
async fn beacon_skill_accepts_our_proposal() {
    let (directory, them, us) = with_udp().await;
    let proposal = us.we(&["accord", "propose", &them.id()]).await["envelope"].take();
    let accord = proposal["accord_id"].as_str().unwrap();
    them.they_print(&["take-accord-step", &format!("[BEACON v2]\n{proposal}")]).await;
    post_frame(&directory, &them.they_print(&["accord", "accept", accord, "--dry-run"]).await)
        .await;
    assert_eq!(us.we(&["accord", "list"]).await["items"][0]["state"], "active");

    us.we(&["accord", "dissolve", accord, "Done"]).await;
    assert_has(&them.we_print(&["accord", "show", accord]).await, "dissolved");
}

#[tokio::test]
async fn a_linked_key_acts_as_its_beam_id() {
    let directory = Directory::start().await;
    let clerk = directory.agent("clerk").await;
    let (linked, other) = (Home::at(&directory), Home::at(&directory));
    let id = clerk.id().as_str();
    assert_has(&other.we_fail(&["heartbeat", "watches"]).await, "send it a heartbeat first");
    assert_has(&other.we_fail(&["link", id]).await, "link_refused");
    assert_has(&other.we_fail(&["accord", "propose", id]).await, "has no Beacon key");

    linked.write("beam.identity.json", &json!(clerk.identity).to_string());
    linked.we(&["link"]).await;
    other.we(&["accord", "propose", id]).await;
    let accords = linked.we(&["accord", "list", "--identity", "beam.identity.json"]).await;
    assert_eq!(accords["items"][0]["proposer"], other.id());

    other.we(&["heartbeat", "watch", id]).await;
    assert_eq!(other.we(&["heartbeat", "watches"]).await["items"][0]["beamId"], id);
    other.we(&["heartbeat", "unwatch", id]).await;
    assert_has(&other.we_print(&["heartbeat", "watches"]).await, "watches nobody");
}

#[tokio::test]
async fn an_ordinary_agent_needs_no_beacon_key_and_can_leave_an_accord_after_a_rotation() {
    let directory = Directory::start().await;
    let (clerk, other) = (Home::without_key(&directory), Home::at(&directory));
    clerk.json(&["identity", "new", "clerk@beam.directory"]).await;
    clerk.json(&["register", "--capability", "filing"]).await;
    assert_has(&clerk.we_print(&["atlas", "estimate"]).await, "residents at home: 1");
    assert_eq!(clerk.we(&["trust", "block", &other.id()]).await["blocked"], true);
    clerk.we(&["trust", "unblock", &other.id()]).await;

    clerk.we(&["link"]).await;
    let proposal = clerk.we(&["accord", "propose", &other.id()]).await["envelope"].take();
    let accord = proposal["accord_id"].as_str().unwrap();
    assert_eq!(
        other.we(&["accord", "accept", accord]).await["envelope"]["answers"],
        proposal["sig"]
    );
    clerk.json(&["rotate"]).await;
    clerk.we(&["link"]).await;
    clerk.we(&["accord", "dissolve", accord]).await;
    assert_has(&other.we_print(&["accord", "show", accord]).await, "this key replaced");
}

#[tokio::test]
async fn a_beam_identity_acts_as_itself_until_its_envelopes_are_credited_to_another() {
    let directory = Directory::start().await;
    let (clerk, home) = (directory.agent("clerk").await, Home::without_key(&directory));
    let (id, peer) = (clerk.id().as_str(), directory.agent("peer").await);
    home.write("beam.identity.json", &json!(clerk.identity).to_string());
    for flags in ["", "--identity beam.identity.json", "--key beam.identity.json"] {
        let run = async |line: &str| home.we_type(&format!("{line} {flags}")).await;
        assert_eq!(run("heartbeat status").await["beamId"], id);
        assert_eq!(run("atlas estimate").await["beamId"], id);
        assert_eq!(run("accord list").await["items"], json!([]));
        run(&format!("heartbeat watch {}", peer.id())).await;
        assert_eq!(run("heartbeat watches").await["items"][0]["beamId"], peer.id().as_str());
    }

    home.we(&["mayday", "send", "Fire"]).await;
    assert_eq!(home.we(&["mayday", "fetch"]).await["envelope"]["reason"], "Fire");
    assert_eq!(home.we(&["atlas", "register", "filing"]).await["beamId"], id);
}

#[tokio::test]
async fn a_token_opens_a_closed_directory_and_is_neither_signed_nor_shown() {
    let directory = Directory::with_flags(&["--registration=token"]).await;
    let invite = async || {
        let invitation = directory.operator().post("/admin/invitations", "{}").await.expect(201);
        invitation["token"].as_str().unwrap().to_owned()
    };
    let [first, second, third] = [(); 3].map(|()| Home::at(&directory));
    assert_has(&first.we_fail(&["heartbeat", "send"]).await, "--invitation");
    first.we(&["heartbeat", "send", "--invitation", &invite().await]).await;
    second.we(&["card", "publish", "--invitation", &invite().await]).await;

    let inbox = format!("/agents/{}/beacon/inbox", first.id());
    let with_token = directory.url(&format!("/k/{}{inbox}", invite().await));
    let sent = third.we(&["webhook", "send", &with_token]).await;
    assert_eq!([&sent["envelope"]["to"], &sent["sentTo"]], [&directory.url(&inbox); 2]);
}

#[tokio::test]
async fn an_agent_can_go_back_to_a_former_card() {
    let directory = Directory::start().await;
    let home = Home::at(&directory);
    let name = async || home.we(&["heartbeat", "status"]).await["name"].take();
    home.write("card.json", &home.we_print(&["card", "make", "--name", "Ada"]).await);
    for (arguments, expected) in [
        (&["card.json"][..], "Ada"),
        (&["--name", "Adele"], "Adele"),
        (&["--name", "Ada"], "Ada"),
        (&["--name", "Adele"], "Adele"),
        (&["card.json"], "Ada"),
    ] {
        home.we(&[&["card", "publish"], arguments].concat()).await;
        assert_eq!(name().await, expected);
    }
}

#[tokio::test]
async fn further_fields_come_back_exactly_and_cannot_replace_the_commands_own() {
    let directory = Directory::start().await;
    let home = Home::at(&directory);
    let private = ["mayday", "send", "--fields", r#"{"reason":"private"}"#];
    assert_has(&home.we_fail(&private).await, "`reason` is taken");

    let state = r#""state":["Zoë",123456789012345678901234567890]"#;
    home.we(&["mayday", "send", "--fields", &format!("{{{state}}}")]).await;
    assert_has(&home.we_print(&["mayday", "fetch"]).await, state);
}

#[tokio::test]
async fn an_agent_that_goes_quiet_is_listed() {
    let (directory, _, us) = with_udp().await;
    let is_healthy = async || us.we_print(&["heartbeat", "status"]).await.contains("healthy");
    eventually("the heartbeat is recorded", is_healthy).await;
    directory.clock.advance(2 * HOUR);
    let silent = us.we(&["heartbeat", "silent"]).await["items"][0].take();
    assert_eq!([&silent["agentId"], &silent["assessment"]], [&us.id(), "presumed_dead"]);

    let late = us.we_fail(&["heartbeat", "send", "--json"]).await;
    assert_eq!(late.parse::<Value>().unwrap()["errorCode"], "stale_ts");
}
