//! `acl`, `delegation` and `report`.

use anyhow::Result;
use beam_client::{Account, BeamId, Delegation, NewRule, Rule, Scope};
use clap::{Args, Subcommand};
use uuid::Uuid;

use crate::{
    output::{self, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Acl {
    /// Admit senders; from then on, only admitted senders may use the intents that it covers
    Allow {
        #[command(flatten)]
        reach: Reach,
        /// The trust score that they must have, from 0 to 1
        #[arg(long, value_name = "SCORE")]
        min_trust: Option<f64>,
    },
    /// Refuse senders, whatever else admits them
    Deny(Reach),
    /// List the rules
    List,
    /// Remove a rule
    Remove {
        /// As `acl list` shows it
        id: Uuid,
    },
}

#[derive(Args)]
pub struct Reach {
    /// An ID, '*@org.beam.directory' or '*'
    senders: String,
    /// The name of the intents to cover
    #[arg(long, default_value = "*", value_name = "NAME")]
    intent: String,
}

impl Acl {
    pub async fn run(self, session: &Session) -> Result<()> {
        let rule = match self {
            Self::Allow { reach, min_trust } => {
                NewRule::allow(reach.senders).intent(reach.intent).min_trust(min_trust)
            }
            Self::Deny(reach) => NewRule::deny(reach.senders).intent(reach.intent),
            Self::List => {
                let rules = session.with_account(Scope::Run, async |own| own.rules().await).await?;
                return session.output.show(&rules, rule_table(&rules));
            }
            Self::Remove { id } => {
                session.with_account(Scope::Full, async |own| own.remove_rule(id).await).await?;
                return session.output.done(format_args!("The rule {id} is removed."));
            }
        };
        let rule = session.with_account(Scope::Full, async |own| own.add_rule(&rule).await).await?;
        session.output.show(&rule, rule_table(std::slice::from_ref(&rule)))
    }
}

fn rule_table(rules: &[Rule]) -> Text {
    let heading = ["ID", "EFFECT", "SENDERS", "INTENT", "MIN TRUST"];
    Text::table(&heading, rules, "No rules: everyone may write to this agent.", |text, rule| {
        let trust = rule.min_trust.map_or("-".to_owned(), |score| score.to_string());
        let effect = output::name(rule.effect);
        text.row(&[&rule.id, &effect, &rule.allowed_from, &rule.intent_type, &trust])
    })
}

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

#[derive(Args)]
pub struct Report {
    /// The agent
    id: BeamId,
    /// What it did
    reason: String,
}

impl Report {
    pub async fn run(self, session: &Session) -> Result<()> {
        let file = async |own: &Account| own.report(&self.id, &self.reason).await;
        let report = session.with_account(Scope::Run, file).await?;
        let text = Text::new().line(format_args!("Report {} is with the operator.", report.id));
        session.output.show(&report, text)
    }
}
