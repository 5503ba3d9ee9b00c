//! Daemons on several machines, with one directory between them.

use std::fs;

use serde_json::json;

use super::{
    hosted::{members, seen_by},
    laptop::Laptop,
};
use crate::{
    cli::terminal::{IDENTITY_FILE, Terminal, assert_has, succeed},
    support::{Agent, Directory, Proxy, eventually},
};

async fn laptop_of(agent: &Agent) -> Laptop {
    Laptop::sharing(agent, &agent.url("")).await
}

async fn becomes_connected(laptop: &Laptop, connected: bool) {
    let holds = async || laptop.sharing_status().await["connected"] == connected;
    eventually("the daemon notices the directory's state", holds).await;
}

#[tokio::test]
async fn two_clones_collide_on_one_file_and_another_org_sees_nothing() {
    let directory = Directory::start().await;
    let [alice, bob] = members(&directory, ["alice", "bob"]).await;
    let [eve] = members(&directory, ["eve@rival.beam.directory"]).await;
    let (hers, his, rivals) = tokio::join!(laptop_of(&alice), laptop_of(&bob), laptop_of(&eve));
    his.set_remote("https://bob:s3cret@git.example.com/Acme/shop");

    assert_eq!(hers.lease("src/a.ts").await["lease"], "granted");
    his.sees_elsewhere(&["src/a.ts"]).await;
    let conflict = his.edit("src/../src/a.ts").await["conflicts"][0].take();
    assert_eq!([&conflict["actorLabel"], &conflict["machine"]], [alice.id().as_str(); 2]);
    assert_eq!(
        [&conflict["action"], &conflict["repository"]],
        ["editing", "git.example.com/acme/shop"]
    );
    assert_eq!(his.edit("src/b.ts").await["conflicts"], json!([]));
    assert_eq!(his.report("git:reset", "", json!({})).await["conflicts"], json!([]));

    let rivals_answer = rivals.lease("src/a.ts").await;
    assert_eq!(
        [&rivals_answer["lease"], &rivals_answer["conflicts"]],
        [&json!("granted"), &json!([])]
    );
    assert_eq!(rivals.activities().await.len(), 1);

    hers.post("/clear", "{}").await.ok();
    his.sees_elsewhere(&[]).await;
}

#[tokio::test]
async fn only_paths_within_a_repository_leave_the_machine() {
    let directory = Directory::start().await;
    let [alice] = members(&directory, ["alice"]).await;
    let mut laptop = laptop_of(&alice).await;
    laptop.set_remote("https://alice:secret@git.example.com/acme/shop.git");
    let job = format!("job://{}", laptop.shop.display());
    laptop.report("git:reset", "", json!({})).await;
    laptop.report("building", "", json!({})).await;
    laptop.report("testing", "", json!({ "target": job })).await;
    laptop.report("planning", "", json!({ "target": "the secret merger" })).await;
    laptop.edit("../secret.txt").await;
    let private =
        json!({ "actor": "secret", "actorLabel": "secret", "detail": "secret", "id": "secret" });
    laptop.report("hiding a secret", "src/a.ts", private).await;

    eventually("the directory hears", async || !seen_by(&alice).await.is_empty()).await;
    let shared = seen_by(&alice).await;
    let expected = json!({
        "agent": alice.id(), "repository": "git.example.com/acme/shop", "path": "src/a.ts",
        "editing": false, "exclusive": false,
        "startedAt": shared[0]["startedAt"], "expiresAt": shared[0]["expiresAt"],
    });
    assert_eq!(shared, [expected]);

    let count_keys = async || {
        alice.get(&alice.path("/api-keys")).await.ok()["apiKeys"].as_array().unwrap().len()
    };
    assert_eq!(count_keys().await, 2);
    laptop.daemon.interrupt();
    eventually("the borrowed key is given back", async || count_keys().await == 1).await;
    assert!(laptop.daemon.exited().await.success());
}

#[tokio::test]
async fn of_two_machines_that_race_one_holds_the_lease_until_it_is_done() {
    let directory = Directory::start().await;
    let [alice] = members(&directory, ["alice"]).await;
    // One identity on both, as someone with two computers has it.
    let (first, second) = tokio::join!(laptop_of(&alice), laptop_of(&alice));
    let answers = tokio::join!(first.lease("schema.sql"), second.lease("schema.sql"));
    let (mut winner, loser, won, lost) = match answers.0["lease"] == "granted" {
        true => (first, second, answers.0, answers.1),
        false => (second, first, answers.1, answers.0),
    };
    assert_eq!([&won["lease"], &lost["lease"]], ["granted", "refused"]);
    assert_eq!(lost["conflicts"][0]["exclusive"], true);

    winner.crash_and_start(&["--url", &directory.url(""), "--identity", IDENTITY_FILE]).await;
    assert_eq!(loser.lease("schema.sql").await["lease"], "refused");
    assert_eq!(winner.lease("schema.sql").await["lease"], "granted");

    winner.report("editing", "schema.sql", json!({ "state": "done" })).await;
    loser.sees_elsewhere(&[]).await;
    assert_eq!(loser.lease("schema.sql").await["lease"], "granted");
}

#[tokio::test]
async fn machines_with_copies_of_one_home_come_apart_and_a_lease_has_one_holder() {
    let directory = Directory::start().await;
    let [alice] = members(&directory, ["alice"]).await;
    let first = laptop_of(&alice).await;
    let (copy, id_file) = (Terminal::of(&alice), "home/machine.id");
    fs::create_dir(copy.path("home")).unwrap();
    fs::copy(first.terminal.path(id_file), copy.path(id_file)).unwrap();
    let second = Laptop::sharing_from(copy, &directory.url("")).await;

    assert_eq!(first.lease("schema.sql").await["lease"], "granted");
    assert_eq!(second.lease("schema.sql").await["lease"], "refused");

    let id_of = |laptop: &Laptop| fs::read_to_string(laptop.terminal.path(id_file)).unwrap();
    assert_ne!(id_of(&first), id_of(&second));
    let mut logs = first.terminal.command(&["presence", "logs"]);
    logs.env("BEACON_HOME", first.terminal.path("home"));
    assert_has(&succeed(&mut logs).await, "had this machine's ID");
}

#[tokio::test]
async fn while_the_directory_hangs_or_is_away_the_daemon_works_says_so_and_then_catches_up() {
    let directory = Directory::start().await;
    let [alice, bob] = members(&directory, ["alice", "bob"]).await;
    let proxy = Proxy::before(directory.address).await;
    let url = format!("http://{}", proxy.address);
    let (hers, his) = tokio::join!(Laptop::sharing(&alice, &url), laptop_of(&bob));
    hers.edit("finished.ts").await;
    his.sees_elsewhere(&["finished.ts"]).await;

    proxy.freeze();
    hers.report("editing", "finished.ts", json!({ "state": "done" })).await;
    let wish = hers.report("editing", "schema.sql", json!({ "exclusive": true })).await;
    assert_eq!(wish["lease"], "unconfirmed");
    becomes_connected(&hers, false).await;
    assert_has(hers.sharing_status().await["error"].as_str().unwrap(), "no answer");

    proxy.cut();
    let neighbour = hers.report("editing", "schema.sql", json!({ "actor": "neighbour" })).await;
    assert_eq!(neighbour["conflicts"][0]["actor"], "session");
    assert_eq!(his.lease("schema.sql").await["lease"], "granted");

    proxy.restore();
    becomes_connected(&hers, true).await;
    his.sees_elsewhere(&["schema.sql", "schema.sql"]).await;
    let activities = hers.activities().await;
    let holders: Vec<_> = activities.iter().filter(|it| it["exclusive"] == true).collect();
    assert_eq!(holders.iter().map(|it| &it["actor"]).collect::<Vec<_>>(), [bob.id().as_str()]);
}

#[tokio::test]
async fn a_removed_member_sees_nothing_until_it_is_taken_back() {
    let directory = Directory::start().await;
    let [alice, bob] = members(&directory, ["alice", "bob"]).await;
    let (hers, his) = tokio::join!(laptop_of(&alice), laptop_of(&bob));
    tokio::join!(hers.edit("hers.ts"), his.edit("his.ts"));
    tokio::join!(hers.sees_elsewhere(&["his.ts"]), his.sees_elsewhere(&["hers.ts"]));

    let membership = format!("/orgs/acme/members/{}", bob.id());
    alice.delete(&membership).await.expect(204);
    tokio::join!(hers.sees_elsewhere(&[]), his.sees_elsewhere(&[]));
    becomes_connected(&his, false).await;
    assert_has(his.sharing_status().await["error"].as_str().unwrap(), "no member");

    alice.put(&membership, "{}").await.expect(204);
    tokio::join!(hers.sees_elsewhere(&["his.ts"]), his.sees_elsewhere(&["hers.ts"]));
}
