//! The programs that the README and the tutorial show, and what they say that those print.

use std::fs;

use super::{program, read};
use crate::{
    cli::terminal::{Background, Terminal, succeed},
    support::{Caller, Directory, eventually},
};

/// The first block of code after `mention`.
fn block_after<'a>(page: &'a str, mention: &str) -> &'a str {
    let (_, rest) = page.split_once(mention).unwrap_or_else(|| panic!("{mention} is not there"));
    let with_language = rest.split("```").nth(1).unwrap();
    with_language.split_once('\n').unwrap().1
}

async fn is_registered(directory: &Caller, id: &str) {
    let path = format!("/agents/{id}");
    eventually(&format!("{id} is registered"), async || directory.get(&path).await.status == 200)
        .await;
}

#[tokio::test]
async fn the_readmes_programs_are_the_examples_and_print_what_it_says() {
    let (readme, directory) = (read("README.md"), Directory::start().await);
    let terminal = Terminal::at(&directory);
    let [mut worker, mut caller] = ["python/research.py", "typescript/concierge.ts"].map(|path| {
        let source = block_after(&readme, &format!("](examples/{path})"));
        assert_eq!(source, read(&format!("examples/{path}")));
        program(&terminal, path.split_once('/').unwrap().1, source)
    });
    fs::write(terminal.path("stand_in.py"), read("examples/python/stand_in.py")).unwrap();

    let _worker = Background::start(&mut worker, "").await;
    is_registered(&directory, "research@harbor.beam.directory").await;
    assert_eq!(succeed(&mut caller).await, block_after(&readme, "The caller prints"));
}

async fn follow_the_tutorial(extension: &str) {
    let (tutorial, directory) = (read("docs/tutorial.md"), Directory::start().await);
    let terminal = Terminal::at(&directory);
    let saved = |name: &str| {
        let name = format!("{name}.{extension}");
        program(&terminal, &name, block_after(&tutorial, &format!("`{name}`:")))
    };
    let shown_for = |command: &str| block_after(&tutorial, &format!("\npython {command}\n```"));

    assert_eq!(succeed(&mut saved("hello")).await, shown_for("hello.py"));
    let mut teller = Background::start(&mut saved("teller"), "").await;
    is_registered(&directory, "teller@beam.directory").await;
    assert_eq!(succeed(&mut saved("ask")).await, shown_for("ask.py"));
    assert_eq!(succeed(saved("ask").arg("otters")).await, shown_for("ask.py otters"));

    // Mail waits for an agent that is away.
    teller.kill().await;
    let mut asking = Background::start(saved("ask").arg("otters"), "Asked").await;
    let _teller = Background::start(&mut saved("teller"), "").await;
    assert!(asking.exited().await.success());
    assert_eq!(asking.log(), shown_for("ask.py otters"));
}

#[tokio::test]
async fn the_tutorial_works_in_python() {
    follow_the_tutorial("py").await;
}

#[tokio::test]
async fn the_tutorial_works_in_typescript() {
    follow_the_tutorial("ts").await;
}
