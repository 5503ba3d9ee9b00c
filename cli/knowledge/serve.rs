//! `serve`. Stdout is the client's, so all else goes to stderr.

use std::sync::Arc;

use anyhow::Result;
use beam_directory::KnowledgeEmbedder;
use beam_knowledge::{Acknowledgements, Code, Diagnostic, Knowledge, Server, Severity, Variables};
use clap::Args;

use super::{
    options::Location,
    verdict::{Ending, describe},
};
use crate::support::{output, variables::bare};

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    location: Location,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        self.serve().await.unwrap_or_else(|fault| Ending::of_fault(&fault)).exit()
    }

    async fn serve(self) -> Result<Ending, Diagnostic> {
        let variables = Variables::with_env_file()?;
        let project = self.location.open(&variables)?;
        let report = project.report(&Acknowledgements::default());
        let is_told =
            |it: &&Diagnostic| it.severity == Severity::Error || variables.logs_warnings();
        report.diagnostics().iter().filter(is_told).map(describe).for_each(output::note);
        if !report.is_servable() && variables.validates_on_load() {
            return Ok(Ending::Invalid);
        }
        if variables.logs_info() {
            output::note(format!("{}: {} sections", project.name(), project.section_count()));
        }
        let served = server(Knowledge::new(project), &variables).serve_stdio().await;
        served.map(|()| Ending::Fine).map_err(|why| Code::InternalError.because(why.to_string()))
    }
}

/// An embeddings service is a help, so no fault of its settings keeps a project from being served.
fn server(knowledge: Knowledge, variables: &Variables) -> Server {
    let warn: fn(&str) = match variables.logs_warnings() {
        true => |warning| output::note(format_args!("warning: {warning}")),
        false => |_| {},
    };
    let (knowledge, settings) = (Arc::new(knowledge), variables.embeddings());
    let [url, model, key] =
        settings.each_ref().map(|it| it.as_deref().map(bare).filter(|it| !it.is_empty()));
    match KnowledgeEmbedder::connect(url, model, key, warn) {
        Ok(Some(embedder)) => return embedder.server(&knowledge),
        Ok(None) => {}
        Err(why) => warn(&format!("project knowledge ranks by words: {why}")),
    }
    Server::new(knowledge)
}
