//! A recipient's rules, and what they say about one sender.

use beam_protocol::{
    BeamId,
    api::{self, Effect},
};
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::pattern::{IntentPattern, SenderPattern};

/// What a rule says.
#[derive(Debug, Clone, PartialEq, sqlx::FromRow)]
pub struct RuleSpec {
    pub intents: IntentPattern,
    #[sqlx(try_from = "String")]
    pub senders: SenderPattern,
    pub effect: Effect,
    pub min_trust: Option<f64>,
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Rule {
    pub id: Uuid,
    #[sqlx(try_from = "String")]
    pub recipient: BeamId,
    #[sqlx(flatten)]
    pub terms: RuleSpec,
    pub created_at: DateTime<Utc>,
}

/// A rule as the API and the audit log show it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Rule)]
pub struct RuleView {
    #[serde(flatten)]
    rule: api::Rule,
    #[schema(value_type = String)]
    target_beam_id: BeamId,
    created_at: DateTime<Utc>,
}

impl Rule {
    pub fn view(&self) -> RuleView {
        let RuleSpec { intents, senders, effect, min_trust } = &self.terms;
        let mut rule =
            api::Rule::new(self.id, *effect, senders.to_string(), intents.as_str().to_owned());
        rule.min_trust = *min_trust;
        RuleView { rule, target_beam_id: self.recipient.clone(), created_at: self.created_at }
    }

    pub fn bytes(&self) -> usize {
        const TWO_ADDRESSES: usize = 128;
        size_of::<Self>() + TWO_ADDRESSES + self.terms.intents.as_str().len()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Decision {
    Granted,
    /// Granted to a sender with at least this score.
    NeedsTrust(f64),
    Refused,
}

/// The rules that concern one intent.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub rules: &'a [Rule],
    pub intent: &'a str,
}

impl<'a> Policy<'a> {
    /// A deny rule for an org holds for members and others alike.
    pub fn denies(self, sender: &BeamId) -> bool {
        self.with(Effect::Deny).any(|terms| terms.senders.includes(sender))
    }

    /// `speaks_for_org` is false for an agent whose org is claimed without it.
    pub fn decision(self, sender: &BeamId, speaks_for_org: bool) -> Decision {
        if self.denies(sender) {
            return Decision::Refused;
        }
        if self.with(Effect::Allow).next().is_none() {
            return Decision::Granted;
        }
        let lowest_bar = self
            .with(Effect::Allow)
            .filter(|terms| terms.senders.includes(sender))
            .filter(|terms| speaks_for_org || !matches!(terms.senders, SenderPattern::Org(_)))
            .map(|terms| terms.min_trust.unwrap_or_default())
            .min_by(f64::total_cmp);
        match lowest_bar {
            None => Decision::Refused,
            Some(bar) if bar > 0.0 => Decision::NeedsTrust(bar),
            Some(_) => Decision::Granted,
        }
    }

    fn with(self, effect: Effect) -> impl Iterator<Item = &'a RuleSpec> {
        let all = self.rules.iter().map(|rule| &rule.terms);
        all.filter(move |terms| terms.effect == effect && terms.intents.covers(self.intent))
    }
}

#[cfg(test)]
mod tests {
    use super::{Decision::*, Effect::*, *};

    const CLARA: &str = "clara@acme.beam.directory";
    const ACME: &str = "*@acme.beam.directory";

    fn rule(effect: Effect, intents: &str, senders: &str, min_trust: Option<f64>) -> Rule {
        let intents = serde_json::from_value(intents.into()).unwrap();
        let terms = RuleSpec { intents, senders: senders.parse().unwrap(), effect, min_trust };
        Rule { id: Uuid::nil(), recipient: BeamId::echo(), terms, created_at: DateTime::UNIX_EPOCH }
    }

    fn clara_paying(rules: &[Rule], speaks_for_org: bool) -> Decision {
        Policy { rules, intent: "pay" }.decision(&CLARA.parse().unwrap(), speaks_for_org)
    }

    #[test]
    fn only_an_allow_rule_for_the_intent_shuts_others_out() {
        let sam = "sam@beam.directory";
        assert_eq!(clara_paying(&[], true), Granted);
        assert_eq!(clara_paying(&[rule(Deny, "*", sam, None)], true), Granted);
        assert_eq!(clara_paying(&[rule(Allow, "book", sam, None)], true), Granted);
        assert_eq!(clara_paying(&[rule(Allow, "pay", sam, None)], true), Refused);
        assert_eq!(clara_paying(&[rule(Allow, "*", sam, None)], true), Refused);
    }

    #[test]
    fn a_deny_wins_over_a_narrower_allow() {
        let rules = [rule(Allow, "pay", CLARA, None), rule(Deny, "*", "*", None)];
        assert_eq!(clara_paying(&rules, true), Refused);
    }

    #[test]
    fn the_lowest_bar_that_applies_counts() {
        let rules = [
            rule(Allow, "*", "*", Some(0.8)),
            rule(Allow, "pay", ACME, Some(0.4)),
            rule(Allow, "book", CLARA, None),
        ];
        assert_eq!(clara_paying(&rules, true), NeedsTrust(0.4));
        assert_eq!(clara_paying(&rules, false), NeedsTrust(0.8));
    }

    #[test]
    fn an_outsider_gets_its_orgs_denials_but_not_its_permissions() {
        assert_eq!(clara_paying(&[rule(Allow, "*", ACME, None)], false), Refused);
        assert_eq!(clara_paying(&[rule(Deny, "*", ACME, None)], false), Refused);
        assert_eq!(clara_paying(&[rule(Allow, "*", CLARA, None)], false), Granted);
    }
}
