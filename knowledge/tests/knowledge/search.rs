//! What a search finds, and what it admits that it does not.

use beam_knowledge::{Knowledge, Limits, Project};
use serde_json::{Value, json};

use crate::{ask, cited};

fn search(query: &str) -> Value {
    ask("search", json!({ "query": query }))
}

fn column(answer: &Value, field: &str) -> Vec<Value> {
    answer["results"].as_array().unwrap().iter().map(|result| result[field].clone()).collect()
}

#[test]
fn a_question_in_any_script_finds_its_section() {
    for (query, title, source) in [
        ("How do I install it?", "Kiln > Installing", "README.md:6-8"),
        ("c#", "Kiln > Bindings for C#", "README.md:9-9"),
        ("什么时候可以开门？", "Firing > 冷却", "docs/firing.md:12-14"),
        ("窑", "Firing > 冷却", "docs/firing.md:12-14"),
        ("когда открывать ДВЕРЦЫ", "Firing > Охлаждение", "docs/firing.md:16-18"),
        ("Was ist eine Storung?", "Firing > Störungen", "docs/firing.md:20-21"),
    ] {
        let answer = search(query);
        assert_eq!(answer["results"][0]["title"], title, "{answer}");
        assert_eq!(cited(&answer)[0], source);
    }
}

#[test]
fn what_the_project_does_not_say_is_not_known() {
    for query in ["a unicorn", "How do I", "", "独角兽", "Does the kiln send invoices by email?"]
    {
        let answer = search(query);
        assert!(answer["answer"].as_str().unwrap().starts_with("I don't know"), "{answer}");
        assert_eq!([&answer["status"], &answer["confidence"]], ["uncertain", "low"]);
        assert_eq!(answer["results"], json!([]));
    }
}

#[test]
fn confidence_falls_with_the_share_of_the_question_that_is_found() {
    let confidence = |query| search(query)["confidence"].take();
    assert_eq!(confidence("glazing pots"), "high");
    assert_eq!(confidence("dry overnight"), "medium");
    assert_eq!(confidence("How is the firing schedule calculated, exported or printed?"), "medium");
    let partial = search("glaze recipes");
    assert_eq!([&partial["status"], &partial["confidence"]], ["uncertain", "low"]);
    let doubt =
        "I don't know: 1 result(s) match only part of 'glaze recipes'. Found nowhere: recipes.";
    assert_eq!(partial["answer"], doubt);
}

#[test]
fn status_and_sources_cover_only_what_is_returned() {
    let both = search("cone bends");
    assert_eq!(column(&both, "source_type"), ["doc", "concept"]);
    assert_eq!(both["status"], "mixed");
    let one = ask("search", json!({ "query": "cone bends", "limit": 1 }));
    assert_eq!(one["status"], "current");
    assert_eq!(cited(&one), ["docs/firing.md:7-10"]);
}

#[test]
fn a_filter_takes_the_singular_and_the_plural() {
    for (word, kind) in [
        ("guardrail", "guardrail"),
        ("decisions", "guardrail"),
        ("Concepts", "concept"),
        ("docs", "doc"),
    ] {
        let answer = ask("search", json!({ "query": "schedule", "source_types": [word] }));
        assert_eq!(column(&answer, "source_type"), [kind]);
    }
    assert_eq!(cited(&search("Celsius")), ["beacon.yaml:41-43"]);
}

#[test]
fn the_snippet_shows_the_match_and_a_superseded_doc_comes_last() {
    let manifest =
        "project: {}\ncanonical_docs: [{path: old.md, status: superseded}, {path: new.md}]";
    let text = format!("# Care\n{}Oil the hinge yearly.", "Sweep the floor. ".repeat(30));
    let docs = ["old.md", "new.md"].map(|path| (path.to_owned(), text.clone())).into();
    let knowledge =
        Knowledge::new(Project::from_texts(manifest, &docs, Limits::default()).unwrap());
    let answer = knowledge.ask("beacon_search", json!({ "query": "hinges" })).unwrap();
    assert_eq!(column(&answer, "path"), ["new.md", "old.md"]);
    assert_eq!(answer["results"][0]["snippet"], "… Oil the hinge yearly.");
}
