//! `publish` and `unpublish`.

use anyhow::Result;
use beam_client::{Account, Publication, Scope};
use beam_knowledge::{Acknowledgements, Code, Diagnostic, MAX_PUBLICATION_BYTES, Report};
use clap::Args;
use serde_json::json;

use super::{
    options::Candidate,
    verdict::{Format, Verdict},
};
use crate::support::session::Session;

#[derive(Args)]
pub struct Publish {
    #[command(flatten)]
    format: Format,

    #[command(flatten)]
    candidate: Candidate,
}

impl Publish {
    pub async fn run(self, session: &Session) -> Result<()> {
        let outcome = match self.prepare() {
            Ok((report, publication)) if report.is_publishable() => {
                match send(session, &report, &publication).await {
                    Err(why) if self.format.is_json(session.output) => Err(failure(&why)),
                    sent => Ok(sent?),
                }
            }
            Ok((report, _)) => Ok(Verdict::invalid(&report, why_not(&report))),
            Err(fault) => Err(fault),
        };
        self.format.conclude("publish", session.output, outcome)
    }

    fn prepare(&self) -> Result<(Report, Publication), Diagnostic> {
        let (project, report) = self.candidate.check()?;
        let (manifest, docs) = project.to_texts()?;
        let acknowledge = Acknowledgements::for_directory(&self.candidate.acknowledge);
        let publication = Publication { manifest, docs, acknowledge };
        let bytes = json!(publication).to_string().len();
        if bytes > MAX_PUBLICATION_BYTES {
            let message = format!(
                "it has {bytes} bytes as JSON, and a directory takes {MAX_PUBLICATION_BYTES}"
            );
            return Err(Code::LimitSnapshotBytes.because(message));
        }
        Ok((report, publication))
    }
}

fn why_not(report: &Report) -> &'static str {
    let is_secret = |it: &Diagnostic| it.code == Code::SecretSuspected && it.blocks_publishing();
    match report.diagnostics().iter().any(is_secret) {
        true => {
            "Nothing was published, since anyone could read it. Take each secret out, or if there \
             is none, add --acknowledge 'secret_suspected=REASON'."
        }
        false => "Nothing was published.",
    }
}

async fn send(session: &Session, report: &Report, publication: &Publication) -> Result<Verdict> {
    let publish = async |account: &Account| account.publish_knowledge(publication).await;
    let published = session.with_account(Scope::Full, publish).await?;
    let url = session.directory()?.knowledge_mcp_url(&session.own_id()?);
    let lines = vec![
        format!("Published {} with {} doc(s).", published.project, published.documents),
        format!("Any MCP client can now ask {url}"),
    ];
    let mut result = json!(published);
    result["mcpUrl"] = url.into();
    Ok(Verdict::fine(report, result, lines))
}

fn failure(why: &anyhow::Error) -> Diagnostic {
    let message = match why.downcast_ref().and_then(beam_client::Error::code) {
        Some(code) => format!("{code}: {why:#}"),
        None => format!("{why:#}"),
    };
    Code::PublishFailed.because(message)
}

pub async fn unpublish(session: &Session) -> Result<()> {
    session.with_account(Scope::Full, async |account| account.unpublish_knowledge().await).await?;
    session.output.done("This agent has no project knowledge published now.")
}
