//! Addresses, by which agents are reached from other directories: `agent@harbor.example`.

use std::{fmt, str::FromStr, sync::Arc};

use crate::{
    BeamId, IdError,
    id::{ROOT, check_label},
};

/// What the org of every stand-in begins with.
pub const STAND_IN_PREFIX: &str = "via--";
/// With the prefix, that makes the longest name that an org may have.
const MAX_DOMAIN_CHARS: usize = 58;

/// A domain that can be in an address, in lower case and without a final dot. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AddressDomain(Arc<str>);

impl AddressDomain {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The org in the IDs of its agents' stand-ins. A domain has no `_`, so no two share one.
    pub fn stand_in_org(&self) -> String {
        format!("{STAND_IN_PREFIX}{}", self.0.replace('.', "_"))
    }
}

impl FromStr for AddressDomain {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let text = text.trim();
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
            !label.is_empty() && !label.starts_with('-') && label.bytes().all(allowed)
        };
        let is_ip = name.rsplit('.').next().is_some_and(|last| last.parse::<u64>().is_ok());
        let is_valid = name.len() <= MAX_DOMAIN_CHARS
            && name.contains('.')
            && name.split('.').all(is_label)
            && !is_ip
            && !is_host_of_ids(&name);
        is_valid.then(|| Self(name.into())).ok_or(IdError::Domain)
    }
}

impl TryFrom<String> for AddressDomain {
    type Error = IdError;

    fn try_from(text: String) -> Result<Self, IdError> {
        text.parse()
    }
}

impl fmt::Display for AddressDomain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::serde_as_text!(AddressDomain);

/// An agent at the domain that its org has proved. It means the same at every directory.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    agent: Arc<str>,
    domain: AddressDomain,
}

impl Address {
    /// The address of the agent `id`, if its org is at `domain`.
    pub fn of(id: &BeamId, domain: AddressDomain) -> Self {
        Self { agent: id.agent().into(), domain }
    }

    /// The address that `id` stands in for, if it has the shape of a stand-in.
    pub fn behind(id: &BeamId) -> Option<Self> {
        let spelled = id.org()?.strip_prefix(STAND_IN_PREFIX)?;
        let address = Self::of(id, spelled.replace('_', ".").parse().ok()?);
        (!spelled.ends_with('_')).then_some(address)
    }

    /// The part before the `@`.
    pub fn agent(&self) -> &str {
        &self.agent
    }

    /// The part after it.
    pub fn domain(&self) -> &AddressDomain {
        &self.domain
    }

    /// The agent's Beam ID at every directory but its own: `agent@via--harbor_example.beam.directory`.
    pub fn stand_in(&self) -> BeamId {
        BeamId::from_parts(&self.agent, &self.domain.stand_in_org())
    }

    /// The agent's Beam ID at its own directory, where its domain is that of `org`.
    pub fn in_org(&self, org: &crate::OrgName) -> BeamId {
        BeamId::from_parts(&self.agent, org.as_str())
    }
}

impl FromStr for Address {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let (agent, domain) = text.trim().split_once('@').ok_or(IdError::Domain)?;
        let agent = agent.to_ascii_lowercase();
        check_label(&agent, "agent")?;
        Ok(Self { agent: agent.into(), domain: domain.parse()? })
    }
}

impl TryFrom<String> for Address {
    type Error = IdError;

    fn try_from(text: String) -> Result<Self, IdError> {
        text.parse()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}@{}", self.agent, self.domain))
    }
}

crate::serde_as_text!(Address);

/// Either way to name an agent.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum AgentName {
    /// Within one directory.
    Id(BeamId),
    /// At any directory.
    Address(Address),
}

impl AgentName {
    /// The part before the `@`.
    pub fn agent(&self) -> &str {
        match self {
            Self::Id(id) => id.agent(),
            Self::Address(address) => address.agent(),
        }
    }

    /// The ID itself, or the address's stand-in. A directory takes either for the agent.
    pub fn to_id(&self) -> BeamId {
        match self {
            Self::Id(id) => id.clone(),
            Self::Address(address) => address.stand_in(),
        }
    }

    /// Whether a frame that has this name can mean the agent at `address`. An ID names no domain,
    /// so only its agent's name counts, unless it is a stand-in.
    pub fn can_mean(&self, address: &Address) -> bool {
        match self {
            Self::Address(own) => own == address,
            Self::Id(id) => {
                id.agent() == address.agent()
                    && Address::behind(id).is_none_or(|behind| behind == *address)
            }
        }
    }
}

impl From<BeamId> for AgentName {
    fn from(id: BeamId) -> Self {
        Self::Id(id)
    }
}

impl From<Address> for AgentName {
    fn from(address: Address) -> Self {
        Self::Address(address)
    }
}

impl FromStr for AgentName {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        text.parse().map(Self::Id).or_else(|why| {
            let host = text.trim().split_once('@').map(|(_, host)| host.to_ascii_lowercase());
            match host {
                Some(host) if host.contains('.') && !is_host_of_ids(&host) => {
                    text.parse().map(Self::Address)
                }
                _ => Err(why),
            }
        })
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Address(address) => address.fmt(f),
        }
    }
}

crate::serde_as_text!(AgentName);

fn is_host_of_ids(host: &str) -> bool {
    host.strip_suffix(ROOT).is_some_and(|org| org.is_empty() || org.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_and_its_stand_in_lead_to_each_other() {
        let address: Address = " Bot@EU.Quay-1.example. ".parse().unwrap();
        assert_eq!(address.to_string(), "bot@eu.quay-1.example");
        assert_eq!(address.stand_in().as_str(), "bot@via--eu_quay-1_example.beam.directory");
        assert_eq!(Address::behind(&address.stand_in()), Some(address));

        let longest: Address = format!("a@{}.example", "x".repeat(50)).parse().unwrap();
        assert_eq!(longest.stand_in().as_str().parse(), Ok(longest.stand_in()));
    }

    #[test]
    fn no_second_id_stands_in_for_an_address() {
        for org in ["via--quay_example_", "via--quay__example", "via--quay", "quay_example"] {
            let id = format!("bot@{org}.beam.directory").parse().unwrap();
            assert_eq!(Address::behind(&id), None, "{org}");
        }
    }

    #[test]
    fn what_is_no_address_is_refused() {
        let too_long = format!("{}.example", "x".repeat(51));
        for host in ["a_b.example", "localhost", "127.0.0.1", "a..example", "ü.example", &too_long]
        {
            assert!(format!("bot@{host}").parse::<AgentName>().is_err(), "{host}");
        }
        assert_eq!("a@x.y.beam.directory".parse::<AgentName>(), Err(IdError::Label("org")));
        assert!("a@acme.beam.directory".parse::<Address>().is_err());
    }

    #[test]
    fn an_id_can_mean_any_address_with_its_agents_name() {
        let address = "bot@quay.example".parse().unwrap();
        let can_mean = |name: &str| name.parse::<AgentName>().unwrap().can_mean(&address);
        assert!(can_mean("bot@quay.example") && can_mean("bot@acme.beam.directory"));
        assert!(can_mean("bot@via--quay_example.beam.directory"));
        assert!(!can_mean("bot@other.example") && !can_mean("boss@acme.beam.directory"));
        assert!(!can_mean("bot@via--other_example.beam.directory"));
    }
}
