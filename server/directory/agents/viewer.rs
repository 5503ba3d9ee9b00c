//! Who is looking, which decides whether the members of a private org are shown.

use std::sync::Arc;

use beam_protocol::BeamId;
use beam_search::Sight;

use super::Account;
use crate::platform::error::{Because, ErrorCode, Result};

#[derive(Debug, Clone)]
pub enum Viewer {
    Stranger,
    Agent(Arc<Account>),
    Operator,
}

impl Viewer {
    /// Whether it may see the private agents of `org`.
    pub fn sees_into(&self, org: Option<&str>) -> bool {
        self.sight().reaches(org)
    }

    /// Whether it may see the profile of `agent`. Everyone sees their own.
    pub fn sees(&self, agent: &BeamId, is_private: bool) -> bool {
        !is_private
            || self.sees_into(agent.org())
            || matches!(self, Self::Agent(own) if own.beam_id == *agent)
    }

    /// For what has no form that strangers may see.
    pub fn check_sees(&self, agent: &Account) -> Result<()> {
        if self.sees(&agent.beam_id, agent.private) {
            return Ok(());
        }
        Err(ErrorCode::Forbidden.because(format!(
            "{} is in a private org: only a member's API key can read this",
            agent.beam_id
        )))
    }

    pub(super) fn sight(&self) -> Sight {
        match self {
            Self::Operator => Sight::All,
            Self::Agent(own) if own.sponsor_id.is_some() => {
                own.beam_id.org().map_or(Sight::Public, |org| Sight::Org(org.to_owned()))
            }
            Self::Agent(_) | Self::Stranger => Sight::Public,
        }
    }
}
