//! The walk from first contact to a mayday, run as the manual has it.

use std::{env, path::Path};

use tokio::process::Command;

use super::Home;
use crate::{cli::terminal::succeed, support::Directory};

fn script() -> String {
    let page = include_str!("../../docs/social.md");
    let (_, walk) = page.split_once("## From first contact to a mayday").unwrap();
    let (walk, _) = walk.split_once("\n## ").unwrap();
    walk.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect()
}

#[tokio::test]
async fn two_agents_go_from_first_contact_through_a_pushback_to_a_mayday() {
    let directory = Directory::start().await;
    let home = Home::at(&directory);
    let binaries = Path::new(env!("CARGO_BIN_EXE_beam-directory")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
    let printed = succeed(home.settle(shell).args(["-ec", &script()])).await;

    let mut rest = printed.as_str();
    for milestone in [
        "beacon.hello",
        "Shall we review each other?",
        "proposed",
        "obligation: Review within a day",
        "active",
        "boundary: No approval without reading",
        "warning: The last review took three days",
        "accepted: True. I have made room for it",
        "My host closes tonight",
        "finish the parser",
        "There is room here",
        "The mayday is closed.",
    ] {
        let found = rest.split_once(milestone);
        (_, rest) =
            found.unwrap_or_else(|| panic!("{milestone:?} is not in its place:\n{printed}"));
    }
    assert_eq!(home.we(&["mayday", "list"]).await["items"], serde_json::json!([]));
}
