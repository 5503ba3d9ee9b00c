//! The crate as its users see it, on the small project in `tests/kiln`.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails, in its helpers too")]

mod answers;
mod files;
mod guardrails;
mod manifests;
mod scaffold;
mod search;
mod secrets;

use std::{collections::BTreeMap, fs};

use beam_knowledge::{Acknowledgements, Diagnostic, Knowledge, Limits, Project};
use serde_json::Value;
use tempfile::TempDir;

const MANIFEST: &str = include_str!("../kiln/beacon.yaml");
const DOCS: [(&str, &str); 2] = [
    ("README.md", include_str!("../kiln/README.md")),
    ("docs/firing.md", include_str!("../kiln/docs/firing.md")),
];

fn docs() -> BTreeMap<String, String> {
    DOCS.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

fn load(manifest: &str) -> Result<Project, Diagnostic> {
    Project::from_texts(manifest, &docs(), Limits::default())
}

/// The manifest with one change.
fn edited(old: &str, new: &str) -> String {
    assert!(MANIFEST.contains(old), "{old}");
    MANIFEST.replacen(old, new, 1)
}

/// The project on disk, each file as `save` writes it.
fn saved(save: impl Fn(&str) -> Vec<u8>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("docs")).unwrap();
    for (path, text) in DOCS.into_iter().chain([("beacon.yaml", MANIFEST)]) {
        fs::write(folder.path().join(path), save(text)).unwrap();
    }
    folder
}

fn open(folder: &TempDir) -> Result<Project, Diagnostic> {
    Project::open(&folder.path().join("beacon.yaml"), None, Limits::default())
}

/// Each as `line field code`, whether or not it stopped the loading.
fn faults(loaded: Result<Project, Diagnostic>) -> Vec<String> {
    let diagnostics = match loaded {
        Ok(project) => project.report(&Acknowledgements::default()).diagnostics().to_vec(),
        Err(fault) => vec![fault],
    };
    let describe = |Diagnostic { line, path, code, .. }| {
        format!("{} {} {code}", line.unwrap_or(0), path.as_deref().unwrap_or("-"))
    };
    diagnostics.into_iter().map(describe).collect()
}

fn ask_of(manifest: &str, tool: &str, arguments: Value) -> Value {
    Knowledge::new(load(manifest).unwrap()).ask(&format!("beacon_{tool}"), arguments).unwrap()
}

fn ask(tool: &str, arguments: Value) -> Value {
    ask_of(MANIFEST, tool, arguments)
}

/// An answer's sources, each as `path:first-last`.
fn cited(answer: &Value) -> Vec<String> {
    let describe = |source: &Value| {
        format!(
            "{}:{}-{}",
            source["path"].as_str().unwrap(),
            source["line_start"],
            source["line_end"]
        )
    };
    answer["sources"].as_array().unwrap().iter().map(describe).collect()
}
