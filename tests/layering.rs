//! The core knows nothing of the wings.

use std::{fs, path::Path};

const WINGS: [&str; 3] = ["social", "presence", "knowledge"];

/// The wings themselves, and the one place that wires them in.
fn may_name_a_wing(entry: &str) -> bool {
    WINGS.contains(&entry) || entry == "app"
}

fn imports_of_wings(path: &Path) -> Vec<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| imports_of_wings(&entry.unwrap().path())).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return Vec::new();
    }
    let source = fs::read_to_string(path).unwrap();
    let named =
        WINGS.into_iter().chain(["beacon"]).filter(|it| source.contains(&format!("{it}::")));
    named.map(|wing| format!("{} uses {wing}", path.display())).collect()
}

#[test]
fn only_the_wiring_imports_a_wing() {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("server");
    assert!(!imports_of_wings(&server.join("app")).is_empty(), "the search finds nothing at all");

    let entries = fs::read_dir(server).unwrap().map(Result::unwrap);
    let core = entries.filter(|entry| !may_name_a_wing(entry.file_name().to_str().unwrap()));
    let found: Vec<_> = core.flat_map(|entry| imports_of_wings(&entry.path())).collect();
    assert!(found.is_empty(), "{found:#?}");
}
