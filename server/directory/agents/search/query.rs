//! The parameters of search and browsing.

use std::{fmt, num::NonZeroU32};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use beam_protocol::{BeamId, OrgName};
use serde::Deserialize;
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use crate::{
    directory::agents::Capabilities,
    platform::{
        http::Limit,
        schemas,
        text::{Flag, Score, Text},
    },
};

const MAX_TERMS: usize = 16;

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// What you are looking for, in plain language. The most relevant agents then come first.
    #[param(value_type = Option<String>, max_length = 2000)]
    pub(super) need: Option<Text<2000>>,
    /// The need is still being typed: its last word may be cut short, and it may be a part of an ID,
    /// a name or a domain.
    #[param(value_type = Option<bool>)]
    pub(super) partial: Flag,
    /// Words that the profile must all have, or parts of the ID or name.
    #[param(value_type = Option<String>, max_length = 500)]
    pub(super) q: Option<Words>,
    #[param(value_type = Option<schemas::OrgName>, inline)]
    pub(super) org: Option<OrgName>,
    /// Separated by commas; all must match.
    #[param(value_type = Option<String>)]
    pub(super) capabilities: CapabilityList,
    #[serde(alias = "min_trust_score")]
    #[param(value_type = Option<f64>, minimum = 0, maximum = 1)]
    pub(super) min_trust_score: Option<Score>,
    /// Only agents with a proven socket, or only those without.
    #[param(value_type = Option<bool>)]
    pub(super) online: Option<Flag>,
    /// Only agents that a socket, a poll or a webhook reaches, or only the others.
    #[param(value_type = Option<bool>)]
    pub(super) reachable: Option<Flag>,
    /// `trust` unless given. Not with `need`.
    #[param(inline)]
    pub(super) sort: Option<Sort>,
    /// 20 unless given; above 100 is cut to 100.
    #[param(value_type = Option<schemas::Limit>, inline)]
    pub(super) limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>)]
    pub(super) cursor: Option<Cursor>,
}

impl SearchQuery {
    /// For the agents that have all of `capabilities`, best trust first.
    pub fn having(capabilities: &[String], limit: Limit, cursor: Option<Cursor>) -> Self {
        let capabilities = CapabilityList(capabilities.to_vec());
        Self { capabilities, limit, cursor, ..Self::default() }
    }

    pub fn with_need(self, need: Text<2000>) -> Self {
        Self { need: Some(need), ..self }
    }

    pub fn in_org(self, org: Option<OrgName>) -> Self {
        Self { org, ..self }
    }
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct BrowseQuery {
    /// From 1.
    #[param(value_type = Option<u64>, minimum = 1, maximum = 4_294_967_295_u32)]
    pub(super) page: Option<NonZeroU32>,
    #[param(value_type = Option<String>)]
    pub(super) capability: CapabilityList,
    #[param(inline)]
    pub(super) tier: Option<Tier>,
    #[serde(alias = "verifiedOnly")]
    #[param(value_type = Option<bool>)]
    pub(super) verified_only: Flag,
}

/// The published clients know four tiers. Nobody here has the last two.
#[derive(Debug, Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Basic,
    Verified,
    Business,
    Enterprise,
}

/// `id` gives a walk that returns each agent once, whatever changes meanwhile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[default]
    Trust,
    Id,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Text<500>")]
pub struct Words(pub String);

impl TryFrom<Text<500>> for Words {
    type Error = String;

    fn try_from(text: Text<500>) -> Result<Self, String> {
        if text.as_str().split_whitespace().count() > MAX_TERMS {
            return Err(format!("{MAX_TERMS} words are allowed: give a longer text as `need`"));
        }
        Ok(Self(text.into_string()))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct CapabilityList(pub Vec<String>);

impl TryFrom<String> for CapabilityList {
    type Error = String;

    fn try_from(list: String) -> Result<Self, String> {
        let names = list.split(',').map(|name| name.trim().to_owned().try_into());
        Capabilities::try_from(names.collect::<Result<Vec<_>, _>>()?).map(|names| Self(names.0))
    }
}

/// Where a page begins. It travels as JSON in base64.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum Cursor {
    /// After this agent, which has this trust if that is the order.
    After(Option<u16>, BeamId),
    /// At this place in a ranking. Relevance would not do, since it shifts whenever anyone registers.
    AtPlace(u32),
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = match self {
            Self::After(trust, id) => json!([trust, id]),
            Self::AtPlace(place) => json!(place),
        };
        f.write_str(&URL_SAFE_NO_PAD.encode(json.to_string()))
    }
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let json = URL_SAFE_NO_PAD.decode(text.trim()).unwrap_or_default();
        let after = serde_json::from_slice(&json).map(|(trust, id)| Self::After(trust, id));
        let cursor = after.or_else(|_| serde_json::from_slice(&json).map(Self::AtPlace));
        cursor.map_err(|_| "expected the nextCursor of an earlier reply")
    }
}
