//! Git operations, and the working trees that they disturb.

use reqwest::Method;

use crate::{
    git::git,
    rig::{NOBODY, Rig, actors, expect},
};

#[tokio::test]
async fn git_anywhere_in_a_tree_collides_with_edits_all_over_it_and_nowhere_else() {
    let rig = Rig::start().await;
    rig.repository("app");
    rig.repository("app2");
    rig.works("near", "editing", "$/app/docs/new.md", "app2").await;
    rig.works("far", "editing", "$/app2/src/a.ts", "app").await;
    rig.works("reader", "reading", "$/app/src/a.ts", "app").await;

    assert_eq!(rig.works("git", "git:reset", "$/app/src", "app/src").await, ["near"]);
    assert_eq!(rig.works("git", "git:stash", "$/app2", "app").await, ["far"]);
    assert_eq!(rig.works("git", "git:rebase", "feature/cart", "app/src").await, ["near"]);
}

#[tokio::test]
async fn an_edit_is_warned_of_git_under_way_in_its_tree() {
    let rig = Rig::start().await;
    rig.repository("app");
    rig.repository("app2");
    rig.works("git", "git:checkout", "$/app/src", "app/src").await;
    assert_eq!(rig.works("editor", "editing", "$/app/README.md", "app").await, ["git"]);
    assert_eq!(rig.works("editor", "editing", "$/app2/README.md", "app").await, NOBODY);
    assert_eq!(rig.works("git", "editing", "$/app/src/a.ts", "app").await, NOBODY);
}

#[tokio::test]
async fn worktrees_submodules_and_nested_repositories_are_trees_of_their_own() {
    let rig = Rig::start().await;
    let (app, library) = (rig.repository("app"), rig.repository("library"));
    // Before the others are made, so that the answer for `app` is remembered.
    rig.works("app", "editing", "$/app/src/a.ts", "").await;
    git(&app, &["worktree", "add", "linked"]);
    git(&app, &["submodule", "add", library.to_str().unwrap(), "module"]);
    rig.repository("app/nested");

    let trees = ["app", "app/linked", "app/module", "app/nested"];
    for tree in trees {
        rig.works(tree, "editing", "src/a.ts", tree).await;
    }
    for tree in trees {
        let mut others = rig.works("git", "git:clean", "src", tree).await;
        others.dedup();
        assert_eq!(others, [tree]);
    }
}

#[tokio::test]
async fn a_folder_that_is_only_called_dot_git_makes_no_tree() {
    let rig = Rig::start().await;
    std::fs::create_dir_all(rig.repository("app").join("fixture/.git")).unwrap();
    rig.works("editor", "editing", "$/app/fixture/x.ts", "").await;
    assert_eq!(rig.works("git", "git:reset", "$/app", "").await, ["editor"]);
}

#[tokio::test]
async fn outside_any_repository_the_directory_stands_in_for_the_tree() {
    let rig = Rig::start().await;
    rig.works("inside", "editing", "/r/app/src/x.ts", "").await;
    rig.works("beside", "editing", "/r/app2/x.ts", "").await;
    assert_eq!(rig.works("git", "git:reset", "/r/app", "").await, ["inside"]);
}

#[tokio::test]
async fn the_list_narrows_to_one_repository_with_its_worktrees() {
    let rig = Rig::start().await;
    git(&rig.repository("app"), &["worktree", "add", "../linked"]);
    rig.repository("app2");
    rig.works("editor", "editing", "$/app/src/a.ts", "app2").await;
    rig.works("builder", "building", "job://$/linked", "linked").await;
    rig.works("migrator", "migrating", "db://staging", "app").await;
    rig.works("stranger", "editing", "src/a.ts", "app2").await;

    let list = || rig.request(Method::GET, "/activity");
    let narrowed = expect(200, list().query(&[("dir", rig.path("app/src"))])).await;
    assert_eq!(actors(&narrowed["activities"]), ["editor", "builder", "migrator"]);
    expect(400, list().query(&[("dir", "app")])).await;
}
