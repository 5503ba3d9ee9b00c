//! Files, which a payload names instead of carrying them. Both ways they are streamed, and checked
//! against their hash.

mod download;
mod upload;

pub use download::File;
use serde::{Deserialize, Serialize};
pub use upload::Attachment;

use crate::{StoredFile, sealing::FileKey};

/// A file as a payload lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    /// Describes the plaintext, also if the directory holds it sealed.
    #[serde(flatten)]
    pub stored: StoredFile,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed_key: Option<FileKey>,
}
