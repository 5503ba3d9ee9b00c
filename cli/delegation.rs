//! `delegation`: who may speak for this agent.

use anyhow::Result;
use beam_client::{Account, BeamId, Delegation, Scope};
use clap::Subcommand;
use uuid::Uuid;

use crate::support::{
    output::{self, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Delegate {
    /// Let an agent use `send --on-behalf-of` with this agent's ID
    Grant {
        /// The agent that may speak for this one
        deputy: BeamId,
        /// The name of the intents that it may send, or '*'
        intent: String,
        /// How long it lasts
        #[arg(long, default_value_t = 24)]
        hours: u32,
    },
    /// List the delegations given and received
    List,
    /// End a delegation
    End {
        /// As `delegation list` shows it
        id: Uuid,
    },
}

impl Delegate {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Grant { deputy, intent, hours } => {
                let grant = async |own: &Account| own.delegate(&deputy, &intent, hours).await;
                let granted = session.with_account(Scope::Full, grant).await?;
                session.output.show(&granted, delegation_table(std::slice::from_ref(&granted)))
            }
            Self::List => {
                let all =
                    session.with_account(Scope::Run, async |own| own.delegations().await).await?;
                session.output.show(&all, delegation_table(&all))
            }
            Self::End { id } => {
                session.with_account(Scope::Full, async |own| own.end_delegation(id).await).await?;
                session.output.done(format_args!("The delegation {id} has ended."))
            }
        }
    }
}

fn delegation_table(delegations: &[Delegation]) -> Text {
    let heading = ["ID", "DEPUTY", "ON BEHALF OF", "INTENT", "EXPIRES"];
    Text::table(&heading, delegations, "No delegations.", |text, one| {
        let expires = output::time(one.expires_at);
        text.row(&[&one.id, &one.target_beam_id, &one.source_beam_id, &one.scope, &expires])
    })
}
