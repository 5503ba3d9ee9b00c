//! `beacon accord`.

use anyhow::{Context, Result};
use beam_client::{
    Account, Directory, Scope, Signature,
    beacon::{
        AccordStep, AccordSummary, AgentRef, BeaconId, Draft,
        accord::{AccordId, AccordRecord, Action, ActionKind, Event, Severity, Terms},
    },
};
use chrono::{DateTime, Utc};
use clap::{Args, Subcommand};

use super::{Keys, card::trimmed, choice, route::Route};
use crate::support::{
    input::Paging,
    output::{self, Text},
    session::Session,
};

const PUSHBACK_CLAUSE: &str =
    "Either party may challenge the other without penalty, and is owed an answer.";

#[derive(Subcommand)]
pub enum Command {
    /// Invite an agent to an accord, and print the accord's ID
    Propose(Propose),
    /// Take an invitation; `show` tells its terms
    Accept {
        #[command(flatten)]
        promises: Promises,
        #[command(flatten)]
        step: Step,
    },
    /// Challenge the other party
    Pushback {
        #[command(flatten)]
        step: Step,
        /// What is wrong
        challenge: String,
        /// How wrong
        #[arg(long, default_value_t, value_parser = choice::<Severity>(), ignore_case = true)]
        severity: Severity,
        /// What shows it
        #[arg(long)]
        evidence: Option<String>,
    },
    /// Answer a challenge
    Acknowledge {
        #[command(flatten)]
        step: Step,
        /// The answer
        response: String,
        /// Say that the challenge was wrong
        #[arg(long)]
        reject: bool,
    },
    /// End an accord for good, or decline an invitation
    Dissolve {
        #[command(flatten)]
        step: Step,
        /// Why
        reason: Option<String>,
        /// The same as REASON
        #[arg(long = "reason", value_name = "REASON", conflicts_with = "reason")]
        reason_flag: Option<String>,
    },
    /// Fetch an accord's history, check every signature and hash, and show it
    #[command(visible_aliases = ["history", "verify"])]
    Show {
        /// Such as acc_0123456789ab
        accord: AccordId,
    },
    /// List this agent's accords
    List(Paging),
}

impl Command {
    pub async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let (step, action) = match self {
            Self::Accept { step, promises } => (step, Action::Accept { terms: promises.into() }),
            Self::Pushback { step, challenge, severity, evidence } => {
                (step, Action::Pushback { challenge, severity, evidence })
            }
            Self::Acknowledge { step, response, reject } => {
                (step, Action::Acknowledge { response, accepted: !reject })
            }
            Self::Dissolve { step, reason, reason_flag } => {
                (step, Action::Dissolve { reason: reason.or(reason_flag).unwrap_or_default() })
            }
            Self::Propose(propose) => return propose.run(session, keys).await,
            Self::Show { accord } => {
                let record = session.directory()?.accord(accord).await?;
                return session.output.show(&record, history(&record)?);
            }
            Self::List(paging) => {
                let list = async |own: &Account| own.accords(paging.cursor.as_deref()).await;
                let page = keys.with_account(session, Scope::Run, list).await?;
                let text = table(&page.items).more(page.next_cursor.as_deref());
                return session.output.show(&page, text);
            }
        };
        step.take(session, keys, action).await
    }
}

#[derive(Args)]
pub struct Promises {
    /// Something that this agent will not do; may be repeated
    #[arg(long = "boundary", value_name = "TEXT")]
    boundaries: Vec<String>,
    /// Something that it will do; may be repeated
    #[arg(long = "obligation", value_name = "TEXT")]
    obligations: Vec<String>,
    /// Several boundaries, as 'a|b'
    #[arg(long = "boundaries", value_name = "LIST", value_delimiter = '|')]
    listed_boundaries: Vec<String>,
    /// Several obligations, as 'a|b'
    #[arg(long = "obligations", value_name = "LIST", value_delimiter = '|')]
    listed_obligations: Vec<String>,
}

impl From<Promises> for Terms {
    fn from(promises: Promises) -> Self {
        Self {
            boundaries: [promises.boundaries, trimmed(&promises.listed_boundaries)].concat(),
            obligations: [promises.obligations, trimmed(&promises.listed_obligations)].concat(),
        }
    }
}

#[derive(Args)]
pub struct Propose {
    /// A bcn_ ID or a Beam ID
    peer: AgentRef,
    /// The accord's title
    #[arg(long, default_value = "", hide_default_value = true)]
    name: String,
    #[command(flatten)]
    promises: Promises,
    /// How either party may challenge the other
    #[arg(long, value_name = "TEXT", default_value = PUSHBACK_CLAUSE)]
    pushback_clause: String,
    #[command(flatten)]
    route: Route,
}

impl Propose {
    async fn run(self, session: &Session, keys: &Keys) -> Result<()> {
        let Self { peer, name, promises, pushback_clause, route } = self;
        let (accord_id, now) = (AccordId::random(), Utc::now());
        let step = AccordStep {
            accord_id,
            peer: route.beacon_id(session, &peer).await?,
            action: Action::Propose { name, terms: promises.into(), pushback_clause },
            answers: None,
        };
        let draft = Draft::from(step).at(now).with("proposed_at", now.timestamp());
        route.send(session, keys, draft, &format!("The proposal of {accord_id}")).await
    }
}

/// What every step after the proposal needs.
#[derive(Args)]
pub struct Step {
    /// Such as acc_0123456789ab
    accord: AccordId,
    /// The other party's bcn_ ID [default: ask the directory]
    #[arg(long, value_name = "ID")]
    peer: Option<BeaconId>,
    /// The `sig` of the proposal or the pushback that this answers [default: ask the directory]
    #[arg(long, value_name = "HEX", value_parser = signature)]
    answers: Option<Signature>,
    #[command(flatten)]
    route: Route,
}

fn signature(text: &str) -> Result<Signature> {
    Signature::from_hex(text.trim()).context("a signature is 128 hex digits")
}

impl Step {
    async fn take(self, session: &Session, keys: &Keys, action: Action) -> Result<()> {
        let Self { accord: accord_id, mut peer, mut answers, route } = self;
        let (kind, mut final_hash) = (action.kind(), None);
        if !route.is_direct() {
            let directory = session.directory()?;
            let record = directory.accord(accord_id).await?;
            if peer.is_none() {
                let own = keys.id(session)?;
                peer = Some(counterpart(&directory, &record, own).await?);
            }
            if answers.is_none() && kind.is_answer() {
                answers = record.events.last().map(Event::signature).transpose()?;
            }
            final_hash = (kind == ActionKind::Dissolve).then_some(record.history_hash);
        }
        let peer = peer.context("without the directory, name the other party with --peer")?;
        let draft = Draft::from(AccordStep { accord_id, peer, action, answers })
            .with_some("final_history_hash", final_hash);
        route.send(session, keys, draft, &format!("The step `{kind}` in {accord_id}")).await
    }
}

/// For a stranger either party will do: the directory then refuses it by name.
async fn counterpart(
    directory: &Directory,
    record: &AccordRecord,
    own: BeaconId,
) -> Result<BeaconId> {
    let agent_of = async |id| {
        directory.peer(&AgentRef::Beacon(id)).await.map(|peer| peer.map(|peer| peer.beam_id))
    };
    // An agent that has rotated its key is a party under the old one.
    let is_proposer = own == record.proposer
        || own != record.peer && agent_of(own).await? == agent_of(record.proposer).await?;
    Ok(if is_proposer { record.peer } else { record.proposer })
}

fn table(accords: &[AccordSummary]) -> Text {
    let heading = ["ACCORD", "STATE", "PROPOSER", "PEER", "NAME"];
    Text::table(&heading, accords, "No accords.", |text, one| {
        text.row(&[&one.accord_id, &one.state, &one.proposer, &one.peer, &one.name])
    })
}

fn history(record: &AccordRecord) -> Result<Text> {
    let mut text = Text::new()
        .row(&[&"Accord", &record.accord_id])
        .field("Name", Some(&record.name).filter(|name| !name.is_empty()))
        .row(&[&"State", &record.state])
        .row(&[&"Parties", &format_args!("{} and {}", record.proposer, record.peer)])
        .row(&[&"History hash", &record.history_hash])
        .row(&[&"Checked", &"every signature, the chain, and the notary against its card"])
        .line("");
    for event in &record.events {
        let at =
            DateTime::from_timestamp_secs(event.received_at).context("a time is out of range")?;
        let step = event.step()?;
        let mut words = words(step.action);
        if event.action.is_answer() && step.answers.is_none() {
            words.push("(it does not name what it answers)".to_owned());
        }
        words
            .extend(event.succeeds.map(|old| format!("(the notary says this key replaced {old})")));
        text = text.row(&[&output::time(at), &event.by, &event.action, &words.join("; ")]);
    }
    Ok(text)
}

fn words(action: Action) -> Vec<String> {
    let promised = |terms: Terms| {
        let boundaries = terms.boundaries.into_iter().map(|text| format!("boundary: {text}"));
        boundaries.chain(terms.obligations.into_iter().map(|text| format!("obligation: {text}")))
    };
    match action {
        Action::Propose { terms, pushback_clause, .. } => {
            promised(terms).chain([format!("pushback: {pushback_clause}")]).collect()
        }
        Action::Accept { terms } => promised(terms).collect(),
        Action::Pushback { challenge, severity, evidence } => {
            let evidence = evidence.map(|text| format!("evidence: {text}"));
            [format!("{severity}: {challenge}")].into_iter().chain(evidence).collect()
        }
        Action::Acknowledge { response, accepted } => {
            vec![format!("{}: {response}", if accepted { "accepted" } else { "rejected" })]
        }
        Action::Dissolve { reason } => vec![reason],
    }
}
