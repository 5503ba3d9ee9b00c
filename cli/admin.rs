//! `admin`.

use anyhow::{Context, Result};
use beam_client::{BeamId, OldKey, Operator, OrgName, PublicKey};
use bytesize::ByteSize;
use clap::{Args, Subcommand};

use crate::{
    federation::{OwnPart, Peers},
    org::{self, Terms},
    support::{
        input::Paging,
        output::{self, Output, Text},
        session::Session,
    },
};

#[derive(Args)]
pub struct Admin {
    #[command(subcommand)]
    command: Command,

    /// The token that the server was started with
    #[arg(long, global = true, env = "BEAM_ADMIN_TOKEN", hide_env_values = true)]
    #[arg(value_name = "TOKEN")]
    admin_token: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Stop an agent from sending, receiving and being found
    Suspend {
        /// The agent
        id: BeamId,
        /// For the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// End a suspension
    Restore {
        /// The agent
        id: BeamId,
    },
    /// Give a new key to an agent that lost its own, ending every other proof that it had
    ReplaceKey {
        /// The agent
        id: BeamId,
        /// As `identity new` printed it for the agent's owner
        #[arg(value_parser = |text: &str| text.parse::<PublicKey>().map(Box::new))]
        public_key: Box<PublicKey>,
        /// The old key was stolen: revoke it, so that mail that it signed is not delivered
        #[arg(long)]
        compromised: bool,
    },
    /// List the agents that hold a socket
    Connections(Paging),
    /// List the agents by the bytes that they store, the largest first
    Storage {
        /// Count their files, which have a budget of their own, instead
        #[arg(long)]
        files: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// Remove for good the mail that an agent has sent, and its results, progress, files and records
    Purge {
        /// The agent
        id: BeamId,
    },
    /// List, admit, refuse or forget the domains at other directories
    Peers(Peers),
    /// Show the directory's federation key and its domains' records, or rotate that key
    Federation(OwnPart),
    /// List the open reports
    Reports(Paging),
    /// Mark a report as dealt with
    CloseReport {
        /// As `admin reports` shows it
        id: String,
    },
    /// Read the audit log, newest first
    Audit {
        /// Only what concerns this ID or org
        subject: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// List the claims to orgs that wait for a decision
    Claims(Paging),
    /// Turn a claim down
    RejectClaim {
        /// As `admin claims` shows it
        id: u64,
    },
    /// Give an org to an agent: this grants a claim, or transfers the org
    AssignOrg {
        /// The org
        name: OrgName,
        /// Its new owner
        owner: BeamId,
    },
    /// Open an org to all again
    ReleaseOrg {
        /// The org
        name: OrgName,
    },
    /// Print a token with which agents can register under `serve --registration token`
    Invite {
        /// Admit to this org only, claimed or not
        #[arg(long)]
        org: Option<OrgName>,
        #[command(flatten)]
        terms: Terms,
    },
    /// List everyone's invitations that can still be used
    Invitations(Paging),
    /// End any invitation
    RevokeInvitation {
        /// As `admin invitations` shows it
        id: u64,
    },
}

impl Admin {
    pub async fn run(self, session: &Session) -> Result<()> {
        let token = self.admin_token.context("set BEAM_ADMIN_TOKEN, or give --admin-token")?;
        let (operator, output) = (Operator::new(&session.directory()?, &token)?, session.output);
        match self.command {
            Command::Suspend { id, reason } => {
                operator.suspend(&id, reason.as_deref()).await?;
                output.done(format_args!("{id} is suspended."))
            }
            Command::Restore { id } => {
                operator.restore(&id).await?;
                output.done(format_args!("{id} is restored."))
            }
            Command::ReplaceKey { id, public_key: key, compromised } => {
                let old = if compromised { OldKey::Compromised } else { OldKey::Lost };
                let rotation = operator.replace_key(&id, &key, old).await?;
                output.show(&rotation, Text::new().line(format_args!("{id} now signs with {key}")))
            }
            Command::Connections(paging) => connections(&operator, paging, output).await,
            Command::Storage { files: false, paging } => storage(&operator, paging, output).await,
            Command::Storage { files: true, paging } => files(&operator, paging, output).await,
            Command::Purge { id } => {
                operator.purge(&id).await?;
                output.done(format_args!("What {id} stored is gone."))
            }
            Command::Peers(command) => command.run(&operator, output).await,
            Command::Federation(command) => command.run(&operator, output).await,
            Command::Reports(paging) => reports(&operator, paging, output).await,
            Command::CloseReport { id } => {
                operator.close_report(&id).await?;
                output.done(format_args!("Report {id} is closed."))
            }
            Command::Audit { subject, paging } => audit(&operator, subject, paging, output).await,
            Command::Claims(paging) => claims(&operator, paging, output).await,
            Command::RejectClaim { id } => {
                operator.reject_org_claim(id).await?;
                output.done(format_args!("Claim {id} is rejected."))
            }
            Command::AssignOrg { name, owner } => {
                org::show_org(output, &operator.assign_org(&name, &owner).await?)
            }
            Command::ReleaseOrg { name } => {
                operator.release_org(&name).await?;
                output.done(format_args!("{name} is open to all."))
            }
            Command::Invite { org, terms } => {
                org::show_invitation(output, &operator.invite(org.as_ref(), terms.into()).await?)
            }
            Command::Invitations(Paging { cursor }) => {
                org::show_invitations(output, &operator.invitations(cursor.as_deref()).await?)
            }
            Command::RevokeInvitation { id } => {
                operator.revoke_invitation(id).await?;
                output.done(format_args!("Invitation {id} has ended."))
            }
        }
    }
}

async fn connections(operator: &Operator, paging: Paging, output: Output) -> Result<()> {
    let page = operator.connections(paging.cursor.as_deref()).await?;
    let text = Text::table(&["ID", "SOCKET"], &page.items, "Nobody is connected.", |text, one| {
        text.row(&[&one.beam_id, &if one.unproven_socket { "unproven" } else { "proven" }])
    });
    output.show(&page, text.more(page.next_cursor.as_deref()))
}

async fn storage(operator: &Operator, paging: Paging, output: Output) -> Result<()> {
    let page = operator.storage(paging.cursor.as_deref()).await?;
    let heading = ["ID", "IN ALL", "RESULTS"];
    let text = Text::table(&heading, &page.items, "Nothing is stored.", |text, one| {
        text.row(&[&one.beam_id, &ByteSize(one.bytes), &ByteSize(one.result_bytes)])
    });
    output.show(&page, text.more(page.next_cursor.as_deref()))
}

async fn files(operator: &Operator, paging: Paging, output: Output) -> Result<()> {
    let page = operator.file_storage(paging.cursor.as_deref()).await?;
    let text = Text::table(&["ID", "FILES"], &page.items, "No file is stored.", |text, one| {
        text.row(&[&one.beam_id, &ByteSize(one.bytes)])
    });
    output.show(&page, text.more(page.next_cursor.as_deref()))
}

async fn reports(operator: &Operator, paging: Paging, output: Output) -> Result<()> {
    let page = operator.reports(paging.cursor.as_deref()).await?;
    let heading = ["ID", "FILED", "ABOUT", "BY", "REASON"];
    let text = Text::table(&heading, &page.items, "No open reports.", |text, one| {
        let filed = output::time(one.created_at);
        text.row(&[&one.id, &filed, &one.target_beam_id, &one.reporter_beam_id, &one.reason])
    });
    output.show(&page, text.more(page.next_cursor.as_deref()))
}

async fn audit(
    operator: &Operator,
    subject: Option<String>,
    paging: Paging,
    output: Output,
) -> Result<()> {
    let page = operator.audit(subject.as_deref(), paging.cursor.as_deref()).await?;
    let heading = ["AT", "ACTOR", "ACTION", "SUBJECT", "DETAIL"];
    let text = Text::table(&heading, &page.items, "The log is empty.", |text, one| {
        text.row(&[&output::time(one.at), &one.actor, &one.action, &one.subject, &one.detail])
    });
    output.show(&page, text.more(page.next_cursor.as_deref()))
}

async fn claims(operator: &Operator, paging: Paging, output: Output) -> Result<()> {
    let page = operator.org_claims(paging.cursor.as_deref()).await?;
    let heading = ["ID", "ORG", "CLAIMANT", "SINCE"];
    let text = Text::table(&heading, &page.items, "No claim waits.", |text, one| {
        text.row(&[&one.id, &one.name, &one.claimant, &output::time(one.created_at)])
    });
    output.show(&page, text.more(page.next_cursor.as_deref()))
}
