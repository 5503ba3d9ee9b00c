//! What a rule says.

use std::fmt;

use beam_protocol::api::Effect;
use serde::Deserialize;
use utoipa::ToSchema;

use super::pattern::{IntentPattern, SenderPattern};
use crate::platform::{schemas, text::Score};

#[derive(Debug, Clone, PartialEq, sqlx::FromRow)]
pub struct RuleSpec {
    pub intents: IntentPattern,
    #[sqlx(try_from = "String")]
    pub senders: SenderPattern,
    pub effect: Effect,
    pub min_trust: Option<f64>,
}

impl fmt::Display for RuleSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effect = if self.effect == Effect::Deny { "deny" } else { "allow" };
        write!(f, "{effect} {} from {}", self.intents.as_str(), self.senders)?;
        self.min_trust.map_or(Ok(()), |bar| write!(f, " with a trust of {bar}"))
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuleRequest {
    /// An intent's name, or `*`.
    #[serde(alias = "intent_type")]
    #[schema(value_type = String, min_length = 1, max_length = 200)]
    pub intent_type: IntentPattern,
    /// A Beam ID, `*@org.beam.directory` or `*`. Only an address, `*@example.com` or `*@*` lets in
    /// agents of other directories.
    #[serde(alias = "allowed_from")]
    #[schema(value_type = schemas::Senders)]
    pub allowed_from: SenderPattern,
    /// `allow` unless given.
    pub effect: Option<Effect>,
    /// For allow rules only.
    #[serde(alias = "min_trust")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 1)]
    pub min_trust: Option<Score>,
}

impl TryFrom<RuleRequest> for RuleSpec {
    type Error = &'static str;

    fn try_from(request: RuleRequest) -> Result<Self, &'static str> {
        let effect = request.effect.unwrap_or(Effect::Allow);
        let min_trust = request.min_trust.map(|Score(score)| score);
        if effect == Effect::Deny && min_trust.is_some() {
            return Err("minTrust: only an allow rule can ask for trust");
        }
        Ok(Self { intents: request.intent_type, senders: request.allowed_from, effect, min_trust })
    }
}
