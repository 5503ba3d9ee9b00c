//! The YAML file that says what an org should be like.
//!
//! It is read into the types that the directory's own routes take. So whatever the directory would
//! refuse is found here, with its line, and what it would store differently is already tidied.

mod yaml;

use std::{collections::HashSet, env, path::PathBuf};

use beam_protocol::{
    BeamId, OrgName,
    api::{Effect, Visibility},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use serde_saphyr::Spanned;
use url::Url;

use self::yaml::{Entries, OneOrMany, WrittenScore};
use crate::{
    delivery::{IntentPattern, RuleRequest, RuleSpec, SenderPattern},
    directory::agents::{Capabilities, Examples, Profile, ProfileChanges},
    platform::{
        limits::MAX_PER_AGENT,
        text::{Text, WebUrl, present},
    },
};

/// An org as its file states it.
#[derive(Debug)]
#[non_exhaustive]
pub struct OrgFile {
    /// The org.
    pub org: OrgName,
    /// The agent that owns it, which need not be among the `agents`.
    pub owner: BeamId,
    /// Where the file names the owner, counted from 1.
    pub owner_line: u64,
    /// The folder of the identity files, from the file's own.
    pub identities: PathBuf,
    /// `None` leaves it as it is.
    pub private: Option<bool>,
    /// Those for every member.
    pub rules: Vec<StatedRule>,
    /// Its members, in the file's order.
    pub agents: Vec<StatedAgent>,
}

/// An agent as an org's file states it.
#[derive(Debug)]
#[non_exhaustive]
pub struct StatedAgent {
    /// Its address.
    pub id: BeamId,
    /// Where the file names it, counted from 1.
    pub line: u64,
    /// The fields that the file has, by their names in the API and as the directory would store them.
    pub profile: Map<String, Value>,
    /// Its own rules.
    pub rules: Vec<StatedRule>,
    /// Where its intents are posted.
    pub webhook: Option<Url>,
}

/// A rule, spelled as the directory lists it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct StatedRule {
    /// What it does.
    pub effect: Effect,
    /// The senders that it matches.
    pub allowed_from: String,
    /// The name of the intents that it covers, or `*`.
    pub intent_type: String,
    /// The trust score that a sender must reach.
    pub min_trust: Option<f64>,
}

/// What is wrong in an org's file.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct Mistake {
    /// Counted from 1.
    pub line: u64,
    /// The cause and the cure.
    pub message: String,
}

impl Mistake {
    fn at<T>(place: &Spanned<T>, message: impl ToString) -> Self {
        Self { line: place.referenced.line(), message: message.to_string() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    org: OrgName,
    owner: Spanned<String>,
    identities: PathBuf,
    private: Option<bool>,
    rules: Option<Vec<Spanned<WrittenRule>>>,
    agents: Option<Entries<Option<WrittenAgent>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct WrittenAgent {
    #[serde(alias = "display_name", deserialize_with = "present")]
    display_name: Option<Option<Text<200>>>,
    #[serde(deserialize_with = "present")]
    description: Option<Option<Text<4000>>>,
    #[serde(deserialize_with = "present")]
    capabilities: Option<Option<OneOrMany>>,
    #[serde(deserialize_with = "present")]
    examples: Option<Option<OneOrMany>>,
    #[serde(alias = "logo_url", deserialize_with = "present")]
    logo_url: Option<Option<WebUrl>>,
    #[serde(deserialize_with = "present")]
    website: Option<Option<WebUrl>>,
    #[serde(deserialize_with = "present")]
    visibility: Option<Option<Visibility>>,
    rules: Option<Vec<Spanned<WrittenRule>>>,
    webhook: Option<WebUrl>,
}

/// Unlike a request, it may leave out the intent, and may have no field that would be ignored.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenRule {
    #[serde(alias = "allowed_from")]
    allowed_from: Spanned<String>,
    #[serde(alias = "intent_type", default = "IntentPattern::all")]
    intent_type: IntentPattern,
    effect: Option<Effect>,
    #[serde(alias = "min_trust")]
    min_trust: Option<WrittenScore>,
}

impl OrgFile {
    /// Reads the text of a file, and reports its first mistake.
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let Written { org, owner, identities, private, rules, agents } = yaml::parse(text)?;
        let (mut stated, mut seen) = (Vec::new(), HashSet::new());
        for (name, agent) in agents.map(|entries| entries.0).unwrap_or_default() {
            let id = address(&name, &org)?;
            if id.org() != Some(org.as_str()) {
                return Err(Mistake::at(&name, format_args!("{id} is no ID in the org {org}")));
            }
            if !seen.insert(id.clone()) {
                return Err(Mistake::at(&name, format_args!("{id} is listed twice")));
            }
            stated.push(agent.unwrap_or_default().into_stated(&org, id, name.referenced.line())?);
        }
        let identities = match (identities.strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => identities,
        };
        let (owner_line, owner) = (owner.referenced.line(), address(&owner, &org)?);
        let rules = stated_rules(rules, &org)?;
        Ok(Self { org, owner, owner_line, identities, private, rules, agents: stated })
    }
}

impl StatedAgent {
    /// Whether the file says nothing of it but its name.
    pub fn is_only_named(&self) -> bool {
        self.profile.is_empty() && self.rules.is_empty() && self.webhook.is_none()
    }
}

impl WrittenAgent {
    fn into_stated(self, org: &OrgName, id: BeamId, line: u64) -> Result<StatedAgent, Mistake> {
        let changes = ProfileChanges {
            display_name: self.display_name,
            capabilities: list(self.capabilities, |written| {
                written.parsed::<100, Capabilities>(&[','])
            })?,
            // A block of text ends with a line break that nobody means.
            description: self.description.map(|text| text.map(Text::into_trimmed)),
            examples: list(self.examples, |written| written.parsed::<300, Examples>(&[]))?,
            logo_url: self.logo_url,
            website: self.website,
            visibility: self.visibility,
        };
        let stored = json!(changes.applied_to(&id, &Profile::named(id.agent())));
        let profile =
            changes.mentioned().map(|field| (field.to_owned(), stored[field].clone())).collect();
        let (rules, webhook) = (stated_rules(self.rules, org)?, self.webhook.map(|url| url.url));
        Ok(StatedAgent { id, line, profile, rules, webhook })
    }
}

/// Keeps apart a list that is left out, one that is empty, and one that has items.
fn list<T>(
    written: Option<Option<OneOrMany>>,
    parse: impl Fn(OneOrMany) -> Result<T, Mistake>,
) -> Result<Option<Option<T>>, Mistake> {
    written.map(|items| items.map(parse).transpose()).transpose()
}

/// A whole Beam ID, or the part before its `@`.
fn address(name: &Spanned<String>, org: &OrgName) -> Result<BeamId, Mistake> {
    let text = name.value.trim();
    let whole =
        if text.contains('@') { text.to_owned() } else { format!("{text}@{org}.beam.directory") };
    whole
        .parse()
        .map_err(|why| Mistake::at(name, format_args!("{text:?} is no name for an agent: {why}")))
}

/// A pattern as a rule takes it, or the part before the `@` of an agent in `org`.
fn senders(written: &Spanned<String>, org: &OrgName) -> Result<SenderPattern, Mistake> {
    match written.value.contains(['*', '@']) {
        true => written.value.parse().map_err(|why| Mistake::at(written, why)),
        false => address(written, org).map(SenderPattern::Agent),
    }
}

/// Each once.
fn stated_rules(
    written: Option<Vec<Spanned<WrittenRule>>>,
    org: &OrgName,
) -> Result<Vec<StatedRule>, Mistake> {
    let mut rules = Vec::new();
    for Spanned { value, referenced, .. } in written.unwrap_or_default() {
        let mistake = |message: String| Mistake { line: referenced.line(), message };
        let WrittenRule { allowed_from, intent_type, effect, min_trust } = value;
        let allowed_from = senders(&allowed_from, org)?;
        let min_trust = min_trust.map(|written| written.0);
        let terms =
            RuleSpec::try_from(RuleRequest { intent_type, allowed_from, effect, min_trust });
        let RuleSpec { intents, senders, effect, min_trust } =
            terms.map_err(|why| mistake(why.to_owned()))?;
        let rule = StatedRule {
            effect,
            allowed_from: senders.to_string(),
            intent_type: intents.as_str().to_owned(),
            min_trust,
        };
        if !rules.contains(&rule) {
            rules.push(rule);
        }
        if rules.len() as i64 > MAX_PER_AGENT {
            return Err(mistake(format!("there may be {MAX_PER_AGENT} rules at most")));
        }
    }
    Ok(rules)
}

#[cfg(test)]
mod tests;
