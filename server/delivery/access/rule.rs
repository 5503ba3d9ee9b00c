//! The rules of a recipient or of its org, and what they say about one sender.

use beam_protocol::{
    Address, BeamId, IdError, OrgName,
    api::{self, Effect},
};
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{RuleSpec, pattern::SenderPattern};

/// Whose rule it is.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = RuleHolder)]
pub enum Holder {
    #[serde(rename = "targetBeamId")]
    #[schema(value_type = String)]
    Agent(BeamId),
    /// It holds for every member.
    #[serde(rename = "org")]
    #[schema(value_type = String)]
    Org(OrgName),
}

impl Holder {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Agent(id) => id.as_str(),
            Self::Org(name) => name.as_str(),
        }
    }
}

impl TryFrom<String> for Holder {
    type Error = IdError;

    fn try_from(text: String) -> Result<Self, IdError> {
        if text.contains('@') { text.parse().map(Self::Agent) } else { text.parse().map(Self::Org) }
    }
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Rule {
    pub id: Uuid,
    #[sqlx(try_from = "String")]
    pub holder: Holder,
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
    pub(super) rule: api::Rule,
    #[serde(flatten)]
    holder: Holder,
    created_at: DateTime<Utc>,
}

impl Rule {
    pub(super) fn view(&self) -> RuleView {
        let RuleSpec { intents, senders, effect, min_trust } = &self.terms;
        let mut rule =
            api::Rule::new(self.id, *effect, senders.to_string(), intents.as_str().to_owned());
        rule.min_trust = *min_trust;
        RuleView { rule, holder: self.holder.clone(), created_at: self.created_at }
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

/// What a sender is, beside its ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The org in its ID vouches for it.
    Member,
    /// Its org is claimed without it, or it has none.
    Outsider,
    Remote,
}

/// The rules that concern one intent.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub rules: &'a [Rule],
    pub intent: &'a str,
}

impl<'a> Policy<'a> {
    /// Names the rules for which `sender` is refused: one that denies it, or else those that allow
    /// only others.
    pub fn rules_against(self, sender: &BeamId) -> String {
        const NAMED: usize = 3;

        let name = |rule: &Rule| format!("{} ({})", rule.id, rule.terms);
        let holder = match self.rules.first().map(|rule| &rule.holder) {
            Some(Holder::Org(org)) => format!("the org {org}"),
            holder => holder.map(Holder::as_str).unwrap_or_default().to_owned(),
        };
        if let Some(denial) = self.denial_of(sender) {
            return format!("{holder} has the rule {}", name(denial));
        }
        let mut allowing = self.with(Effect::Allow);
        let mut named: Vec<_> = allowing.by_ref().take(NAMED).map(name).collect();
        named.extend(
            Some(allowing.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")),
        );
        format!("no rule of {holder} admits {sender}: it has only {}", named.join(", "))
    }

    /// A deny rule for an org holds for members and others alike.
    pub fn denies(self, sender: &BeamId) -> bool {
        self.denial_of(sender).is_some()
    }

    /// For an agent of this directory that has an address.
    pub fn denies_by_name(self, address: &Address) -> bool {
        self.with(Effect::Deny).any(|rule| rule.terms.senders.names(address))
    }

    pub fn decision(self, sender: &BeamId, standing: Standing) -> Decision {
        if self.denies(sender) {
            return Decision::Refused;
        }
        // To let other directories in shuts no local agent out.
        let counts =
            |senders: &SenderPattern| standing == Standing::Remote || !senders.is_for_remote();
        if !self.with(Effect::Allow).any(|rule| counts(&rule.terms.senders)) {
            return Decision::Granted;
        }
        let is_org = |senders: &SenderPattern| matches!(senders, SenderPattern::Org(_));
        self.by_lowest_bar(sender, |senders| {
            counts(senders) && (standing != Standing::Outsider || !is_org(senders))
        })
    }

    /// What the rules for other directories say of a stand-in. With none, it is refused.
    pub fn opening(self, stand_in: &BeamId) -> Decision {
        self.by_lowest_bar(stand_in, SenderPattern::is_for_remote)
    }

    fn by_lowest_bar(self, sender: &BeamId, counts: impl Fn(&SenderPattern) -> bool) -> Decision {
        let lowest_bar = self
            .with(Effect::Allow)
            .map(|rule| &rule.terms)
            .filter(|terms| counts(&terms.senders) && terms.senders.includes(sender))
            .map(|terms| terms.min_trust.unwrap_or_default())
            .min_by(f64::total_cmp);
        match lowest_bar {
            None => Decision::Refused,
            Some(bar) if bar > 0.0 => Decision::NeedsTrust(bar),
            Some(_) => Decision::Granted,
        }
    }

    fn denial_of(self, sender: &BeamId) -> Option<&'a Rule> {
        self.with(Effect::Deny).find(|rule| rule.terms.senders.includes(sender))
    }

    fn with(self, effect: Effect) -> impl Iterator<Item = &'a Rule> {
        let applies =
            move |terms: &RuleSpec| terms.effect == effect && terms.intents.covers(self.intent);
        self.rules.iter().filter(move |rule| applies(&rule.terms))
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
        Rule {
            id: Uuid::nil(),
            holder: Holder::Agent(BeamId::echo()),
            terms,
            created_at: DateTime::UNIX_EPOCH,
        }
    }

    fn clara_paying(rules: &[Rule], speaks_for_org: bool) -> Decision {
        let standing = if speaks_for_org { Standing::Member } else { Standing::Outsider };
        Policy { rules, intent: "pay" }.decision(&CLARA.parse().unwrap(), standing)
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
