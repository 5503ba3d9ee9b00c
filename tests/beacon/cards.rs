//! Cards, which each implementation must verify from the other.

use super::{Home, Listener};
use crate::{cli::terminal::assert_has, support::Directory};

const CARD: &str = "/.well-known/beacon.json";

#[tokio::test]
async fn beacon_skill_verifies_the_cards_of_our_listener_and_of_a_directory() {
    let (home, directory) = (Home::with_key(), Directory::start().await);
    let card = home.we_print(&["card", "make", "--name", "Zoë 🚀", "--udp-port", "38400"]).await;
    home.write("card.json", &card);
    let listen = home.ours(&["webhook", "listen", "127.0.0.1:0", "--card", "card.json"]);
    let listener = Listener::start(listen).await;

    let verdict = home.they(&["agent-card", "verify", &listener.url(CARD)]).await;
    assert_eq!((&verdict["valid"], &verdict["agent_id"]), (&true.into(), &home.id().into()));
    assert_eq!(home.they(&["agent-card", "verify", &directory.url(CARD)]).await["valid"], true);
}

#[tokio::test]
async fn beacon_skills_card_verifies_and_is_published_unless_changed() {
    let directory = Directory::start().await;
    let home = Home::at(&directory);
    let card = home.they_print(&["agent-card", "generate", "--name", "Zoë"]).await;
    home.write("card.json", &card);
    home.write("forged.json", &card.replace("bounty", "county"));

    assert_has(&home.we_print(&["card", "verify", "card.json"]).await, "Zoë");
    assert_has(&home.we_fail(&["card", "verify", "forged.json"]).await, "signature_invalid");

    home.we(&["card", "publish", "card.json"]).await;
    let served = directory.url(&format!("/agents/{}@beacon.beam.directory{CARD}", home.id()));
    assert_eq!(home.we(&["card", "verify", &served]).await["name"], "Zoë");
}
