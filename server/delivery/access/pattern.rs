//! The patterns that rules and delegations are written in.

use std::{fmt, str::FromStr};

use beam_protocol::{Address, AddressDomain, AgentName, BeamId, MAX_INTENT_NAME_CHARS, OrgName};
use serde::{Deserialize, Serialize};

use crate::platform::text::Text;

pub const ANY: &str = "*";

/// An intent's name, or `*`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(try_from = "Text<MAX_INTENT_NAME_CHARS>")]
#[sqlx(transparent)]
pub struct IntentPattern(String);

impl IntentPattern {
    pub fn all() -> Self {
        Self(ANY.to_owned())
    }

    pub fn covers(&self, name: &str) -> bool {
        self.0 == ANY || self.0 == name
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<Text<MAX_INTENT_NAME_CHARS>> for IntentPattern {
    type Error = &'static str;

    fn try_from(text: Text<MAX_INTENT_NAME_CHARS>) -> Result<Self, &'static str> {
        match text.as_str().trim() {
            "" => Err("expected an intent's name, or * for all"),
            // Taken literally, `pay.*` would be a rule that silently guards nothing.
            name if name != ANY && name.contains(ANY) => {
                Err("* stands only alone: give one whole name, or * for all")
            }
            name => Ok(Self(name.to_owned())),
        }
    }
}

/// A Beam ID, `*@org.beam.directory` or `*`. For other directories an address, `*@domain` or `*@*`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum SenderPattern {
    Anyone,
    Org(OrgName),
    Agent(BeamId),
    AnyRemote,
    Domain(AddressDomain),
    Address(Address),
}

impl SenderPattern {
    pub fn includes(&self, id: &BeamId) -> bool {
        match self {
            Self::Anyone => true,
            Self::Org(org) => id.org() == Some(org.as_str()),
            Self::Agent(agent) => agent == id,
            Self::AnyRemote => Address::behind(id).is_some(),
            Self::Domain(_) | Self::Address(_) => {
                Address::behind(id).is_some_and(|it| self.names(&it))
            }
        }
    }

    /// Whether it has this address, or its domain, in so many words.
    pub fn names(&self, address: &Address) -> bool {
        match self {
            Self::Domain(domain) => domain == address.domain(),
            Self::Address(own) => own == address,
            _ => false,
        }
    }

    pub fn is_for_remote(&self) -> bool {
        matches!(self, Self::AnyRemote | Self::Domain(_) | Self::Address(_))
    }
}

impl FromStr for SenderPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        let text = text.trim().to_ascii_lowercase();
        let senders = match text.strip_prefix("*@") {
            Some(ANY) => Ok(Self::AnyRemote),
            Some(host) => match host.strip_suffix(".beam.directory") {
                Some(org) => org.parse().map(Self::Org),
                None => host.parse().map(Self::Domain),
            },
            None if text == ANY => Ok(Self::Anyone),
            None => text.parse().map(|name| match name {
                AgentName::Id(id) => Self::Agent(id),
                AgentName::Address(address) => Self::Address(address),
            }),
        };
        senders.map_err(|_| "expected a Beam ID, *@org.beam.directory or *, or for other directories an address, *@example.com or *@*")
    }
}

impl TryFrom<String> for SenderPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        text.parse()
    }
}

impl fmt::Display for SenderPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Anyone => f.write_str(ANY),
            Self::Org(org) => write!(f, "*@{org}.beam.directory"),
            Self::Agent(id) => id.fmt(f),
            Self::AnyRemote => f.write_str("*@*"),
            Self::Domain(domain) => write!(f, "*@{domain}"),
            Self::Address(address) => address.fmt(f),
        }
    }
}

impl From<SenderPattern> for String {
    fn from(senders: SenderPattern) -> Self {
        senders.to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn senders_read_back_as_they_are_written() {
        for text in [
            "*",
            "*@acme.beam.directory",
            "clara@acme.beam.directory",
            "*@*",
            "*@quay.example",
            "bot@quay.example",
        ] {
            let senders: SenderPattern = format!(" {} ", text.to_uppercase()).parse().unwrap();
            assert_eq!(senders.to_string(), text);
        }
    }

    #[test]
    fn a_wildcard_that_would_match_nothing_is_refused() {
        for text in [
            "",
            "**",
            "*@*.beam.directory",
            "*@acme",
            "*@*.example",
            "bot@*",
            "c*@acme.beam.directory",
        ] {
            assert!(text.parse::<SenderPattern>().is_err(), "{text}");
        }
        for text in ["", " ", "pay.*"] {
            assert!(from_value::<IntentPattern>(json!(text)).is_err(), "{text}");
        }
    }
}
