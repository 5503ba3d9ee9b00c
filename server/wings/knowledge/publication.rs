//! What a publisher sends, and what of it is kept. A path in it is a key, and never names a file.

use std::collections::BTreeMap;

use beam_knowledge::{
    Acknowledgements, Diagnostic, Knowledge, Limits, MAX_PUBLICATION_BYTES, Project,
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::platform::{
    error::{Because, ErrorCode, Refusal, Result},
    http::{RawBody, from_json},
};

/// Within the default cache. An index that could not be kept would be built again for each question.
pub const MAX_INDEX_BYTES: usize = 32 << 20;

const MAX_FAULTS_TOLD: usize = 5;

pub type Upload = RawBody<MAX_PUBLICATION_BYTES>;

#[derive(Deserialize, ToSchema)]
pub struct KnowledgeRequest {
    /// The text of `beacon.yaml`.
    manifest: String,
    /// The text of each doc that it names, by its path. Others are dropped.
    docs: BTreeMap<String, String>,
    /// Excuses for `test_command_missing` and `guardrails_missing`, each as `CODE=REASON`.
    #[serde(default)]
    acknowledge: Vec<String>,
}

#[derive(Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
#[schema(as = PublishedKnowledge)]
pub struct Summary {
    /// The project's name.
    pub project: String,
    documents: i32,
    /// The size of the manifest and the docs.
    pub bytes: i32,
    published_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct Texts {
    pub manifest: String,
    #[sqlx(json)]
    pub docs: BTreeMap<String, String>,
}

impl Texts {
    pub fn project(&self) -> Result<Project> {
        Project::from_texts(&self.manifest, &self.docs, Limits::default()).map_err(refusal)
    }

    pub fn bytes(&self) -> usize {
        let docs: usize = self.docs.iter().map(|(path, text)| path.len() + text.len()).sum();
        self.manifest.len() + docs
    }
}

/// A project that may be hosted.
pub struct Publication {
    pub name: String,
    pub texts: Texts,
}

impl Publication {
    pub fn check(body: &Upload) -> Result<Self> {
        let KnowledgeRequest { manifest, docs, acknowledge } =
            from_json(&body.json(ErrorCode::InvalidRequest)?)?;
        let excuses = Acknowledgements::parse(&acknowledge).map_err(refusal)?;
        let project = Texts { manifest, docs }.project()?;
        let report = project.report(&excuses);
        if !report.is_publishable() {
            let faults = report.diagnostics().iter().filter(|fault| fault.blocks_publishing());
            let told: Vec<_> = faults.take(MAX_FAULTS_TOLD).map(ToString::to_string).collect();
            return Err(Refusal::invalid(told.join("; ")));
        }
        let (name, (manifest, docs)) = (project.name(), project.to_texts().map_err(refusal)?);
        if Knowledge::within(project, MAX_INDEX_BYTES).is_none() {
            let message = format!("its index would take more than {MAX_INDEX_BYTES} bytes");
            return Err(ErrorCode::TooLarge.because(message));
        }
        Ok(Self { name, texts: Texts { manifest, docs } })
    }
}

fn refusal(fault: Diagnostic) -> Refusal {
    let code = if fault.code.is_limit() { ErrorCode::TooLarge } else { ErrorCode::InvalidRequest };
    code.because(fault.to_string())
}
