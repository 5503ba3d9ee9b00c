//! What is wrong, in which field and on which line.

use std::fmt;

use serde::{Serialize, Serializer};

/// The name of a fault, as scripts see it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "each name says what is wrong")]
pub enum Code {
    // Nothing can be loaded, written or answered.
    ManifestNotFound,
    ManifestInvalid,
    InvalidDocsRoot,
    EnvFileInvalid,
    InitInvalidRoot,
    InitWriteFailed,
    InitReportWriteFailed,
    ManifestExists,
    AckMalformed,
    AckUnknownCode,
    AckUnallowlistedCode,
    AckDuplicate,
    AckReasonEmpty,
    AckReasonShort,
    AckReasonLong,
    LimitManifestBytes,
    LimitYamlDepth,
    LimitYamlNodes,
    LimitYamlAliases,
    LimitDocuments,
    LimitDocumentBytes,
    LimitTotalDocumentBytes,
    LimitPathBytes,
    LimitChunks,
    LimitSnapshotBytes,
    LimitQueryBytes,
    LimitResultLimit,
    LimitInvalidValue,
    PublishFailed,
    InternalError,

    // The project is not served.
    ProjectNameMissing,
    ProjectDescriptionMissing,
    BeaconVersionMissing,
    CanonicalDocsMissing,
    CanonicalDocMissingFile,
    CanonicalDocUnreadable,
    UnsafeCanonicalPath,
    ConceptIdDuplicate,
    GuardrailIdDuplicate,

    // Warnings.
    ProjectStatusUnknown,
    PurposeMissing,
    TestCommandMissing,
    GuardrailsMissing,
    GuardrailRuleMissing,
    ConceptDefinitionMissing,
    RelatedConceptUnknown,
    KnowledgeStatusInvalid,
    CanonicalDocDuplicate,
    GuardrailSeverityInvalid,
    CitedPathUnsafe,
    InitDocOmitted,
    SecretSuspected,
}

impl Code {
    /// A diagnostic with this code, about no field in particular.
    pub fn because(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: self.severity(),
            code: self,
            message: message.into(),
            path: None,
            line: None,
            acknowledged: false,
            acknowledgement_reason: None,
        }
    }

    /// Whether it says that something is too large, or too many.
    pub fn is_limit(self) -> bool {
        self.to_string().starts_with("limit_")
    }

    fn severity(self) -> Severity {
        match self {
            Self::ProjectStatusUnknown
            | Self::PurposeMissing
            | Self::TestCommandMissing
            | Self::GuardrailsMissing
            | Self::GuardrailRuleMissing
            | Self::ConceptDefinitionMissing
            | Self::RelatedConceptUnknown
            | Self::KnowledgeStatusInvalid
            | Self::CanonicalDocDuplicate
            | Self::GuardrailSeverityInvalid
            | Self::CitedPathUnsafe
            | Self::InitDocOmitted
            | Self::SecretSuspected => Severity::Warning,
            _ => Severity::Error,
        }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How bad a fault is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The project is not served.
    Error,
    /// It is served all the same.
    Warning,
}

/// One fault.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Follows from the code.
    pub severity: Severity,
    /// Its name.
    pub code: Code,
    /// Its cause, for people.
    pub message: String,
    /// The field of the manifest, such as `core_concepts[kiln].status`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line of that field or, if it is missing, of what should hold it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Whether the owner has excused it.
    pub acknowledged: bool,
    /// The excuse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acknowledgement_reason: Option<String>,
}

impl Diagnostic {
    pub(crate) fn at(self, field: impl Into<String>, line: Option<usize>) -> Self {
        Self { path: Some(field.into()).filter(|field| !field.is_empty()), line, ..self }
    }

    /// Whether the project cannot be published while it stands.
    pub fn blocks_publishing(&self) -> bool {
        !self.acknowledged
            && !matches!(self.code, Code::GuardrailSeverityInvalid | Code::CitedPathUnsafe)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        if let Some(field) = &self.path {
            write!(f, "{field}: ")?;
        }
        write!(f, "{} [{}]", self.message, self.code)?;
        match &self.acknowledgement_reason {
            Some(reason) => write!(f, " (acknowledged: {reason})"),
            None => Ok(()),
        }
    }
}
