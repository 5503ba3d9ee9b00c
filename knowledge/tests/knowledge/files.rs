//! Files as editors save them, and paths that lead where they should not.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use beam_knowledge::Knowledge;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::{edited, faults, load, open, saved};

#[test]
fn line_ends_and_byte_order_marks_make_no_difference() {
    let answers = |save: fn(&str) -> Vec<u8>| {
        let knowledge = Knowledge::new(open(&saved(save)).unwrap());
        let search = knowledge.ask("beacon_search", json!({ "query": "冷却 kiln" })).unwrap();
        (knowledge.inspect("glaze a pot").unwrap(), search)
    };
    let clean = answers(|text| text.into());
    assert_eq!(answers(|text| text.replace('\n', "\r\n").into()), clean);
    assert_eq!(answers(|text| text.replace('\n', "\r").into()), clean);
    assert_eq!(answers(|text| format!("\u{feff}{text}").into()), clean);
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(answers(utf16), clean);
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let folder = saved(|text| text.into());
    fs::write(folder.path().join("README.md"), b"# Kiln\ncaf\xe9\n").unwrap();
    let report = open(&folder).unwrap().report(&Default::default());
    assert_eq!(
        report.diagnostics()[0].to_string(),
        "line 25: canonical_docs[README.md]: line 2 is not text: save the file as UTF-8 \
         [canonical_doc_unreadable]"
    );
    fs::write(folder.path().join("beacon.yaml"), b"project:\n  name: caf\xe9\n").unwrap();
    assert_eq!(faults(open(&folder)), ["2 - manifest_invalid"]);
}

#[test]
fn a_path_may_not_leave_the_root() {
    for path in ["../README.md", "docs/../README.md", "..\\a.md", "/README.md", "C:\\a.md"] {
        let manifest = edited("path: README.md", &format!("path: {path}"));
        let fault = format!("25 canonical_docs[{path}] unsafe_canonical_path");
        assert_eq!(faults(load(&manifest)), [fault]);
    }
}

#[test]
fn a_link_may_lead_anywhere_inside_the_root() {
    let (folder, outside) = (saved(|text| text.into()), NamedTempFile::new().unwrap());
    let readme = folder.path().join("README.md");
    let link_to = |target: &Path| {
        fs::remove_file(&readme).unwrap();
        symlink(target, &readme).unwrap();
        faults(open(&folder))
    };
    assert_eq!(link_to("docs/firing.md".as_ref()), [""; 0]);
    assert_eq!(link_to(outside.path()), ["25 canonical_docs[README.md] unsafe_canonical_path"]);
    assert_eq!(link_to(&readme), ["25 canonical_docs[README.md] canonical_doc_unreadable"]);
}

#[test]
fn a_fifo_is_not_waited_for() {
    let folder = saved(|text| text.into());
    for (name, fault) in [
        ("README.md", "25 canonical_docs[README.md] canonical_doc_missing_file"),
        ("beacon.yaml", "0 - manifest_not_found"),
    ] {
        let path = folder.path().join(name);
        fs::remove_file(&path).unwrap();
        assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
        assert_eq!(faults(open(&folder)), [fault]);
    }
}
