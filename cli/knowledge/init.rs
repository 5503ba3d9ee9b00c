//! `init`.

use std::path::PathBuf;

use anyhow::Result;
use beam_knowledge::{Diagnostic, MANIFEST_NAME, Scaffold, Variables};
use clap::Args;

use super::{
    options::LimitFlags,
    verdict::{Ending, Format, Verdict, describe},
};
use crate::support::output::Output;

#[derive(Args)]
pub struct Init {
    /// The repository
    #[arg(default_value = ".")]
    root: PathBuf,

    /// The manifest's path in it
    #[arg(long = "output", default_value = MANIFEST_NAME, value_name = "PATH")]
    manifest: String,

    /// Print the draft instead of saving it
    #[arg(long)]
    dry_run: bool,

    /// Also save the result as JSON, in a new file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    #[command(flatten)]
    format: Format,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Init {
    pub fn run(self, output: Output) -> Result<()> {
        self.format.conclude("init", output, self.verdict())
    }

    fn verdict(&self) -> Result<Verdict, Diagnostic> {
        let limits = self.limits.over(&Variables::default())?;
        let mut scaffold = Scaffold::draft(&self.root, &self.manifest, limits)?;
        if !self.dry_run {
            scaffold.write()?;
        }
        if let Some(path) = &self.report {
            scaffold.write_summary(path)?;
        }
        let to_review = scaffold.to_review().iter().map(describe);
        let (ending, lines) = if scaffold.is_refused() {
            (Ending::BadInput, to_review.collect())
        } else if self.dry_run {
            (Ending::Fine, scaffold.text().lines().map(str::to_owned).collect())
        } else {
            let wrote = format!("Wrote {}. Fill in the rest:", self.manifest);
            let needs_root = scaffold.is_below_root().then(|| {
                let root = self.root.display();
                format!("It is not beside its docs, so give the other commands --docs-root {root}")
            });
            (Ending::Fine, [wrote].into_iter().chain(to_review).chain(needs_root).collect())
        };
        Ok(Verdict { ending, result: scaffold.summary(), diagnostics: Vec::new(), lines })
    }
}
