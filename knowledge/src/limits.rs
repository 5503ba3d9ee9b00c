//! The sizes past which a project is refused, where a user can choose them.

use serde::{Serialize, Serializer};
use strum::{EnumCount, VariantArray};

use crate::{Code, Diagnostic};

const MIB: usize = 1 << 20;

/// One of the limits that a flag or a variable can move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, EnumCount, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    /// The size of the manifest.
    ManifestBytes,
    /// The number of docs.
    Documents,
    /// The size of one doc.
    DocumentBytes,
    /// The size of all docs.
    TotalDocumentBytes,
    /// The number of sections in all docs.
    Chunks,
    /// The size of the manifest and docs together, when they are published.
    SnapshotBytes,
}

impl Limit {
    pub(crate) fn variable(self) -> String {
        format!("BEACON_MAX_{self}").to_uppercase()
    }

    /// What it is unless it is moved.
    pub fn default_value(self) -> usize {
        match self {
            Self::ManifestBytes => MIB,
            Self::Documents => 256,
            Self::DocumentBytes => 2 * MIB,
            Self::TotalDocumentBytes => 20 * MIB,
            Self::Chunks => 10_000,
            Self::SnapshotBytes => 50 * MIB,
        }
    }

    fn exceeded(self, value: usize) -> Diagnostic {
        let (code, what) = match self {
            Self::ManifestBytes => (Code::LimitManifestBytes, "bytes in the manifest"),
            Self::Documents => (Code::LimitDocuments, "docs"),
            Self::DocumentBytes => (Code::LimitDocumentBytes, "bytes in one doc"),
            Self::TotalDocumentBytes => (Code::LimitTotalDocumentBytes, "bytes in all docs"),
            Self::Chunks => (Code::LimitChunks, "sections in all docs"),
            Self::SnapshotBytes => (Code::LimitSnapshotBytes, "bytes to publish"),
        };
        code.because(format!("there are more than {value} {what}"))
    }
}

/// A value for each [`Limit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits([usize; Limit::COUNT]);

impl Default for Limits {
    fn default() -> Self {
        Self(std::array::from_fn(|index| Limit::VARIANTS[index].default_value()))
    }
}

impl Limits {
    /// Moves one limit to the number in `text`.
    pub fn set(&mut self, limit: Limit, text: &str) -> Result<(), Diagnostic> {
        self.0[limit as usize] = text.trim().parse().map_err(|_| {
            let message = format!("the limit on {limit} must be a whole number, not {text:?}");
            Code::LimitInvalidValue.because(message)
        })?;
        Ok(())
    }

    pub(crate) fn get(&self, limit: Limit) -> usize {
        self.0[limit as usize]
    }

    pub(crate) fn check(&self, limit: Limit, actual: usize) -> Result<(), Diagnostic> {
        let value = self.get(limit);
        if actual > value { Err(limit.exceeded(value)) } else { Ok(()) }
    }
}

impl Serialize for Limits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let named = |&limit: &Limit| (limit.to_string(), self.get(limit));
        serializer.collect_map(Limit::VARIANTS.iter().map(named))
    }
}
