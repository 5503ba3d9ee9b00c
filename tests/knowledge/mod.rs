//! Project knowledge through the real binary, the directory, and the official MCP client.

mod commands;
mod hosting;
mod meaning;
mod tools;

use std::{fs, path::Path};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const KILN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/knowledge/tests/kiln");

/// A file of the small project that the crate's own tests use.
fn kiln(file: &str) -> String {
    fs::read_to_string(Path::new(KILN).join(file)).unwrap()
}

fn copy_kiln_to(folder: &Path) {
    fs::create_dir_all(folder.join("docs")).unwrap();
    for file in ["beacon.yaml", "README.md", "docs/firing.md"] {
        fs::write(folder.join(file), kiln(file)).unwrap();
    }
}

fn edit_manifest(folder: &Path, old: &str, new: &str) {
    let manifest = kiln("beacon.yaml");
    assert!(manifest.contains(old), "{old}");
    fs::write(folder.join("beacon.yaml"), manifest.replacen(old, new, 1)).unwrap();
}
