//! Beam IDs: `agent@org.beam.directory`, or `agent@beam.directory` for a person's agent.

use std::{fmt, str::FromStr, sync::Arc};

pub(crate) const ROOT: &str = "beam.directory";
const ECHO: &str = "echo@beam.directory";

/// Why a text is no ID.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IdError {
    /// It has no `@`, or another domain.
    #[error("a Beam ID looks like agent@org.beam.directory or agent@beam.directory")]
    Shape,
    /// The named part is empty, too long or has other characters.
    #[error("the {0} name must be 1 to 63 of the characters a-z, 0-9, _ and -")]
    Label(&'static str),
    /// It is meant as an address, and has no domain that one can have.
    #[error(
        "an address looks like agent@example.com, with a domain of up to 58 of the characters \
         a-z, 0-9, - and . that is not under beam.directory"
    )]
    Domain,
}

/// An agent's name within its directory, trimmed and in lower case. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BeamId(Arc<str>);

impl BeamId {
    /// The agent built into every directory, which answers any intent with its payload.
    pub fn echo() -> Self {
        Self(ECHO.into())
    }

    /// Both parts are known to be labels.
    pub(crate) fn from_parts(agent: &str, org: &str) -> Self {
        Self(format!("{agent}@{org}.{ROOT}").into())
    }

    /// Whether this is [`BeamId::echo`].
    pub fn is_echo(&self) -> bool {
        &*self.0 == ECHO
    }

    /// The whole ID.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before the `@`.
    pub fn agent(&self) -> &str {
        self.0.split_once('@').map_or(&self.0, |(agent, _)| agent)
    }

    /// The organisation, which a person's agent lacks.
    pub fn org(&self) -> Option<&str> {
        self.0.split_once('@')?.1.strip_suffix(ROOT)?.strip_suffix('.')
    }

    /// The agent's decentralised identifier: `did:beam:org:agent` or `did:beam:agent`.
    pub fn did(&self) -> String {
        match self.org() {
            Some(org) => format!("did:beam:{org}:{}", self.agent()),
            None => format!("did:beam:{}", self.agent()),
        }
    }

    /// The inverse of [`BeamId::did`].
    pub fn from_did(did: &str) -> Option<Self> {
        let name = did.trim().strip_prefix("did:beam:")?;
        match name.split_once(':') {
            Some((org, agent)) => format!("{agent}@{org}.{ROOT}").parse().ok(),
            None => format!("{name}@{ROOT}").parse().ok(),
        }
    }
}

impl FromStr for BeamId {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let id = text.trim().to_ascii_lowercase();
        let (agent, host) = id.split_once('@').ok_or(IdError::Shape)?;
        let org = host.strip_suffix(ROOT).ok_or(IdError::Shape)?;
        if !org.is_empty() {
            check_label(org.strip_suffix('.').ok_or(IdError::Shape)?, "org")?;
        }
        check_label(agent, "agent")?;
        Ok(Self(id.into()))
    }
}

impl TryFrom<String> for BeamId {
    type Error = IdError;

    fn try_from(text: String) -> Result<Self, IdError> {
        text.parse()
    }
}

impl fmt::Display for BeamId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::serde_as_text!(BeamId);

/// The `org` of `agent@org.beam.directory`, trimmed and in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OrgName(String);

impl OrgName {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for OrgName {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let name = text.trim().to_ascii_lowercase();
        check_label(&name, "org")?;
        Ok(Self(name))
    }
}

impl fmt::Display for OrgName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::serde_as_text!(OrgName);

pub(crate) fn check_label(label: &str, part: &'static str) -> Result<(), IdError> {
    let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
    let valid = (1..=63).contains(&label.len()) && label.bytes().all(allowed);
    valid.then_some(()).ok_or(IdError::Label(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_normalised_and_split() {
        let id: BeamId = " Clara@ACME.beam.directory\n".parse().unwrap();
        assert_eq!((id.agent(), id.org()), ("clara", Some("acme")));
        assert_eq!(id.as_str(), "clara@acme.beam.directory");
        assert_eq!("sam@beam.directory".parse::<BeamId>().unwrap().org(), None);
    }

    #[test]
    fn look_alikes_are_refused() {
        let long = format!("{}@beam.directory", "a".repeat(64));
        for text in [
            "a@example.com",
            "a@xbeam.directory",
            "a@.beam.directory",
            "a@b.c.beam.directory",
            "@beam.directory",
            "a@b@beam.directory",
            "\u{212a}@beam.directory",
            &long,
        ] {
            assert!(text.parse::<BeamId>().is_err(), "{text}");
        }
    }

    #[test]
    fn dids_round_trip() {
        for text in ["clara@acme.beam.directory", "sam@beam.directory"] {
            let id: BeamId = text.parse().unwrap();
            assert_eq!(BeamId::from_did(&id.did()), Some(id));
        }
    }
}
