//! What a daemon finds in its home, and leaves there.

use std::fs;

use beam_presence::{
    daemon::{Config, Daemon, StartError},
    home::Home,
};
use serde_json::json;
use tempfile::TempDir;

use crate::rig::{Rig, config};

#[tokio::test]
async fn activities_and_leases_outlast_a_restart() {
    let rig = Rig::start().await;
    rig.repository("app");
    rig.works("editor", "editing", "src/a.ts", "app").await;
    rig.report(json!({ "actor": "holder", "target": "/r/x", "exclusive": true })).await;
    rig.report(json!({ "actor": "gone" })).await;
    rig.post("/clear", json!({ "actor": "gone" })).await;
    let (before, pid_file) = (rig.get("/activity").await, rig.home().pid_file());
    assert_eq!(fs::read_to_string(&pid_file).unwrap(), std::process::id().to_string());
    let folder = rig.stop().await;
    assert!(!pid_file.exists());

    let rig = Rig::in_folder(folder).await;
    assert_eq!(rig.get("/activity").await, before);
    assert_eq!(rig.works("git", "git:reset", "$/app", "app").await, ["editor"]);
    let rival = json!({ "actor": "rival", "target": "/r/x", "exclusive": true });
    assert_eq!(rig.report(rival).await["lease"], "refused");
}

#[tokio::test]
async fn the_originals_journal_is_read_up_to_a_torn_last_line() {
    let now = chrono::Utc::now().timestamp_millis();
    let record = |actor: &str, state: &str, heartbeat: i64| {
        let record = json!({
            "id": actor, "actor": actor, "actorLabel": actor, "action": "editing",
            "target": "/r/x", "detail": "", "exclusive": false, "cwd": "/r", "state": state,
            "startedAt": 1, "heartbeat": heartbeat, "ttlMs": 900_000,
        });
        format!("{record}\n").into_bytes()
    };
    let journal = [
        record("live", "active", now),
        record("expired", "active", now - 900_001),
        record("cleared", "active", now),
        record("cleared", "done", now),
        record("ended", "active", now),
        b"{\"actor\":\"ended\",\"id\":\"ended\",\"state\":\"done\",\"endedAt\":2}\n".to_vec(),
        b"{\"id\":\"nobody\",\"action\":\"working\",\"state\":\"active\"}\n\xff\xfe\n".to_vec(),
        record("torn", "active", now)[..60].to_vec(),
    ];
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("home")).unwrap();
    fs::write(folder.path().join("home/activity.jsonl"), journal.concat()).unwrap();

    let rig = Rig::in_folder(folder).await;
    assert_eq!(rig.works("next", "editing", "/r/x", "").await, ["live"]);
    assert_eq!(fs::read_to_string(rig.home().journal()).unwrap().lines().count(), 2);
    assert_eq!(Rig::in_folder(rig.stop().await).await.actors().await, ["live", "next"]);
}

#[tokio::test]
async fn a_second_daemon_leaves_the_first_alone() {
    let rig = Rig::start().await;
    let (port, other_home) = (rig.daemon.address().port(), Home::at(rig.path("other")));
    let same_port = Daemon::start(Config { port, ..config(other_home.clone()) }).await;
    assert!(matches!(same_port, Err(StartError::Port(..))));
    assert!(!other_home.path().exists());

    assert!(matches!(Daemon::start(config(rig.home())).await, Err(StartError::HomeTaken(_))));
    assert!(rig.home().pid_file().exists());
}
