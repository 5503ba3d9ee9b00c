//! Naming another agent by its Beam ID or by its address.

use std::{fmt, ops::Deref, str::FromStr};

use beam_protocol::{Address, AgentName, BeamId, IdError};

/// A Beam ID or an address. It is good wherever a `&BeamId` is asked for, since it dereferences to
/// the ID or to the address's [stand-in](Address::stand_in).
///
/// ```no_run
/// # async fn bill(me: beam_client::LocalAgent) -> Result<(), Box<dyn std::error::Error>> {
/// let to: beam_client::Recipient = "invoices@harbor.example".parse()?;
/// me.send(&to, "invoice", &serde_json::json!({ "sum": 12 })).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Recipient(BeamId);

impl Recipient {
    /// Its address if it was named by one, and else its ID.
    pub fn name(&self) -> AgentName {
        name_of(&self.0)
    }
}

/// The address behind a stand-in, and any other ID itself.
pub(crate) fn name_of(id: &BeamId) -> AgentName {
    Address::behind(id).map_or_else(|| id.clone().into(), AgentName::Address)
}

impl<Name: Into<AgentName>> From<Name> for Recipient {
    fn from(name: Name) -> Self {
        Self(name.into().to_id())
    }
}

impl FromStr for Recipient {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        text.parse::<AgentName>().map(Self::from)
    }
}

impl Deref for Recipient {
    type Target = BeamId;

    fn deref(&self) -> &BeamId {
        &self.0
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}
