//! `acl` and `org rules`: who may write to this agent, or to the members of its org.

use std::collections::BTreeSet;

use anyhow::Result;
use beam_client::{Account, NewRule, OrgName, Rule, Scope};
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
        /// As `list` shows it
        id: Uuid,
    },
}

#[derive(Args)]
pub struct Coverage {
    /// An ID, '*@org.beam.directory' or '*'; from other directories, an address, '*@their.domain' or '*@*'
    senders: String,
    /// The name of the intents to cover
    #[arg(long, default_value = "*", value_name = "NAME")]
    intent: String,
}

impl Acl {
    pub async fn run(self, session: &Session) -> Result<()> {
        self.run_on(session, None).await
    }

    /// On the rules of `org`, or else on the agent's own.
    pub async fn run_on(self, session: &Session, org: Option<&OrgName>) -> Result<()> {
        let only_reads_own = matches!(self, Self::List) && org.is_none();
        let own = session.account(if only_reads_own { Scope::Run } else { Scope::Full }).await?;
        let rules = Rules { own: &own, org };
        let rule = match self {
            Self::Allow { coverage, min_trust } => {
                NewRule::allow(coverage.senders).intent(coverage.intent).min_trust(min_trust)
            }
            Self::Deny(coverage) => NewRule::deny(coverage.senders).intent(coverage.intent),
            Self::List => {
                let listed = rules.list().await?;
                return session.output.show(&listed, rules.table(&listed));
            }
            Self::Remove { id } => {
                rules.remove(id).await?;
                return session.output.done(format_args!("The rule {id} is removed."));
            }
        };
        let rule = rules.add(&rule).await?;
        session.output.show(&rule, rules.table(std::slice::from_ref(&rule)))
    }
}

/// The rules of an org that `own` owns, or else its own.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub own: &'a Account,
    pub org: Option<&'a OrgName>,
}

impl Rules<'_> {
    pub async fn list(self) -> beam_client::Result<Vec<Rule>> {
        match self.org {
            Some(org) => self.own.org_rules(org).await,
            None => self.own.rules().await,
        }
    }

    pub async fn add(self, rule: &NewRule) -> beam_client::Result<Rule> {
        match self.org {
            Some(org) => self.own.add_org_rule(org, rule).await,
            None => self.own.add_rule(rule).await,
        }
    }

    pub async fn remove(self, id: Uuid) -> beam_client::Result<()> {
        match self.org {
            Some(org) => self.own.remove_org_rule(org, id).await,
            None => self.own.remove_rule(id).await,
        }
    }

    fn table(self, rules: &[Rule]) -> Text {
        let heading = ["ID", "EFFECT", "SENDERS", "INTENT", "MIN TRUST"];
        let if_empty = match self.org {
            Some(_) => "No rules: each member decides for itself.",
            None => {
                "No rules: everyone at this directory may write to this agent, unless its org has rules."
            }
        };
        let table = Text::table(&heading, rules, if_empty, |text, rule| {
            let trust = rule.min_trust.map_or("-".to_owned(), |score| score.to_string());
            let effect = output::name(rule.effect);
            text.row(&[&rule.id, &effect, &rule.allowed_from, &rule.intent_type, &trust])
        });
        let warnings: BTreeSet<_> = rules.iter().filter_map(|rule| rule.warning.as_ref()).collect();
        warnings
            .into_iter()
            .fold(table, |text, warning| text.line(format_args!("Warning: {warning}")))
    }
}
