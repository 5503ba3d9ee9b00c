//! A project's manifest and docs, and five answers about them.
//!
//! A [`Project`] is a `beacon.yaml` and the docs that it names, read and checked. [`Knowledge`]
//! indexes one and answers questions, which a [`Server`] takes over MCP.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use beam_knowledge::{Knowledge, Limits, Project};
//! use serde_json::json;
//!
//! let manifest = "
//! project: {name: Kiln, description: Fires pots.}
//! canonical_docs: [{path: README.md}]";
//! let docs = BTreeMap::from([("README.md".into(), "# Glazes\nDip each pot twice.".into())]);
//! let knowledge = Knowledge::new(Project::from_texts(manifest, &docs, Limits::default())?);
//!
//! let answer = knowledge.ask("beacon_search", json!({ "query": "How do I glaze a pot?" }))?;
//! assert_eq!(answer["sources"][0]["line_start"], 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answers;
mod checks;
mod diagnostic;
mod files;
mod html;
mod limits;
mod manifest;
mod markdown;
mod mcp;
mod meaning;
mod number;
mod project;
mod report;
mod scaffold;
mod search;
mod secrets;
mod settings;
mod text;

pub use answers::{Knowledge, Unanswered};
pub use diagnostic::{Code, Diagnostic, Severity};
pub use limits::{Limit, Limits};
pub use mcp::{ServeError, Server};
pub use meaning::Meaning;
pub use project::Project;
pub use report::{Acknowledgements, Report};
pub use scaffold::Scaffold;
pub use settings::Variables;

/// What a manifest is called, unless its owner says otherwise.
pub const MANIFEST_NAME: &str = "beacon.yaml";

/// The largest manifest and docs that a directory hosts, as the JSON that is sent to it.
pub const MAX_PUBLICATION_BYTES: usize = 4 << 20;
