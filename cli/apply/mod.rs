//! `apply`: make an org match a file.
//!
//! The file is read and the directory surveyed before anything changes, so that a mistake in either
//! stops it early. A run that fails later leaves what the next one can finish.

mod carry_out;
mod folder;
mod plan;
mod survey;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use beam_client::Operator;
use beam_directory::operations::OrgFile;
use clap::Args;
use serde::Serialize;

use self::{carry_out::Run, folder::Folder, plan::Line, survey::Survey};
use crate::support::{input, output::Text, session::Session};

/// Enough to hide the round trips, and within one address's share of the database.
const AGENTS_AT_ONCE: usize = 8;

#[derive(Args)]
pub struct Apply {
    /// The org, its rules and its agents, in YAML
    file: PathBuf,

    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Also delete the rules, webhooks and members that the file does not have
    #[arg(long)]
    prune: bool,

    /// The operator's token, to grant the org to its owner if nobody has it yet
    #[arg(long, env = "BEAM_ADMIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    admin_token: Option<String>,

    /// The token with which the owner registers, at a directory that admits by invitation only
    #[arg(long, env = "BEAM_INVITATION", hide_env_values = true, value_name = "TOKEN")]
    invitation: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    dry_run: bool,
    /// Those that were made, or would be.
    changes: Vec<Line>,
    /// What was left as it is, and warnings.
    notes: Vec<String>,
}

impl Apply {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (file, directory) = (read(&self.file)?, session.directory()?);
        let folder = Folder::new(
            self.file.parent().unwrap_or(Path::new("")).join(&file.identities),
            session,
        );
        let survey = Survey {
            file: &file,
            path: &self.file,
            directory: &directory,
            folder: &folder,
            prune: self.prune,
        };
        let plan = survey.plan().await?;

        let mut report =
            Report { dry_run: self.dry_run, notes: plan.notes.clone(), ..Report::default() };
        let outcome = if self.dry_run {
            report.changes = plan.lines(&file.org, &folder);
            Ok(())
        } else {
            let operator =
                self.admin_token.map(|token| Operator::new(&directory, &token)).transpose()?;
            let run = Run {
                org: &file.org,
                directory: &directory,
                folder: &folder,
                operator,
                invitation: self.invitation,
            };
            run.carry_out(&plan, &mut report).await
        };
        session.output.show(&report, report.text(outcome.is_ok()))?;
        outcome
    }
}

impl Report {
    fn text(&self, is_whole: bool) -> Text {
        let text = self
            .changes
            .iter()
            .fold(Text::new(), |text, line| text.row(&[&line.subject, &line.change]));
        let text =
            self.notes.iter().fold(text, |text, note| text.line(format_args!("Note: {note}")));
        let changes = match self.changes.len() {
            1 => "1 change".to_owned(),
            count => format!("{count} changes"),
        };
        text.line(match (self.changes.is_empty(), self.dry_run) {
            _ if !is_whole => format!("Stopped after {changes}. Run it again to make the rest."),
            (true, _) => "Nothing to change.".to_owned(),
            (false, true) => format!("Without --dry-run, this makes {changes}."),
            (false, false) => format!("Made {changes}."),
        })
    }
}

fn read(path: &Path) -> Result<OrgFile> {
    let shown = path.display();
    let text = File::open(path).map_err(Into::into).and_then(input::read_whole_text);
    let text = text.with_context(|| format!("cannot read {shown}"))?;
    OrgFile::parse(&text).map_err(|mistake| anyhow!("{shown}, {mistake}"))
}
