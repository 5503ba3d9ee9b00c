//! The commands that need no directory. `benches/knowledge/compare.py` holds `archolith-beacon` to the
//! same cases and fields.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::{Command, Stdio},
};

use beam_knowledge::{Knowledge, Limits, Project};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{KILN, REPOSITORY, copy_kiln_to, edit_manifest};
use crate::{cli::terminal::assert_has, support::Process};

#[derive(Deserialize)]
struct Case {
    name: String,
    #[serde(default)]
    edit: (String, String),
    #[serde(default)]
    variables: BTreeMap<String, String>,
    arguments: Vec<String>,
    /// The exit code, and then the diagnostics' codes.
    outcome: Vec<Value>,
}

fn knowledge(folder: impl AsRef<Path>) -> Command {
    let mut command = Process::command();
    command.current_dir(folder).stdin(Stdio::null()).arg("knowledge");
    command
}

/// The exit code, stdout and stderr.
fn finish(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn kiln_with(old: &str, new: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    copy_kiln_to(folder.path());
    edit_manifest(folder.path(), old, new);
    folder
}

fn collect_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    match value {
        Value::Object(members) => {
            members
                .iter()
                .for_each(|(key, it)| collect_fields(it, &format!("{path}.{key}"), fields));
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().for_each(|it| collect_fields(it, &format!("{path}[]"), fields));
        }
        _ => drop(fields.insert(path.to_owned())),
    }
}

#[test]
fn exit_codes_and_fields_are_those_agreed_with_the_original() {
    let mut fields = BTreeSet::new();
    for case in serde_json::from_str::<Vec<Case>>(include_str!("cases.json")).unwrap() {
        let folder = kiln_with(&case.edit.0, &case.edit.1);
        let mut command = knowledge(&folder);
        command.args(&case.arguments).args(["--format", "json"]).envs(case.variables);
        let (code, stdout, _) = finish(&mut command);
        let printed: Value = stdout.parse().unwrap();
        let codes = printed["diagnostics"].as_array().unwrap().iter().map(|it| it["code"].clone());
        let outcome: Vec<_> = [json!(code)].into_iter().chain(codes).collect();
        assert_eq!(outcome, case.outcome, "{}", case.name);
        assert_eq!((&printed["ok"], stdout.lines().count()), (&json!(code == 0), 1));
        collect_fields(&printed, &case.arguments[0], &mut fields);
    }
    fields.retain(|field| !field.ends_with(".diagnostics[].line"));
    assert_eq!(Vec::from_iter(fields), Vec::from_iter(include_str!("fields.txt").lines()));
}

#[test]
fn this_projects_own_manifest_can_be_published_and_names_real_files() {
    let (code, stdout, _) = finish(knowledge(REPOSITORY).args(["validate", "--strict-warnings"]));
    assert_eq!(code, 0, "{stdout}");

    let root = Path::new(REPOSITORY);
    let project = Project::open(&root.join("beacon.yaml"), None, Limits::default()).unwrap();
    let (_, listed) = project.to_texts().unwrap();
    for entry in fs::read_dir(root.join("docs")).unwrap() {
        let doc = format!("docs/{}", entry.unwrap().file_name().display());
        assert!(!doc.ends_with(".md") || listed.contains_key(&doc), "beacon.yaml lacks {doc}");
    }

    let knowledge = Knowledge::new(project);
    let list = |tool, arguments, field: &str| -> Vec<String> {
        serde_json::from_value(knowledge.ask(tool, arguments).unwrap()[field].take()).unwrap()
    };
    let mut files = list("beacon_guardrails", json!({}), "risky_files");
    files.extend(list("beacon_agent_onboarding", json!({}), "relevant_docs"));
    for component in list("beacon_project_overview", json!({}), "core_components") {
        let arguments = json!({ "concept": component.rsplit_once(" (").unwrap().0 });
        files.extend(list("beacon_explain_concept", arguments, "implementation_locations"));
    }
    for file in files {
        assert!(root.join(&file).exists(), "beacon.yaml names {file}");
    }
}

#[test]
fn people_are_told_the_field_and_the_line() {
    let folder = kiln_with("status: current", r#"status: "\e[2Jbeta\u202e""#);
    let (code, stdout, _) = finish(knowledge(&folder).arg("validate"));
    assert_eq!(code, 0);
    assert_has(&stdout, r"warning: line 7: project.status: `[2jbeta\u202e` is not one of current");
    assert_has(&stdout, "It can be served, but not published: 0 error(s), 1 warning(s).");

    let (code, _, stderr) = finish(knowledge(kiln_with("Kiln", "[Kiln]").path()).arg("inspect"));
    assert_eq!(code, 2);
    assert_has(&stderr, "error: line 3: project.name: must be text");
}

#[test]
fn a_manifest_with_errors_is_served_only_on_request() {
    let folder = kiln_with("path: README.md", "path: NEWS.md");
    let (code, stdout, stderr) = finish(knowledge(&folder).arg("serve"));
    assert_eq!((code, stdout.as_str()), (1, ""));
    assert_has(&stderr, "[canonical_doc_missing_file]");

    let variables = "\u{feff}BEACON_VALIDATE_ON_LOAD=No\r\nBEACON_LOG_LEVEL=info\r\n";
    fs::write(folder.path().join("settings"), variables).unwrap();
    let (code, _, stderr) = finish(knowledge(&folder).arg("serve").env("ENV_FILE", "settings"));
    assert_eq!(code, 0);
    assert_has(&stderr, "Kiln: 5 sections");

    assert_eq!(finish(knowledge(&folder).args(["serve", "none.yaml"])).0, 2);
}

#[test]
fn the_docs_may_be_elsewhere() {
    let folder = TempDir::new().unwrap();
    edit_manifest(folder.path(), "", "");
    let validate =
        |root| finish(knowledge(&folder).arg("validate").env("BEACON_DOCS_ROOT", root)).0;
    assert_eq!((validate(" "), validate(KILN)), (1, 0));
}

#[test]
fn a_dry_run_writes_only_its_report() {
    let folder = TempDir::new().unwrap();
    let init = ["init", "--dry-run", "--report", "report.json"];
    let (code, draft, _) = finish(knowledge(&folder).args(init));
    assert_eq!(code, 0);
    assert_has(&draft, "canonical_docs: []");
    assert_has(
        &fs::read_to_string(folder.path().join("report.json")).unwrap(),
        r#""written":false"#,
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(finish(knowledge(&folder).args(init)).0, 2);
}

#[test]
fn init_says_what_it_wrote_and_how_to_use_it() {
    let folder = kiln_with("", "");
    let (_, stdout, _) = finish(knowledge(&folder).args(["init", "--output", "docs/a.yaml"]));
    assert_has(&stdout, "--docs-root .");
    assert_eq!(
        finish(knowledge(&folder).args(["validate", "docs/a.yaml", "--docs-root", "."])).0,
        0
    );

    let init = ["init", "--output", "b.yaml", "--report", "none/report.json"];
    let (code, _, stderr) = finish(knowledge(&folder).args(init));
    assert_eq!(code, 2);
    assert_has(&stderr, "b.yaml was written");
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_an_internal_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let (code, _, stderr) = finish(knowledge(KILN).arg("validate").stdout(full));
    assert_eq!(code, 3);
    assert_has(&stderr, "[internal_error]");
}
