//! The `BEACON_` variables, and those of the embeddings service.

use std::{collections::HashMap, env, fmt::Display, path::PathBuf};

use strum::VariantArray;

use crate::{Code, Diagnostic, Limit, Limits, MANIFEST_NAME, files, text};

const MAX_ENV_FILE_BYTES: usize = 1 << 20;

/// The environment, and behind it what a dotenv file adds.
#[derive(Default)]
pub struct Variables {
    from_file: HashMap<String, String>,
}

impl Variables {
    /// Also reads the file that `ENV_FILE` names, if it names one.
    pub fn with_env_file() -> Result<Self, Diagnostic> {
        let Some(path) = Self::default().get("ENV_FILE") else { return Ok(Self::default()) };
        let invalid =
            |why: &dyn Display| Code::EnvFileInvalid.because(format!("ENV_FILE {path}: {why}"));
        let bytes = files::read(path.as_ref(), MAX_ENV_FILE_BYTES).map_err(|why| invalid(&why))?;
        if bytes.len() > MAX_ENV_FILE_BYTES {
            return Err(invalid(&format_args!("it has more than {MAX_ENV_FILE_BYTES} bytes")));
        }
        let lines = text::decode(&bytes).map_err(|why| invalid(&why))?;
        // The parser's own error quotes the line, which may hold a secret.
        let from_file: Result<_, _> = dotenvy::from_read_iter(lines.as_bytes()).collect();
        Ok(Self { from_file: from_file.map_err(|_| invalid(&"a line is not NAME=VALUE"))? })
    }

    /// Where the manifest is.
    pub fn manifest_path(&self) -> PathBuf {
        self.get("BEACON_MANIFEST_PATH").unwrap_or_else(|| MANIFEST_NAME.to_owned()).into()
    }

    /// Where the docs are, if not beside the manifest.
    pub fn docs_root(&self) -> Option<PathBuf> {
        self.get("BEACON_DOCS_ROOT").map(PathBuf::from)
    }

    /// Whether errors keep a project from being served.
    pub fn validates_on_load(&self) -> bool {
        !self.is_one_of("BEACON_VALIDATE_ON_LOAD", &["false", "0", "no"])
    }

    /// Whether a server prints its manifest's warnings.
    pub fn logs_warnings(&self) -> bool {
        !self.is_one_of("BEACON_LOG_LEVEL", &["error", "critical"])
    }

    /// Whether a server says what it has loaded.
    pub fn logs_info(&self) -> bool {
        self.is_one_of("BEACON_LOG_LEVEL", &["info", "debug"])
    }

    /// The URL, the model and the key of the embeddings service.
    pub fn embeddings(&self) -> [Option<String>; 3] {
        ["BEAM_EMBEDDINGS_URL", "BEAM_EMBEDDINGS_MODEL", "BEAM_EMBEDDINGS_KEY"]
            .map(|it| self.get(it))
    }

    /// The default limits, as far as no variable moves them.
    pub fn limits(&self) -> Result<Limits, Diagnostic> {
        let mut limits = Limits::default();
        for &limit in Limit::VARIANTS {
            if let Some(value) = self.get(&limit.variable()) {
                limits.set(limit, &value)?;
            }
        }
        Ok(limits)
    }

    fn is_one_of(&self, name: &str, values: &[&str]) -> bool {
        self.get(name).is_some_and(|value| values.contains(&value.to_lowercase().as_str()))
    }

    /// A variable that is set to nothing counts as unset.
    fn get(&self, name: &str) -> Option<String> {
        let values = env::var(name).ok().into_iter().chain(self.from_file.get(name).cloned());
        values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
    }
}
