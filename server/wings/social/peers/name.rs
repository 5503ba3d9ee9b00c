//! The two ways to name an agent.

use std::str::FromStr;

use beam_protocol::{BeamId, beacon::BeaconId};
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum PeerName {
    /// Whichever agent the key behind this ID is credited to.
    Beacon(BeaconId),
    Beam(BeamId),
}

impl FromStr for PeerName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.parse().map(Self::Beacon).or_else(|_| text.parse().map(Self::Beam));
        name.map_err(|_| "expected a Beam ID, or bcn_ and 12 hex digits")
    }
}

impl TryFrom<String> for PeerName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
