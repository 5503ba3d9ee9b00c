//! Where a project is, and how large it may be.

use std::path::PathBuf;

use beam_knowledge::{Acknowledgements, Diagnostic, Limit, Limits, Project, Report, Variables};
use clap::Args;

#[derive(Args)]
pub struct Location {
    /// The manifest [default: BEACON_MANIFEST_PATH, or beacon.yaml]
    path: Option<PathBuf>,

    /// The same as PATH
    #[arg(short, long, value_name = "PATH", conflicts_with = "path")]
    manifest: Option<PathBuf>,

    /// Where the docs' paths start [default: BEACON_DOCS_ROOT, or the manifest's folder]
    #[arg(long, value_name = "FOLDER")]
    docs_root: Option<PathBuf>,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Location {
    pub fn open(&self, variables: &Variables) -> Result<Project, Diagnostic> {
        let named = self.path.as_ref().or(self.manifest.as_ref());
        let path = named.cloned().unwrap_or_else(|| variables.manifest_path());
        let docs_root = self.docs_root.clone().or_else(|| variables.docs_root());
        Project::open(&path, docs_root.as_deref(), self.limits.over(variables)?)
    }
}

/// A project, and its owner's excuses.
#[derive(Args)]
pub struct Candidate {
    /// Excuse test_command_missing, guardrails_missing or secret_suspected
    #[arg(long, value_name = "CODE=REASON")]
    pub acknowledge: Vec<String>,

    #[command(flatten)]
    location: Location,
}

impl Candidate {
    pub fn check(&self) -> Result<(Project, Report), Diagnostic> {
        let excuses = Acknowledgements::parse(&self.acknowledge)?;
        let project = self.location.open(&Variables::default())?;
        let report = project.report_for_publishing(&excuses);
        Ok((project, report))
    }
}

// Plain strings, so that a bad one is a diagnostic like any other.
#[derive(Args)]
pub struct LimitFlags {
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = HEADING)]
    #[arg(help = help("The size of the manifest", Limit::ManifestBytes))]
    max_manifest_bytes: Option<String>,

    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = HEADING)]
    #[arg(help = help("The number of docs", Limit::Documents))]
    max_documents: Option<String>,

    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = HEADING)]
    #[arg(help = help("The size of one doc", Limit::DocumentBytes))]
    max_document_bytes: Option<String>,

    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = HEADING)]
    #[arg(help = help("The size of all docs", Limit::TotalDocumentBytes))]
    max_total_document_bytes: Option<String>,

    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = HEADING)]
    #[arg(help = help("The number of sections in all docs", Limit::Chunks))]
    max_chunks: Option<String>,

    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = HEADING)]
    #[arg(help = help("The size of all that is published", Limit::SnapshotBytes))]
    max_snapshot_bytes: Option<String>,
}

const HEADING: &str = "Limits (also as variables, such as BEACON_MAX_DOCUMENTS)";

fn help(meaning: &str, limit: Limit) -> String {
    format!("{meaning} [default: {}]", limit.default_value())
}

impl LimitFlags {
    pub fn over(&self, variables: &Variables) -> Result<Limits, Diagnostic> {
        let mut limits = variables.limits()?;
        for (limit, flag) in [
            (Limit::ManifestBytes, &self.max_manifest_bytes),
            (Limit::Documents, &self.max_documents),
            (Limit::DocumentBytes, &self.max_document_bytes),
            (Limit::TotalDocumentBytes, &self.max_total_document_bytes),
            (Limit::Chunks, &self.max_chunks),
            (Limit::SnapshotBytes, &self.max_snapshot_bytes),
        ] {
            if let Some(value) = flag {
                limits.set(limit, value)?;
            }
        }
        Ok(limits)
    }
}
