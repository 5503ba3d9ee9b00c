//! What an earlier release stored opens whole. The files here were written by those releases.

use std::{fs, path::Path};

use chrono::Utc;
use serde_json::{Value, json};
use sqlx::Executor;

use crate::{
    cli::terminal::{Terminal, succeed},
    operations::command::beam,
    presence::laptop::Laptop,
    social::Peer,
    support::{Database, Process, each, eventually},
};

const ALICE: &str = "alice@acme.beam.directory";
const ALICES_KEY: &str = "MC4CAQAwBQYDK2VwBCIEIOZIxjfUuEXCwMURqxBMIWtAyauqdw0KLWiYjiivORn3";
const ALICES_API_KEY: &str =
    "bk_YWxpY2VAYWNtZS5iZWFtLmRpcmVjdG9yeQ.B0pVJhjFi9CmB0fgOESNHFOuqlEvF4WxQ_iwzSUI0Dk";
const ALICES_SCHEMA_10_KEY: &str =
    "bk_YWxpY2VAYWNtZS5iZWFtLmRpcmVjdG9yeQ.HfzT_0sun3BXczDngjpuJsLNFYF2M6G2uJWR2cdSIxA";

fn released(name: &str) -> String {
    format!("{}/tests/released/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The backups' mail and results live for 90 years.
async fn restored(backup: &str) -> (Process, Database) {
    restored_with(backup, "").await
}

/// `more` is SQL that adds to the backup before it is migrated.
async fn restored_with(backup: &str, more: &'static str) -> (Process, Database) {
    let database = Database::create().await;
    let url = database.url.as_str();
    beam(&["restore", &released(backup)]).env("DATABASE_URL", url).succeeds().await;
    database.connect().await.execute(more).await.unwrap();
    let keep = ["--keep-intent-log=90y", "--keep-mail-results=90y", "--mail-lifetime=90y"];
    (Process::serve(&[&["--database-url", url], &keep[..]].concat()).await, database)
}

/// Alice has a profile, an API key, a rule against Eve, and mail from Bob.
#[tokio::test]
async fn a_directory_from_before_the_wings_is_migrated_whole() {
    let (node, _database) = restored("schema-5.dump").await;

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

/// Alice has the same, and has also answered mail from Bob and delegated to him.
#[tokio::test]
async fn a_directory_of_schema_9_opens_with_its_identity_file() {
    let (node, _database) = restored("schema-9/backup.dump").await;
    let terminal = Terminal::at(&node);
    let identity = released("schema-9/identity.json");
    let as_alice = async |command: &[&str]| {
        terminal.json(&[command, &["--identity", &identity]].concat()).await
    };

    assert_eq!(as_alice(&["lookup"]).await["capabilities"], json!(["coding"]));
    assert_eq!(as_alice(&["inbox"]).await[0]["payload"]["kept"], "über");
    assert_eq!(
        each(&as_alice(&["acl", "list"]).await, "allowedFrom"),
        json!(["eve@acme.beam.directory"])
    );
    let alice = node.with_key(
        "bk_YWxpY2VAYWNtZS5iZWFtLmRpcmVjdG9yeQ.bWfmMKXY_QV6cXu9tjkrtDsLJp660CpNVKt2IRdMZQs",
    );
    let answered = alice.get("/intents/answered").await.ok();
    assert_eq!(answered["result"]["payload"]["kept"], "für immer");
    let holders = node.operator().get("/admin/storage").await.ok()["agents"].take();
    let writes_results = |holder: &&Value| holder["resultBytes"] != 0;
    let writers: Value =
        holders.as_array().unwrap().iter().filter(writes_results).cloned().collect();
    assert_eq!(each(&writers, "beamId"), json!([ALICE]));
    node.get("/agents/bcn_b2ac541dad90@beacon.beam.directory").await.ok();
}

/// Alice has answered one piece of mail from Bob, and another waits. Carol has a webhook.
#[tokio::test]
async fn a_directory_of_schema_10_shows_who_is_reachable_and_its_mail_can_stream() {
    let (node, _database) = restored("schema-10.dump").await;
    let reachable = node.get("/agents/search?reachable=true&capabilities=coding").await.ok();
    assert_eq!(each(&reachable["agents"], "beamId"), json!(["carol@acme.beam.directory"]));
    assert_eq!(reachable["agents"][0]["reachableBy"], "webhook");
    assert_eq!(node.get(&format!("/agents/{ALICE}")).await.ok()["reachableBy"], Value::Null);

    let alice = node.with_key(ALICES_SCHEMA_10_KEY);
    let (_, answered) = alice.follow("answered").await.rest().await;
    assert_eq!(answered["result"]["payload"]["kept"], "für immer");
    assert_eq!(answered["success"], true);

    let inbox = format!("/agents/{ALICE}/inbox");
    assert_eq!(alice.get(&inbox).await.ok()["intents"][0]["frame"]["payload"]["kept"], "über");
    let report = json!({ "run": "a", "seq": 1, "text": "at last" });
    alice.post("/intents/waiting/progress", report).await.ok();
    assert_eq!(alice.follow("waiting").await.next_of("progress").await["text"], "at last");
}

#[tokio::test]
async fn an_org_of_schema_10_has_its_rules_hold_and_its_new_calls_traced() {
    let claim = "INSERT INTO orgs VALUES ('acme', 'alice@acme.beam.directory', now());
        UPDATE api_keys SET scope = 'full';
        UPDATE agents SET sponsor_id = (SELECT id FROM agents WHERE beam_id LIKE 'alice@%')
        WHERE beam_id LIKE 'alice@%' OR beam_id LIKE 'carol@%'";
    let (node, _database) = restored_with("schema-10.dump", claim).await;
    let (alice, eve) =
        (node.with_key(ALICES_SCHEMA_10_KEY), node.agent("eve@beam.directory").await);
    let to_carol = || eve.sign(&eve.draft(&"carol@acme.beam.directory".parse().unwrap(), "{}"));
    let only_us = json!({ "intentType": "*", "allowedFrom": "*@acme.beam.directory" });
    alice.post("/orgs/acme/rules", only_us).await.expect(201);
    eve.queue(to_carol()).await.refused(403, "FORBIDDEN");

    let traced = async || each(&alice.get("/orgs/acme/intents").await.ok()["intents"], "from");
    eventually("the refusal is listed", async || traced().await == json!([eve.id()])).await;
    let all = node.operator().get("/admin/intents?refused=false").await.ok();
    assert_eq!(each(&all["intents"], "nonce"), json!(["answered", "waiting"]));
}

#[tokio::test]
async fn beacon_key_files_open() {
    let (node, _database) = restored("schema-9/backup.dump").await;
    let terminal = Terminal::at(&node);
    for (file, id) in [("plain.key", "bcn_b2ac541dad90"), ("encrypted.key", "bcn_f666f362a85d")] {
        let key = released(&format!("schema-9/{file}"));
        let mut command = terminal.command(&["beacon", "heartbeat", "send", "--key", &key]);
        succeed(command.env("BEACON_PASSWORD", "released")).await;
        node.get(&format!("/agents/{id}@beacon.beam.directory")).await.ok();
    }
}

#[tokio::test]
async fn a_presence_home_opens() {
    let (node, _database) = restored("schema-9/backup.dump").await;
    let terminal = Terminal::at(&node);
    let (from, home) = (released("schema-9/presence-home"), terminal.path("home"));
    fs::create_dir(&home).unwrap();
    // The activity has long lapsed, and the directory and the identity file are elsewhere now.
    let now = Utc::now().timestamp_millis().to_string();
    for name in ["activity.jsonl", "machine.id", "sharing.json"] {
        let text = fs::read_to_string(Path::new(&from).join(name)).unwrap();
        let text =
            text.replace("1798313684307", &now).replace("http://127.0.0.1:4200", &terminal.url);
        let text = text.replace("/srv/shop/identity.json", &released("schema-9/identity.json"));
        fs::write(home.join(name), text).unwrap();
    }

    let laptop = Laptop::start(terminal, &[]).await;
    assert_eq!(
        each(&Value::from(laptop.activities().await), "target"),
        json!(["/srv/shop/cart.rs"])
    );
    assert!(laptop.sharing_status().await.to_string().contains(ALICE));
    let machine = fs::read_to_string(home.join("machine.id")).unwrap();
    assert_eq!(machine.trim(), "4cb5f3ea-4075-456d-a8d6-86f02b1c9daa");
}
