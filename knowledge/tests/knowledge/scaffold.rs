//! The first draft of a manifest.

use std::{fs, os::unix::fs::symlink};

use beam_knowledge::{Code, Diagnostic, Knowledge, Limits, Scaffold};
use serde_json::json;
use tempfile::TempDir;

use crate::{MANIFEST, faults, open, saved};

fn init(folder: &TempDir, output: &str) -> Result<Scaffold, Diagnostic> {
    let mut scaffold = Scaffold::draft(folder.path(), output, Limits::default())?;
    scaffold.write().map(|()| scaffold)
}

#[test]
fn a_draft_can_be_served_as_it_is() {
    let folder = saved(|text| text.into());
    fs::remove_file(folder.path().join("beacon.yaml")).unwrap();
    fs::write(folder.path().join("package.json"), r#"{"scripts": {"test": "node t"}}"#).unwrap();
    fs::write(folder.path().join("docs/a: \"b\" #c.md"), "Odd.").unwrap();
    symlink("..", folder.path().join("docs/loop")).unwrap();
    assert_eq!(init(&folder, "beacon.yaml").unwrap().summary()["written"], true);

    let to_fill_in = [
        "8 project.status project_status_unknown",
        "12 purpose.one_sentence purpose_missing",
        "34 guardrails guardrails_missing",
    ];
    assert_eq!(faults(open(&folder)), to_fill_in);
    let answers = Knowledge::new(open(&folder).unwrap()).inspect("").unwrap();
    let onboarding = &answers["beacon_agent_onboarding"];
    assert_eq!(onboarding["orientation"], "Kiln drives an electric pottery oven.");
    assert_eq!(onboarding["commands"], json!(["npm install", "npm test"]));
    let docs = json!(["README.md", "docs/a: \"b\" #c.md", "docs/firing.md"]);
    assert_eq!(onboarding["relevant_docs"], docs);
}

#[test]
fn nothing_is_replaced_or_written_outside() {
    let (folder, outside) = (saved(|text| text.into()), TempDir::new().unwrap());
    assert!(init(&folder, "beacon.yaml").unwrap().is_refused());
    assert_eq!(fs::read_to_string(folder.path().join("beacon.yaml")).unwrap(), MANIFEST);

    symlink(outside.path().join("new.yaml"), folder.path().join("dangling.yaml")).unwrap();
    assert!(init(&folder, "dangling.yaml").unwrap().is_refused());
    symlink(outside.path(), folder.path().join("away")).unwrap();
    for output in ["away/beacon.yaml", "../beacon.yaml"] {
        assert_eq!(init(&folder, output).unwrap_err().code, Code::UnsafeCanonicalPath);
    }
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);
}

#[test]
fn a_readme_is_found_by_any_usual_name_and_a_huge_doc_is_left_out() {
    for name in ["readme.md", "README.rst"] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), "Kiln\n====\n\nIt fires pots.").unwrap();
        fs::write(folder.path().join("AGENTS.md"), "x".repeat(3 << 20)).unwrap();
        let scaffold = init(&folder, "beacon.yaml").unwrap();
        let omitted = scaffold.to_review().last().unwrap();
        assert_eq!(omitted.code, Code::InitDocOmitted);
        assert!(omitted.message.starts_with("AGENTS.md is left out"), "{omitted}");

        let answers = Knowledge::new(open(&folder).unwrap()).inspect("").unwrap();
        assert_eq!(answers["beacon_project_overview"]["summary"], "It fires pots.");
        assert_eq!(answers["beacon_project_overview"]["read_next"], json!([name]));
    }
}

#[test]
fn typescript_is_told_from_javascript() {
    let with_compiler = r#"{"devDependencies": {"typescript": "^5"}}"#;
    for (package, other_file, language) in [
        ("{}", "yarn.lock", "JavaScript"),
        ("{}", "tsconfig.json", "TypeScript"),
        (with_compiler, "pnpm-lock.yaml", "TypeScript"),
        (with_compiler, "jsconfig.json", "JavaScript"),
        (with_compiler, "Cargo.toml", "Rust"),
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("package.json"), package).unwrap();
        fs::write(folder.path().join(other_file), "").unwrap();
        init(&folder, "beacon.yaml").unwrap();
        let draft = fs::read_to_string(folder.path().join("beacon.yaml")).unwrap();
        assert!(draft.contains(&format!("primary_language: \"{language}\"")), "{draft}");
    }
}
