//! A first manifest, drafted from what a repository shows.

mod survey;

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use self::survey::{Survey, Toolchain};
use crate::{
    Acknowledgements, Code, Diagnostic, Limits, Project,
    files::{DocPath, Folder},
};

/// A manifest that is yet to be written.
#[derive(Debug)]
pub struct Scaffold {
    name: DocPath,
    target: PathBuf,
    text: String,
    discovered: Vec<Value>,
    /// What the owner must still fill in or mend.
    to_review: Vec<Diagnostic>,
    is_refused: bool,
    is_written: bool,
}

impl Scaffold {
    /// Drafts the manifest that would be saved as `output` under `root`.
    pub fn draft(root: &Path, output: &str, limits: Limits) -> Result<Self, Diagnostic> {
        let folder = Folder::open(root).map_err(|why| {
            Code::InitInvalidRoot.because(format!("cannot use {}: {why}", root.display()))
        })?;
        let name = DocPath::new(output).map_err(about_output)?;
        let target = target(&folder, &name)?;
        let survey = Survey { folder: &folder, limits };
        let toolchain = survey.toolchain().unwrap_or_default();
        let (docs, too_large) = survey.split_by_size(survey.docs());
        let text = render(&survey, toolchain, &docs, &too_large);

        // A draft that cannot be loaded is not written, so its lines mean nothing.
        let project = Project::load(name.as_str(), text.as_bytes(), &folder, limits)
            .map_err(|fault| Diagnostic { line: None, ..fault })?;
        let mut to_review = project.report(&Acknowledgements::default()).diagnostics().to_vec();
        to_review.extend(too_large.iter().map(|path| {
            let message = format!("{path} is left out: it is past the limits on the size of docs");
            Code::InitDocOmitted.because(message).at("canonical_docs", None)
        }));
        let is_refused = target.symlink_metadata().is_ok();
        if is_refused {
            let refusal = Code::ManifestExists.because("exists already, and is never replaced");
            to_review = vec![refusal.at(name.as_str(), None)];
        }
        let discovered = evidence(toolchain, &docs);
        Ok(Self { name, target, text, discovered, to_review, is_refused, is_written: false })
    }

    /// Whether something has the manifest's name already.
    pub fn is_refused(&self) -> bool {
        self.is_refused
    }

    /// Whether the manifest is in a folder under the root, where its docs' paths start.
    pub fn is_below_root(&self) -> bool {
        self.name.as_str().contains('/')
    }

    /// The draft.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why it is refused, or else what the owner must still fill in.
    pub fn to_review(&self) -> &[Diagnostic] {
        &self.to_review
    }

    /// Saves the draft, unless it [is refused](Self::is_refused).
    pub fn write(&mut self) -> Result<(), Diagnostic> {
        if !self.is_refused {
            create(&self.target, &self.text, Code::InitWriteFailed)?;
            self.is_written = true;
        }
        Ok(())
    }

    /// Saves the [`summary`](Self::summary) as a new file.
    pub fn write_summary(&self, path: &Path) -> Result<(), Diagnostic> {
        let saved = create(path, &format!("{}\n", self.summary()), Code::InitReportWriteFailed);
        saved.map_err(|mut fault| {
            if self.is_written {
                fault.message += &format!(". {} was written all the same", self.name.as_str());
            }
            fault
        })
    }

    /// The `result` of `init`.
    pub fn summary(&self) -> Value {
        let item = |code: Value, field: Option<&str>, reason: &str| json!({ "code": code, "manifest_path": field, "reason": reason });
        let review = |it: &Diagnostic| item(json!(it.code), it.path.as_deref(), &it.message);
        let concepts = "only the project's authors can name its concepts";
        json!({
            "beacon_init_report_version": "1.0",
            "operation": if self.is_refused { "refused" } else { "create" },
            "repository_root": ".",
            "manifest_path": self.name.as_str(),
            "would_write": !self.is_refused,
            "written": self.is_written,
            "replaced": false,
            "discovered": self.discovered,
            "omitted": [item(json!("concepts_omitted"), Some("core_concepts"), concepts)],
            "review_required": self.to_review.iter().map(review).collect::<Vec<_>>(),
            "security_findings": [],
        })
    }
}

fn target(folder: &Folder, name: &DocPath) -> Result<PathBuf, Diagnostic> {
    let (parent, file) = name.as_str().rsplit_once('/').unwrap_or(("", name.as_str()));
    let parent = folder.resolve(parent).map_err(|why| match why.code {
        Code::UnsafeCanonicalPath => why,
        _ => Code::InitWriteFailed.because(format!("is in {parent}, which does not exist")),
    });
    Ok(parent.map_err(about_output)?.join(file))
}

fn about_output(fault: Diagnostic) -> Diagnostic {
    fault.code.because(format!("the manifest's path {}", fault.message))
}

/// Fails on anything that has the name already, a dangling link too.
fn create(path: &Path, text: &str, code: Code) -> Result<(), Diagnostic> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|why| code.because(format!("cannot write {}: {why}", path.display())))
}

fn evidence(toolchain: Toolchain, docs: &[String]) -> Vec<Value> {
    let proof = |kind: &str, path: &str| json!({ "kind": kind, "path": path });
    let build_file = |value: &str, file: &str| {
        Vec::from_iter((!value.is_empty()).then(|| proof("build_file", file)))
    };
    let fields = [
        ("project.name", vec![proof("directory_name", ".")]),
        ("project.primary_language", build_file(toolchain.language, toolchain.language_file)),
        ("canonical_docs", docs.iter().map(|path| proof("document", path)).collect()),
        ("build_and_test.setup", build_file(toolchain.setup, toolchain.file)),
        ("build_and_test.test", build_file(toolchain.test, toolchain.file)),
    ];
    let found = fields.into_iter().filter(|(_, proofs)| !proofs.is_empty());
    found
        .map(|(field, proofs)| json!({ "manifest_path": field, "value": true, "evidence": proofs }))
        .collect()
}

/// Values are written as JSON strings, which YAML reads as they are.
fn render(
    survey: &Survey<'_>,
    toolchain: Toolchain,
    docs: &[String],
    too_large: &[String],
) -> String {
    let name = survey.name();
    let description = json!(survey.description().unwrap_or_else(|| format!("The {name} project.")));
    let [name, language, setup, test] =
        [name.as_str(), toolchain.language, toolchain.setup, toolchain.test].map(Value::from);
    let docs = match docs {
        [] => " []".to_owned(),
        _ => docs.iter().map(|path| format!("\n  - path: {}", json!(path))).collect(),
    };
    let left_out: String =
        too_large.iter().map(|path| format!("\n  # Too large: {}", json!(path))).collect();
    format!(
        r#"# What this project tells the agents that work on it.
# Fill in what is empty, then run `beam-directory knowledge validate`.
beacon_version: "0.1"

project:
  name: {name}
  description: {description}
  status: unknown  # current, experimental, planned, superseded or disputed
  primary_language: {language}

purpose:
  one_sentence: ""
  problem: ""
  non_goals: []

# Each has an id, name, description, why_it_exists and implementation_locations.
core_concepts: []

canonical_docs:{docs}{left_out}

agent_guidance:
  read_first: []
  safe_first_tasks: []
  avoid_without_review: []

build_and_test:
  setup: {setup}
  test: {test}

# Each has an id, rule, severity (low, medium or high) and applies_to.
guardrails: []
"#
    )
}
