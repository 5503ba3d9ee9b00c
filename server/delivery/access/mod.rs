//! Who may write to whom, and in whose name.

mod blocking;
mod delegating;
mod delegation;
mod pattern;
mod rule;
mod rulebook;
mod store;
mod terms;

use std::{iter, sync::Arc, time::Duration};

use beam_protocol::{AgentName, BeamId, VerifiedIntent};
pub use blocking::Blocks;
pub use delegation::{Delegation, DelegationView};
pub use pattern::{IntentPattern, SenderPattern};
pub use rule::{Holder, RuleView};
pub(super) use store::end_delegations;
pub use terms::{RuleRequest, RuleSpec};

use self::rule::{Decision, Policy, Rule, Standing};
use crate::{
    directory::{
        agents::{Account, Agents},
        orgs::Orgs,
    },
    platform::{
        Platform,
        cache::Cache,
        changes::Change,
        error::{Because, ErrorCode, Refusal, Result},
        memory::Part,
        tasks::{Job, RunsOn},
    },
};

/// All that rules and delegations look at in an intent.
#[derive(Debug, Clone, Copy)]
pub struct AccessRequest<'a> {
    pub name: &'a str,
    pub on_behalf_of: Option<&'a BeamId>,
}

impl<'a> From<&'a VerifiedIntent> for AccessRequest<'a> {
    fn from(intent: &'a VerifiedIntent) -> Self {
        Self { name: &intent.header().name, on_behalf_of: intent.on_behalf_of() }
    }
}

/// Why rules keep a sender out.
enum Shortfall {
    NoRule,
    Trust { bar: f64, score: f64 },
}

pub struct Access {
    platform: Platform,
    agents: Arc<Agents>,
    orgs: Arc<Orgs>,
    /// By recipient.
    rules: Cache<BeamId, Arc<[Rule]>>,
    org_rules: Cache<String, Arc<[Rule]>>,
    /// By source. Some may have expired since they were loaded.
    delegations: Cache<BeamId, Arc<[Delegation]>>,
}

impl Access {
    pub fn start(platform: &Platform, agents: &Arc<Agents>, orgs: &Arc<Orgs>) -> Arc<Self> {
        let period = Duration::from_secs(600);
        let job = Job { name: "forget_expired_delegations", period, runs_on: RunsOn::OneNode };
        job.start(platform, platform, |platform| async move {
            store::forget_expired(platform.db.pool(), platform.clock.now()).await
        });
        let (changes, capacity) = (&platform.changes, platform.memory.bytes_for(Part::SmallCache));
        let bytes_of_rules = |all: &Arc<[Rule]>| all.iter().map(Rule::bytes).sum();
        Arc::new(Self {
            platform: platform.clone(),
            agents: agents.clone(),
            orgs: orgs.clone(),
            rules: Cache::per_account(changes, capacity, bytes_of_rules),
            org_rules: Cache::new(changes, capacity / 2, Change::org, bytes_of_rules),
            delegations: Cache::<_, Arc<[Delegation]>>::per_account(changes, capacity / 2, |all| {
                all.iter().map(Delegation::bytes).sum()
            }),
        })
    }

    /// Refuses an intent that the rules of the recipient or of its org exclude, or that claims to speak
    /// for an agent that has not allowed it. This runs for every frame, so all that it reads is cached.
    pub async fn check(
        &self,
        sender: &Account,
        recipient: &Account,
        request: AccessRequest<'_>,
    ) -> Result<()> {
        let source = match request.on_behalf_of {
            Some(source) => Some(self.delegator(source, &sender.beam_id, request.name).await?),
            None => None,
        };
        let on_whose_word = source.as_deref().unwrap_or(sender);
        if let Some(org) = recipient.beam_id.org().filter(|_| recipient.under_org_rules) {
            let policy = Policy { rules: &self.rules_of_org(org).await?, intent: request.name };
            // The speaker too, or any member could open the org to a stranger by delegating to it.
            for agent in iter::once(sender).chain(source.as_deref()) {
                if self.shortfall(policy, agent).await?.is_some() {
                    return Err(excluded(policy, agent, recipient));
                }
            }
        }
        let policy =
            Policy { rules: &self.rules_of(&recipient.beam_id).await?, intent: request.name };
        if source.is_some() && policy.denies(&sender.beam_id) {
            return Err(excluded(policy, sender, recipient));
        }
        match self.shortfall(policy, on_whose_word).await? {
            None if sender.remote => Box::pin(self.check_opened(sender, recipient, policy)).await,
            None => Ok(()),
            Some(Shortfall::NoRule) => Err(excluded(policy, on_whose_word, recipient)),
            Some(Shortfall::Trust { bar, score }) => {
                let refusal = ErrorCode::Forbidden.because(format!(
                    "{} takes this intent from a trust score of {bar} up, and {} has {score}: a \
                     verified domain and steady heartbeats raise it",
                    recipient.beam_id,
                    name_of(on_whose_word)
                ));
                Err(refusal.by_rules(policy.rules_against(&on_whose_word.beam_id)))
            }
        }
    }

    /// To turn federation on opens no agent: its `own` rules or its org's must let the sender in.
    async fn check_opened(
        &self,
        sender: &Account,
        recipient: &Account,
        own: Policy<'_>,
    ) -> Result<()> {
        let of_org = match recipient.beam_id.org().filter(|_| recipient.under_org_rules) {
            Some(org) => self.rules_of_org(org).await?,
            None => Arc::default(),
        };
        for policy in [own, Policy { rules: &of_org, ..own }] {
            if self.falls_short(policy.opening(&sender.beam_id), sender).await?.is_none() {
                return Ok(());
            }
        }
        let rules = format!(
            "no rule of {} or of its org allows {} by its address",
            recipient.beam_id,
            name_of(sender)
        );
        Err(excluded(own, sender, recipient).by_rules(rules))
    }

    /// `None` if `policy` admits `sender`.
    async fn shortfall(&self, policy: Policy<'_>, sender: &Account) -> Result<Option<Shortfall>> {
        if policy.rules.is_empty() {
            return Ok(None);
        }
        let standing = match sender.remote {
            true => Standing::Remote,
            false if sender.address().is_some_and(|own| policy.denies_by_name(&own)) => {
                return Ok(Some(Shortfall::NoRule));
            }
            false if self.orgs.speaks_for_org(sender).await? => Standing::Member,
            false => Standing::Outsider,
        };
        self.falls_short(policy.decision(&sender.beam_id, standing), sender).await
    }

    async fn falls_short(&self, decision: Decision, sender: &Account) -> Result<Option<Shortfall>> {
        let bar = match decision {
            Decision::Granted => return Ok(None),
            Decision::Refused => return Ok(Some(Shortfall::NoRule)),
            Decision::NeedsTrust(bar) => bar,
        };
        let score = self.agents.trust_of(sender).await?;
        Ok((score < bar).then_some(Shortfall::Trust { bar, score }))
    }

    /// The account of `source`, provided that it lets `speaker` send `intent` in its name.
    async fn delegator(
        &self,
        source: &BeamId,
        speaker: &BeamId,
        intent: &str,
    ) -> Result<Arc<Account>> {
        let undelegated = || {
            ErrorCode::Forbidden.because(format!(
                "{source} has no delegation in force that lets {speaker} send this intent for it"
            ))
        };
        let account = self.agents.account_or_tombstone(source).await?;
        let account = account.filter(|account| !account.deleted).ok_or_else(undelegated)?;
        account.check_not_suspended()?;

        let now = self.platform.clock.now();
        let load =
            || async { Ok(store::given_by(self.platform.db.pool(), source, now).await?.into()) };
        let given = self.delegations.get(source, load).await?;
        let permitted = given.iter().any(|delegation| delegation.permits(speaker, intent, now));
        permitted.then_some(account).ok_or_else(undelegated)
    }

    /// The oldest first.
    async fn rules_of(&self, recipient: &BeamId) -> Result<Arc<[Rule]>> {
        self.rules.get(recipient, || self.load_rules(Holder::Agent(recipient.clone()))).await
    }

    async fn rules_of_org(&self, org: &str) -> Result<Arc<[Rule]>> {
        let load = || async {
            self.load_rules(Holder::Org(org.parse().map_err(Refusal::internal)?)).await
        };
        self.org_rules.get(&org.to_owned(), load).await
    }

    async fn load_rules(&self, holder: Holder) -> Result<Arc<[Rule]>> {
        Ok(store::rules_of(self.platform.db.pool(), &holder).await?.into())
    }
}

/// A stand-in's ID means nothing to the agent behind it.
fn name_of(sender: &Account) -> AgentName {
    sender
        .address()
        .filter(|_| sender.remote)
        .map_or_else(|| sender.beam_id.clone().into(), Into::into)
}

/// The sender hears the same for any rule, or the lack of one: they are the recipient's business.
fn excluded(policy: Policy<'_>, sender: &Account, recipient: &Account) -> Refusal {
    let refusal = ErrorCode::Forbidden.because(format!(
        "the rules for {} do not admit this intent from {}: ask its owner to allow it",
        recipient.beam_id,
        name_of(sender)
    ));
    refusal.by_rules(policy.rules_against(&sender.beam_id))
}
