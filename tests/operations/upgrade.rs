//! What an earlier version stored opens whole.

use serde_json::json;

use super::command::beam;
use crate::{
    social::Peer,
    support::{Database, Process},
};

/// Made by `backup` when the last migration was 0005. Alice has a profile, an API key, a rule
/// against Eve, and mail from Bob that lives for 90 years.
const BACKUP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/operations/schema-5.dump");
const ALICE: &str = "alice@acme.beam.directory";
const ALICES_KEY: &str = "MC4CAQAwBQYDK2VwBCIEIOZIxjfUuEXCwMURqxBMIWtAyauqdw0KLWiYjiivORn3";
const ALICES_API_KEY: &str =
    "bk_YWxpY2VAYWNtZS5iZWFtLmRpcmVjdG9yeQ.B0pVJhjFi9CmB0fgOESNHFOuqlEvF4WxQ_iwzSUI0Dk";

#[tokio::test]
async fn a_directory_from_before_the_wings_is_migrated_whole() {
    let database = Database::create().await;
    let url = database.url.as_str();
    beam(&["restore", BACKUP]).env("DATABASE_URL", url).succeeds().await;
    let node = Process::serve(&["--database-url", url, "--keep-intent-log", "90y"]).await;

    let alice = node.with_key(ALICES_API_KEY);
    let record = alice.get(&format!("/agents/{ALICE}")).await.ok();
    assert_eq!(record["capabilities"], json!(["coding"]));
    let mail = alice.get(&format!("/agents/{ALICE}/inbox")).await.ok();
    assert_eq!(mail["intents"][0]["frame"]["payload"]["kept"], "über");
    let eve = node.agent("eve").await;
    let unwanted = eve.sign(&eve.draft(&ALICE.parse().unwrap(), "{}"));
    eve.queue(unwanted).await.refused(403, "FORBIDDEN");

    let peer = Peer::holding(ALICES_KEY.parse().unwrap(), &node);
    assert_eq!(peer.send("link", json!({ "beam_id": ALICE })).await, "ok");
    assert_eq!(peer.send("mayday", json!({})).await, "ok");
    assert_eq!(node.get("/beacon/maydays").await.ok()["maydays"][0]["beamId"], ALICE);
}
