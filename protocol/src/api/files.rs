//! Files, which payloads and results name instead of carrying them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// A file at a directory. A payload or a result lists these under `files`, where its signature
/// covers the hash.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StoredFile {
    /// Whoever has this can download the file.
    pub url: String,
    /// What its uploader calls it. Never use it as a path.
    pub name: String,
    /// What its uploader says it is, such as `application/pdf`.
    pub media_type: String,
    /// In bytes.
    pub size: u64,
    /// Of its bytes, in lower-case hexadecimal.
    pub sha256: String,
    /// When the directory removes it.
    pub expires_at: DateTime<Utc>,
}

impl StoredFile {
    /// The description of a file whose bytes have the hash `sha256`.
    pub fn new(
        url: String,
        name: String,
        media_type: String,
        size: u64,
        sha256: [u8; 32],
        expires_at: DateTime<Utc>,
    ) -> Self {
        Self { url, name, media_type, size, sha256: hex::encode(sha256), expires_at }
    }
}

/// Leaves out the URL, which is a secret.
impl std::fmt::Debug for StoredFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut file = f.debug_struct("StoredFile");
        file.field("name", &self.name).field("size", &self.size).finish_non_exhaustive()
    }
}
