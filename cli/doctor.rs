//! `doctor`: whether a directory could run.

use anyhow::{Result, ensure};
use beam_directory::{
    Config,
    operations::{self, Finding, Verdict},
};
use clap::Args;

use crate::support::output::{self, Output, Text};

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    config: Config,
}

impl Doctor {
    pub async fn run(self, output: Output) -> Result<()> {
        let findings = operations::examine(&self.config).await;
        output.show(&findings, findings.iter().fold(Text::new(), describe))?;
        let failed = findings.iter().filter(|finding| finding.verdict == Verdict::Failed).count();
        ensure!(failed == 0, "{failed} of {} checks failed", findings.len());
        Ok(())
    }
}

fn describe(text: Text, finding: &Finding) -> Text {
    let mut lines = finding.detail.lines();
    let first = lines.next().unwrap_or_default();
    let text = text.row(&[&output::name(finding.verdict), &finding.check, &first]);
    lines.fold(text, |text, line| text.row(&[&"", &"", &line]))
}
