//! Blocking: the ordinary rule that denies one sender every intent.

use std::sync::Arc;

use beam_protocol::{BeamId, api::Effect};

use super::{
    Access, RuleSpec,
    pattern::{ANY, IntentPattern, SenderPattern},
    rule::{Holder, Policy, Rule},
};
use crate::{directory::auth::Caller, platform::error::Result};

/// A recipient's rules, as far as they shut senders out altogether.
pub struct Blocks(Arc<[Rule]>);

impl Blocks {
    /// Also by a rule for its org, or for everyone.
    pub fn cover(&self, sender: &BeamId) -> bool {
        Policy { rules: &self.0, intent: ANY }.denies(sender)
    }

    pub fn name(&self, sender: &BeamId) -> bool {
        self.named().any(|named| named == sender)
    }

    /// Those that are blocked by name.
    pub fn named(&self) -> impl Iterator<Item = &BeamId> {
        self.0.iter().filter_map(|rule| match &rule.terms.senders {
            SenderPattern::Agent(sender) if rule.terms == block_of(sender) => Some(sender),
            _ => None,
        })
    }
}

impl Access {
    pub async fn blocks_of(&self, recipient: &BeamId) -> Result<Blocks> {
        self.rules_of(recipient).await.map(Blocks)
    }

    pub async fn block(&self, caller: &Caller, sender: &BeamId) -> Result<()> {
        self.add_rule(caller, Holder::Agent(caller.id().clone()), block_of(sender)).await.map(drop)
    }

    /// Leaves any wider rule in place.
    pub async fn unblock(&self, caller: &Caller, sender: &BeamId) -> Result<()> {
        let (rules, block) = (self.rules_of(caller.id()).await?, block_of(sender));
        match rules.iter().find(|rule| rule.terms == block) {
            Some(rule) => self.remove_rule(caller, &rule.holder, rule.id).await,
            None => Ok(()),
        }
    }
}

fn block_of(sender: &BeamId) -> RuleSpec {
    let senders = SenderPattern::Agent(sender.clone());
    RuleSpec { intents: IntentPattern::all(), senders, effect: Effect::Deny, min_trust: None }
}
