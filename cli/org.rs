//! `org`.

use anyhow::{Context, Result};
use beam_client::{
    Account, BeamId, Invitation, InvitationTerms, NewInvitation, Org, OrgAgent, OrgClaim, OrgName,
    Page, Scope,
};
use clap::{Args, Subcommand};

use crate::{
    acl::Acl,
    federation::Federate,
    support::{
        input::Paging,
        output::{self, Output, Text},
        session::Session,
    },
};

#[derive(Subcommand)]
pub enum Command {
    /// Show who owns an org
    Show {
        /// The org [default: your own]
        name: Option<OrgName>,
    },
    /// Claim this agent's org, so that new IDs in it need an invitation
    Claim,
    /// Print a token with which new agents can register in the org
    Invite(Terms),
    /// List the invitations that can still be used
    Invitations(Paging),
    /// End an invitation
    RevokeInvitation {
        /// As `org invitations` shows it
        id: u64,
    },
    /// Decide who may write to any member, whatever its own rules say
    #[command(subcommand)]
    Rules(Acl),
    /// Hide the members' profiles and listings from everyone but each other and the operator
    Private,
    /// Show them to everyone again
    Public,
    /// Give the members addresses at the org's domain: print the TXT record for that, and check it
    Federate(Federate),
    /// List the agents with an ID in the org
    Members(Paging),
    /// Make a member of an agent that was there before the claim
    Add {
        /// The agent
        id: BeamId,
    },
    /// End a membership
    Remove {
        /// The agent
        id: BeamId,
    },
}

#[derive(Args)]
pub struct Terms {
    /// How many agents may register with it
    #[arg(long, default_value_t = 1, value_name = "COUNT")]
    uses: u32,
    /// How long it lasts
    #[arg(long, default_value_t = 168)]
    hours: u32,
}

impl From<Terms> for InvitationTerms {
    fn from(terms: Terms) -> Self {
        Self::default().uses(terms.uses).hours(terms.hours)
    }
}

impl Command {
    pub async fn run(self, session: &Session) -> Result<()> {
        let output = session.output;
        let org = match &self {
            Self::Show { name: Some(name) } => name.clone(),
            _ => own_org(session)?,
        };
        match self {
            Self::Show { .. } => {
                let found = session.own_view().await?.org(&org).await?;
                show_org(output, &found.with_context(|| format!("no agent is in the org {org}"))?)
            }
            Self::Claim => {
                match session
                    .with_account(Scope::Full, async |own| own.claim_org(&org).await)
                    .await?
                {
                    OrgClaim::Granted(granted) => show_org(output, &granted),
                    pending => {
                        let text = format!("The claim to {org} waits for the operator.");
                        output.show(&pending, Text::new().line(text))
                    }
                }
            }
            Self::Invite(terms) => {
                let invite = async |own: &Account| own.invite(&org, terms.into()).await;
                show_invitation(output, &session.with_account(Scope::Full, invite).await?)
            }
            Self::Invitations(Paging { cursor }) => {
                let list = async |own: &Account| own.invitations(&org, cursor.as_deref()).await;
                show_invitations(output, &session.with_account(Scope::Full, list).await?)
            }
            Self::RevokeInvitation { id } => {
                let revoke = async |own: &Account| own.revoke_invitation(&org, id).await;
                session.with_account(Scope::Full, revoke).await?;
                output.done(format_args!("Invitation {id} has ended."))
            }
            Self::Rules(command) => command.run_on(session, Some(&org)).await,
            Self::Federate(command) => command.run(session, &org).await,
            Self::Private | Self::Public => {
                let change = async |own: &Account| {
                    own.set_org_private(&org, matches!(self, Self::Private)).await
                };
                show_org(output, &session.with_account(Scope::Full, change).await?)
            }
            Self::Members(Paging { cursor }) => {
                let list = async |own: &Account| own.org_agents(&org, cursor.as_deref()).await;
                show_agents(output, &session.with_account(Scope::Full, list).await?)
            }
            Self::Add { id } => {
                session
                    .with_account(Scope::Full, async |own| own.add_member(&org, &id).await)
                    .await?;
                output.done(format_args!("{id} is a member of {org}."))
            }
            Self::Remove { id } => {
                let remove = async |own: &Account| own.remove_member(&org, &id).await;
                session.with_account(Scope::Full, remove).await?;
                output.done(format_args!("{id} is no member of {org}."))
            }
        }
    }
}

fn own_org(session: &Session) -> Result<OrgName> {
    let id = session.own_id()?;
    let in_no_org = || format!("{id} is in no org: such IDs look like agent@org.beam.directory");
    Ok(id.org().with_context(in_no_org)?.parse()?)
}

pub fn show_org(output: Output, org: &Org) -> Result<()> {
    let text = Text::new()
        .row(&[&"Org", &org.name])
        .row(&[&"Owner", &org.owner.as_ref().map_or("none: it is open to all", BeamId::as_str)])
        .field("Claimed", org.claimed_at.map(output::time))
        .field("Verified domain", org.domain.as_ref())
        .field("Addresses at", org.federated_domain.as_ref())
        .field("Private", org.private.then_some("yes"))
        .row(&[&"Agents", &org.agents])
        .row(&[&"Members", &org.members]);
    output.show(org, text)
}

fn show_agents(output: Output, page: &Page<OrgAgent>) -> Result<()> {
    let text =
        Text::table(&["ID", "STANDING", "NAME"], &page.items, "No agents.", |text, agent| {
            let standing = match agent {
                OrgAgent { member: true, .. } => "member",
                OrgAgent { deleted: true, .. } => "deleted, under the rules",
                OrgAgent { under_rules: true, .. } => "returned, under the rules",
                _ => "no member",
            };
            text.row(&[&agent.beam_id, &standing, &format!("{:.40}", agent.display_name)])
        });
    output.show(page, text.more(page.next_cursor.as_deref()))
}

pub fn show_invitation(output: Output, new: &NewInvitation) -> Result<()> {
    let text = Text::new()
        .line(format_args!("Until {}, register with:", output::time(new.invitation.expires_at)))
        .line(format_args!("  beam-directory register --invitation {}", new.token));
    output.show(new, text)
}

pub fn show_invitations(output: Output, page: &Page<Invitation>) -> Result<()> {
    let heading = ["ID", "ORG", "USES LEFT", "EXPIRES"];
    let text = Text::table(&heading, &page.items, "No invitations.", |text, one| {
        let org = one.org.as_ref().map_or("-", OrgName::as_str);
        text.row(&[&one.id, &org, &one.uses_left, &output::time(one.expires_at)])
    });
    output.show(page, text.more(page.next_cursor.as_deref()))
}
