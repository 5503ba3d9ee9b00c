//! `serve`. Stdout is the client's, so all else goes to stderr.

use std::sync::Arc;

use anyhow::Result;
use beam_knowledge::{Acknowledgements, Code, Diagnostic, Knowledge, Server, Severity, Variables};
use clap::Args;

use super::{
    options::Location,
    verdict::{Ending, describe},
};
use crate::support::output;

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
        let served = Server::new(Arc::new(Knowledge::new(project))).serve_stdio().await;
        served.map(|()| Ending::Fine).map_err(|why| Code::InternalError.because(why.to_string()))
    }
}
