//! The Rust client of the released commit, which knows only Beam IDs.

/// Compiled here too, so that it is linted, and holds the present client to the released API.
#[path = "programs/released.rs"]
#[expect(dead_code, reason = "it runs only as an example of the released client")]
mod program;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tokio::process::Command;

use super::{Authority, mail_to_repeat, start};
use crate::{
    cli::terminal::{Background, Terminal, succeed},
    federation::{ALICES_STAND_IN, BOBS_STAND_IN, ended},
    published::awkward_payload,
};

const RELEASED_COMMIT: &str = "b717843";

#[tokio::test]
#[ignore = "it compiles the released client and its libraries: scripts/test federation::clients -- --ignored"]
async fn it_calls_and_answers_across() {
    let program = build().await;
    let authority = Authority::new().await;
    let (_sites, [alice, bob]) = start(&authority).await;
    let [alices, bobs] = [&alice, &bob].map(Terminal::of);
    let _bob = Background::start(&mut bobs.prepare(Command::new(&program)), "ready").await;
    let payload = awkward_payload();
    let repeated = json!({ "from": ALICES_STAND_IN, "got": payload });

    let mut caller = alices.prepare(Command::new(&program));
    caller.args([BOBS_STAND_IN, &payload.to_string()]).env("API_KEY", alice.api_key());
    let answers: Value = succeed(&mut caller).await.parse().unwrap();
    assert_eq!(answers, json!([repeated, repeated]));

    let intent = mail_to_repeat(&alice, &payload).await;
    assert_eq!(ended(&alice, &intent).await["result"]["payload"], repeated);
}

/// Builds `programs/released.rs` in that commit's tree, with the versions that it locks.
async fn build() -> PathBuf {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (archive, tree) = (scratch.join("released.tar"), scratch.join("released"));
    let mut git = Command::new("git");
    git.current_dir(env!("CARGO_MANIFEST_DIR"));
    fs::create_dir_all(tree.join("client/examples")).unwrap();
    succeed(git.args(["archive", RELEASED_COMMIT, "--output"]).arg(&archive)).await;
    succeed(Command::new("tar").arg("-xf").arg(&archive).current_dir(&tree)).await;
    fs::write(tree.join("client/examples/released.rs"), include_str!("programs/released.rs"))
        .unwrap();

    // Not in the present build's folder: `ring` would be built anew there, and all that uses it.
    let arguments = "build --locked --package=beam-client --example=released --target-dir=target";
    let mut cargo = Command::new(env!("CARGO"));
    assert!(cargo.args(arguments.split(' ')).current_dir(&tree).status().await.unwrap().success());
    tree.join("target/debug/examples/released")
}
