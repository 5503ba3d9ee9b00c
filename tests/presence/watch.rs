//! `watch`.

use std::fs;

use super::desk::Desk;
use crate::{
    cli::terminal::{Background, assert_has},
    support::eventually,
};

impl Desk {
    async fn watching(&self, dir: &str) -> Background {
        Background::start(&mut self.command(&["watch", dir, "--actor", "editor"]), "Watching").await
    }

    fn write(&self, name: &str, text: &str) {
        let file = self.shop.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    /// Writes `file`, and returns all that is listed once it has been reported.
    async fn watched_after(&self, file: &str) -> Vec<String> {
        self.write(file, "");
        let mut files = Vec::new();
        let is_reported = async || {
            let watched = self.activities().await.into_iter().filter(|it| it.actor == "editor");
            files = watched.map(|it| it.target.replace(&self.file(""), "")).collect();
            files.iter().any(|reported| reported == file)
        };
        eventually(&format!("{file} is reported"), is_reported).await;
        files.sort();
        files
    }
}

#[tokio::test]
async fn edits_are_reported_but_not_reading_or_what_git_ignores() {
    let desk = Desk::new().await;
    desk.edited_by("ann", &desk.file("src/a.rs")).await;
    desk.write(".gitignore", "/target\n.venv/\n.env\n*.pyc\n");
    desk.write("read.rs", "");
    desk.write("target/old", "");
    let mut watch = desk.watching(".").await;

    fs::read(desk.file("read.rs")).unwrap();
    let ignored = ["target/x", ".venv/lib/x.py", ".env", "src/build/x.pyc"];
    for file in [".git/x", "src/node_modules/x", "src/.a.rs.swp"].iter().chain(&ignored) {
        desk.write(file, "");
    }
    desk.watched_after("src/build/deep/b.rs").await;
    desk.watched_after("src/build/deep/c.rs").await;

    let expected = ["src/a.rs", "src/build/deep/b.rs", "src/build/deep/c.rs"];
    assert_eq!(desk.watched_after("src/a.rs").await, expected);
    watch.printed("a.rs: this overlaps with ann").await;
    assert_has(&desk.outcome(&["watch", "target"]).await.1, "git ignores it");

    desk.watched_after(".gitignore").await;
    desk.watched_after("target/new").await;
    watch.interrupt();
    assert!(watch.exited().await.success());
}

#[tokio::test]
async fn outside_a_repository_the_usual_build_output_is_skipped() {
    let desk = Desk::new().await;
    desk.run(&["start"]).await;
    fs::remove_dir_all(desk.file(".git")).unwrap();
    let _watch = desk.watching(".").await;

    desk.write("target/x", "");
    desk.watched_after("a.rs").await;

    assert_eq!(desk.watched_after("b.rs").await, ["a.rs", "b.rs"]);
}

#[tokio::test]
async fn a_flood_of_files_gives_way_to_the_next_edit_and_is_warned_of_once() {
    let desk = Desk::new().await;
    desk.run(&["start"]).await;
    let watch = desk.watching(".").await;

    for round in 0..4 {
        (0..150).for_each(|number| desk.write(&format!("made/{round}-{number}"), ""));
        desk.watched_after(&format!("src/{round}.rs")).await;
    }

    assert!(desk.activities().await.len() <= 200);
    assert_eq!(watch.log().matches("warning").count(), 1, "{}", watch.log());
}
