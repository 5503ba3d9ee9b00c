//! The SDKs for Python, TypeScript and Rust, with each other and as the manual shows them.

mod manual;
mod pairs;
mod peer;

use std::{env, fs, os::unix::fs::symlink, path::Path};

use tokio::process::Command;

use crate::cli::terminal::Terminal;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The text of a file of this repository.
fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// Saves a Python or TypeScript program in `terminal`, and sets it up to run on this checkout's SDK.
pub fn program(terminal: &Terminal, name: &str, source: &str) -> Command {
    fs::write(terminal.path(name), source).unwrap();
    let mut command = if name.ends_with(".py") { python() } else { node(terminal) };
    command.arg(name);
    terminal.prepare(command)
}

fn python() -> Command {
    let python = env::var_os("BEAM_TEST_PYTHON").expect("scripts/test provides Python");
    let mut command = Command::new(python);
    command.env("PYTHONPATH", format!("{ROOT}/sdk/python/src")).env("PYTHONUNBUFFERED", "1");
    command
}

/// Not the `tsx` command, whose child would survive it being killed.
fn node(terminal: &Terminal) -> Command {
    let sdk = Path::new(ROOT).join("sdk/typescript");
    assert!(sdk.join("dist").exists(), "the TypeScript SDK is not built: use scripts/test");
    let modules = terminal.path("node_modules");
    if fs::create_dir(&modules).is_ok() {
        symlink(&sdk, modules.join("beam-agent")).unwrap();
        symlink(sdk.join("node_modules/tsx"), modules.join("tsx")).unwrap();
        fs::write(terminal.path("package.json"), r#"{"type":"module"}"#).unwrap();
    }
    let mut command = Command::new("node");
    command.args(["--import", "tsx"]);
    command
}
