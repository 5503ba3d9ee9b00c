//! `acl`: who may write to this agent.

use anyhow::Result;
use beam_client::{NewRule, Rule, Scope};
use clap::{Args, Subcommand};
use uuid::Uuid;

use crate::support::{
    output::{self, Text},
    session::Session,
};

#[derive(Subcommand)]
pub enum Acl {
    /// Admit senders; from then on, only admitted senders may use the intents that it covers
    Allow {
        #[command(flatten)]
        coverage: Coverage,
        /// The trust score that they must have, from 0 to 1
        #[arg(long, value_name = "SCORE")]
        min_trust: Option<f64>,
    },
    /// Refuse senders, whatever else admits them
    Deny(Coverage),
    /// List the rules
    List,
    /// Remove a rule
    Remove {
        /// As `acl list` shows it
        id: Uuid,
    },
}

#[derive(Args)]
pub struct Coverage {
    /// An ID, '*@org.beam.directory' or '*'
    senders: String,
    /// The name of the intents to cover
    #[arg(long, default_value = "*", value_name = "NAME")]
    intent: String,
}

impl Acl {
    pub async fn run(self, session: &Session) -> Result<()> {
        let rule = match self {
            Self::Allow { coverage, min_trust } => {
                NewRule::allow(coverage.senders).intent(coverage.intent).min_trust(min_trust)
            }
            Self::Deny(coverage) => NewRule::deny(coverage.senders).intent(coverage.intent),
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
