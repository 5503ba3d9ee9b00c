//! Who may write to whom, and in whose name.

mod blocking;
mod delegating;
mod delegation;
mod pattern;
mod rule;
mod rulebook;
mod store;
mod terms;

use std::{sync::Arc, time::Duration};

use beam_protocol::{BeamId, VerifiedIntent};
pub use blocking::Blocks;
pub use delegation::{Delegation, DelegationView};
pub use pattern::{IntentPattern, SenderPattern};
pub use rule::{Holder, RuleView};
pub(super) use store::end_delegations;
pub use terms::{RuleRequest, RuleSpec};

use self::rule::{Decision, Policy, Rule};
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
        let org_rules = match recipient.beam_id.org().filter(|_| recipient.under_org_rules) {
            Some(org) => Some(self.rules_of_org(org).await?),
            None => None,
        };
        for rules in org_rules.into_iter().chain([self.rules_of(&recipient.beam_id).await?]) {
            let policy = Policy { rules: &rules, intent: request.name };
            if source.is_some() && policy.denies(&sender.beam_id) {
                return Err(excluded(policy, sender, recipient));
            }
            self.check_admitted(policy, source.as_deref().unwrap_or(sender), recipient).await?;
        }
        Ok(())
    }

    async fn check_admitted(
        &self,
        policy: Policy<'_>,
        sender: &Account,
        recipient: &Account,
    ) -> Result<()> {
        if policy.rules.is_empty() {
            return Ok(());
        }
        let bar = match policy.decision(&sender.beam_id, self.orgs.speaks_for_org(sender).await?) {
            Decision::Granted => return Ok(()),
            Decision::Refused => return Err(excluded(policy, sender, recipient)),
            Decision::NeedsTrust(bar) => bar,
        };
        // Mail can outlive its sender.
        let score = if sender.deleted {
            0.0
        } else {
            self.agents.whole_record(&sender.beam_id).await?.trust_score
        };
        if score >= bar {
            return Ok(());
        }
        let refusal = ErrorCode::Forbidden.because(format!(
            "{} takes this intent from a trust score of {bar} up, and {} has {score}: a verified \
             domain and steady heartbeats raise it",
            recipient.beam_id, sender.beam_id
        ));
        Err(refusal.by_rules(policy.rules_against(&sender.beam_id)))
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

/// The sender hears the same for any rule, or the lack of one: they are the recipient's business.
fn excluded(policy: Policy<'_>, sender: &Account, recipient: &Account) -> Refusal {
    let refusal = ErrorCode::Forbidden.because(format!(
        "the rules of {} do not admit this intent from {}: ask its owner to allow it",
        recipient.beam_id, sender.beam_id
    ));
    refusal.by_rules(policy.rules_against(&sender.beam_id))
}
