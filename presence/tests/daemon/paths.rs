//! When two targets are the same.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::{
    git::git,
    rig::{NOBODY, Rig, actors},
};

#[tokio::test]
async fn every_way_to_one_file_collides_whether_or_not_it_exists() {
    let rig = Rig::start().await;
    let app = rig.repository("app");
    symlink(&app, rig.path("link")).unwrap();
    symlink(app.join("src"), rig.path("deep")).unwrap();
    for file in ["a.ts", "new.ts", "unmade/new.ts", "Makefile"] {
        rig.post("/clear", json!({})).await;
        rig.works("first", "editing", &format!("$/app/src/{file}"), "app").await;
        for (directory, cwd) in [
            ("$/app/src/../src/./", "elsewhere"),
            ("$/app//src/missing/../", "app"),
            ("$/link/src/", "app"),
            // The parent of where the link leads, not of the link.
            ("$/deep/../src/", "app"),
            ("src/", "app"),
            ("", "link/src"),
        ] {
            let others = rig.works("second", "reading", &format!("{directory}{file}"), cwd).await;
            assert_eq!(others, ["first"], "{directory}{file} from {cwd}");
        }
    }
}

#[tokio::test]
async fn a_link_to_a_file_that_is_not_made_yet_is_that_file() {
    let rig = Rig::start().await;
    symlink("later.ts", rig.path("alias.ts")).unwrap();
    symlink("loop", rig.path("loop")).unwrap();
    for (target, spelling) in [("$/later.ts", "$/alias.ts"), ("$/loop/x", "$/loop/x")] {
        rig.works("first", "editing", target, "").await;
        assert_eq!(rig.works("second", "editing", spelling, "").await, ["first"]);
    }
}

#[tokio::test]
async fn files_that_only_look_alike_do_not_collide() {
    let rig = Rig::start().await;
    rig.repository("app");
    rig.repository("other");
    rig.works("first", "editing", "src/a.ts", "app").await;
    rig.works("first", "editing", "index.ts", "app").await;
    assert_eq!(rig.works("second", "editing", "src/a.ts", "other").await, NOBODY);
    assert_eq!(rig.works("second", "editing", "index.ts", "app/src").await, NOBODY);
    assert_eq!(rig.works("second", "editing", "src/a.tsx", "app").await, NOBODY);
    assert_eq!(rig.works("first", "testing", "src/a.ts", "app").await, NOBODY);
}

#[tokio::test]
async fn case_matters_unless_git_has_found_that_the_file_system_ignores_it() {
    let rig = Rig::start().await;
    for (name, ignores_case) in [("strict", false), ("lenient", true)] {
        git(&rig.repository(name), &["config", "core.ignoreCase", &ignores_case.to_string()]);
        rig.works("first", "editing", "src/Été.ts", name).await;
        let others = rig.works("second", "editing", "src/été.ts", name).await;
        assert_eq!(others == ["first"], ignores_case);
    }
}

#[tokio::test]
async fn words_mean_the_same_all_over_one_repository_and_urls_everywhere() {
    let rig = Rig::start().await;
    rig.repository("app");
    rig.repository("other");
    rig.works("first", "refactoring", "the auth module", "app").await;
    assert_eq!(rig.works("second", "editing", " The Auth Module\n", "app/src").await, ["first"]);
    assert_eq!(rig.works("third", "editing", "the auth module", "other").await, NOBODY);

    rig.works("first", "migrating", "db://staging", "app").await;
    assert_eq!(rig.works("second", "querying", "db://staging", "other").await, ["first"]);
    rig.works("first", "thinking", "", "app").await;
    assert_eq!(rig.works("second", "thinking", "", "app").await, NOBODY);

    rig.report(json!({ "actor": "first", "target": "release" })).await;
    let answer = rig.report(json!({ "actor": "second", "target": "release" })).await;
    assert_eq!(actors(&answer["conflicts"]), ["first"]);
}

#[tokio::test]
async fn builds_collide_in_one_directory() {
    let rig = Rig::start().await;
    fs::create_dir(rig.repository("app").join("web")).unwrap();
    rig.works("first", "building", "job://$/app", "app").await;
    assert_eq!(rig.works("second", "deploying", "job://$/app/web/..", "").await, ["first"]);
    assert_eq!(rig.works("third", "building", "job://$/app/web", "app").await, NOBODY);
    assert_eq!(rig.works("third", "working", "$/app", "app").await, NOBODY);
}
