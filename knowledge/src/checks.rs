//! What a well-formed manifest can still get wrong.

use std::collections::HashSet;

use crate::{
    Code, Diagnostic,
    files::DocPath,
    manifest::{Citation, Field, Keyword, Manifest},
    text,
};

const STATUSES: [&str; 6] =
    ["current", "experimental", "planned", "superseded", "disputed", "unknown"];
const SEVERITIES: [&str; 3] = ["low", "medium", "high"];

pub fn check(manifest: &Manifest) -> Vec<Diagnostic> {
    let mut findings = Findings::default();
    findings.project(manifest);
    findings.docs(manifest);
    findings.concepts(manifest);
    findings.guardrails(manifest);
    findings.0
}

#[derive(Default)]
struct Findings(Vec<Diagnostic>);

impl Findings {
    fn project(&mut self, manifest: &Manifest) {
        let Manifest { beacon_version, project, purpose, build_and_test, .. } = manifest;
        if project.name.is_empty() {
            let line = project.name.line().or(project.line());
            self.missing(Code::ProjectNameMissing, "project.name", line);
        }
        if project.description.is_empty() {
            let line = project.description.line().or(project.line());
            self.missing(Code::ProjectDescriptionMissing, "project.description", line);
        }
        if let Some(blank) = beacon_version.as_ref().filter(|version| version.is_empty()) {
            self.missing(Code::BeaconVersionMissing, "beacon_version", blank.line());
        }
        if project.status() == "unknown" {
            let fault = Code::ProjectStatusUnknown.because("is still `unknown`");
            self.0.push(fault.at("project.status", project.status.line()));
        }
        self.status("project", &project.status);
        if purpose.one_sentence.is_empty() {
            let line = purpose.one_sentence.line().or(purpose.line());
            self.missing(Code::PurposeMissing, "purpose.one_sentence", line);
        }
        if build_and_test.test.is_empty() {
            let line = build_and_test.test.line().or(build_and_test.line());
            self.missing(Code::TestCommandMissing, "build_and_test.test", line);
        }
    }

    fn docs(&mut self, Manifest { canonical_docs: docs, agent_guidance, .. }: &Manifest) {
        if docs.is_empty() {
            self.missing(Code::CanonicalDocsMissing, "canonical_docs", docs.line());
        }
        docs.iter().for_each(|doc| self.status(&doc.field(), &doc.status));
        let read_first = &agent_guidance.read_first;
        for path in read_first.iter() {
            self.cited_path("agent_guidance.read_first", path, read_first.line());
        }
    }

    fn concepts(&mut self, Manifest { core_concepts: concepts, .. }: &Manifest) {
        let mut ids = HashSet::new();
        for concept in concepts.iter() {
            let field = concept.field();
            if !ids.insert(concept.id.to_lowercase()) {
                self.duplicate(Code::ConceptIdDuplicate, &field, concept.id.line());
            }
            if concept.definition().is_empty() {
                let fault = Code::ConceptDefinitionMissing.because("has no description");
                self.0.push(fault.at(&field, concept.line()));
            }
            self.status(&field, &concept.status);
            self.sources(&field, &concept.sources);
        }
        for concept in concepts.iter() {
            let field = format!("{}.related_concepts", concept.field());
            let related = &concept.related_concepts;
            for id in related.iter().filter(|id| !ids.contains(&id.to_lowercase())) {
                let message = format!("no concept has the id `{}`", text::label(id));
                self.0
                    .push(Code::RelatedConceptUnknown.because(message).at(&field, related.line()));
            }
        }
    }

    fn guardrails(&mut self, Manifest { guardrails, .. }: &Manifest) {
        if guardrails.is_empty() {
            self.missing(Code::GuardrailsMissing, "guardrails", guardrails.line());
        }
        let mut ids = HashSet::new();
        for guardrail in guardrails.iter() {
            let field = guardrail.field();
            if !ids.insert(guardrail.id.to_lowercase()) {
                self.duplicate(Code::GuardrailIdDuplicate, &field, guardrail.id.line());
            }
            if guardrail.rule.is_empty() {
                self.missing(
                    Code::GuardrailRuleMissing,
                    &format!("{field}.rule"),
                    guardrail.line(),
                );
            }
            let (code, severity) = (Code::GuardrailSeverityInvalid, &guardrail.severity);
            self.one_of(&SEVERITIES, code, format!("{field}.severity"), severity);
            self.sources(&field, &guardrail.sources);
        }
    }

    fn sources(&mut self, owner: &str, sources: &[Field<Citation>]) {
        for (index, source) in sources.iter().enumerate() {
            let field = format!("{owner}.sources[{index}]");
            self.status(&field, &source.status);
            self.cited_path(&format!("{field}.path"), &source.path, source.path.line());
        }
    }

    /// Answers send an agent to these files, though nothing here reads them.
    fn cited_path(&mut self, field: &str, path: &str, line: Option<usize>) {
        if let Err(why) = DocPath::new(path) {
            let message = format!("`{}` {}", text::label(path), why.message);
            self.0.push(Code::CitedPathUnsafe.because(message).at(field, line));
        }
    }

    fn status(&mut self, owner: &str, status: &Field<Keyword>) {
        self.one_of(&STATUSES, Code::KnowledgeStatusInvalid, format!("{owner}.status"), status);
    }

    fn one_of(&mut self, known: &[&str], code: Code, field: String, keyword: &Field<Keyword>) {
        let word: &str = keyword;
        if !word.is_empty() && !known.contains(&word) {
            let message = format!("`{word}` is not one of {}", known.join(", "));
            self.0.push(code.because(message).at(field, keyword.line()));
        }
    }

    fn missing(&mut self, code: Code, field: &str, line: Option<usize>) {
        self.0.push(code.because("is missing or empty").at(field, line.or(Some(1))));
    }

    fn duplicate(&mut self, code: Code, field: &str, line: Option<usize>) {
        self.0.push(code.because("has the id of an earlier entry").at(field, line));
    }
}
