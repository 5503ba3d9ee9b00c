//! Changed files as activities, of which only the latest are kept.

use std::{
    collections::BTreeSet,
    mem,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use indexmap::IndexMap;

use crate::{client::Client, phrase, wire::Report};

const LIFETIME: Duration = Duration::from_secs(90);

/// A checkout or a generator changes thousands of files, which would crowd out the next real edit.
const MAX_FILES: usize = 200;

/// Reports the edits in one directory.
pub struct Reporter<F> {
    client: Client,
    actor: String,
    root: PathBuf,
    warn: F,
    /// When each file was last reported, the oldest first.
    reported: IndexMap<PathBuf, Instant>,
    has_overflowed: bool,
    last_failure: Option<String>,
}

impl<F: FnMut(&str)> Reporter<F> {
    /// `warn` hears of each conflict, and once of trouble that goes on.
    pub fn new(client: Client, actor: String, root: PathBuf, warn: F) -> Self {
        let reported = IndexMap::new();
        Self { client, actor, root, warn, reported, has_overflowed: false, last_failure: None }
    }

    /// Reports files that have changed together.
    pub async fn report(&mut self, files: BTreeSet<PathBuf>) {
        if files.len() > MAX_FILES {
            self.overflow();
        }
        for file in files.into_iter().take(MAX_FILES) {
            self.reported.shift_remove(&file);
            self.make_room().await;
            self.announce(&file).await;
            self.reported.insert(file, Instant::now());
        }
    }

    async fn make_room(&mut self) {
        if self.reported.len() == MAX_FILES
            && let Some((oldest, since)) = self.reported.shift_remove_index(0)
            && since.elapsed() < LIFETIME
        {
            self.overflow();
            // If this fails it expires.
            let _ = self.client.finish(&self.edit(&oldest)).await;
        }
    }

    async fn announce(&mut self, file: &Path) {
        let outcome = self.client.report(&self.edit(file)).await;
        let failure = outcome.as_ref().err().map(|error| format!("not reported: {error}"));
        let is_news = mem::replace(&mut self.last_failure, failure.clone()) != failure;
        let caution = outcome.ok().as_ref().and_then(phrase::caution);
        if let Some(warning) = caution.or(failure.filter(|_| is_news)) {
            (self.warn)(&format!("{}: {warning}", file.display()));
        }
    }

    fn overflow(&mut self) {
        if !mem::replace(&mut self.has_overflowed, true) {
            (self.warn)(&format!(
                "more than {MAX_FILES} files have changed, so some are left out: generated files \
                 belong in .gitignore"
            ));
        }
    }

    fn edit(&self, file: &Path) -> Report {
        Report {
            actor: self.actor.clone(),
            action: "editing".to_owned(),
            target: file.display().to_string(),
            detail: "external edit".to_owned(),
            cwd: self.root.display().to_string(),
            ttl_ms: LIFETIME.as_millis().try_into().ok(),
            ..Report::default()
        }
    }
}
