//! What delivery needs to know about an agent.

use beam_protocol::{Address, BeamId, PublicKey};
use chrono::{DateTime, Utc};

use crate::platform::error::{Because, ErrorCode, Result};

/// An agent's row. It leaves the server only as a cursor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, sqlx::Type)]
#[sqlx(transparent)]
pub struct AgentId(pub(super) i64);

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Account {
    pub id: AgentId,
    #[sqlx(try_from = "String")]
    pub beam_id: BeamId,
    #[sqlx(try_from = "Vec<u8>")]
    pub public_key: PublicKey,
    pub key_created_at: DateTime<Utc>,
    pub created_at: DateTime<Utc>,
    pub deleted: bool,
    /// It was deleted and registered again, and its owner has not yet stood behind that.
    pub unconfirmed: bool,
    pub suspended: bool,
    /// The owner of its org, if it is a member of a claimed one.
    pub sponsor_id: Option<AgentId>,
    /// It is a member, or was one when it was deleted.
    pub under_org_rules: bool,
    /// It is under the rules of an org that is private.
    pub private: bool,
    /// It stands in for an agent at another directory, and nobody can sign for its key.
    pub remote: bool,
    /// The domain of its org, if that federates.
    pub address_domain: Option<String>,
}

impl Account {
    /// Its own, or for a stand-in that of the agent behind it.
    pub fn address(&self) -> Option<Address> {
        match self.remote {
            true => Address::behind(&self.beam_id),
            false => Some(Address::of(&self.beam_id, self.address_domain.as_ref()?.parse().ok()?)),
        }
    }

    /// For all that only an agent of this directory can do or have.
    pub fn check_not_remote(&self) -> Result<()> {
        if self.remote {
            let message =
                format!("{} only stands in for an agent at another directory", self.beam_id);
            return Err(ErrorCode::Forbidden.because(message));
        }
        Ok(())
    }

    pub fn check_not_suspended(&self) -> Result<()> {
        if self.suspended {
            let message = format!("{} is suspended by this directory's operator", self.beam_id);
            return Err(ErrorCode::Forbidden.because(message));
        }
        Ok(())
    }
}
