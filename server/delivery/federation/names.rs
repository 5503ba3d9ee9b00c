//! Whom a name means at this directory, wherever the agent is.

use beam_protocol::{Address, AgentName, BeamId};

use super::Federation;
use crate::{
    directory::{
        agents::{Account, AgentRecord, Viewer, not_registered},
        keys::KeyEntry,
    },
    platform::error::{Because, ErrorCode, Result},
};

pub enum Named {
    /// It need not be registered.
    Local(BeamId),
    Remote(Address),
}

impl Named {
    /// Its ID, or that of its stand-in.
    pub fn into_id(self) -> BeamId {
        match self {
            Self::Local(id) => id,
            Self::Remote(address) => address.stand_in(),
        }
    }
}

impl Federation {
    /// Cached.
    pub async fn resolve(&self, name: &AgentName) -> Result<Named> {
        let address = match name {
            AgentName::Address(address) => address.clone(),
            AgentName::Id(id) => match Address::behind(id) {
                Some(address) if !self.is_local(id).await? => address,
                _ => return Ok(Named::Local(id.clone())),
            },
        };
        self.check_on()?;
        Ok(match self.orgs.member_at(&address).await? {
            Some(member) => Named::Local(member.beam_id.clone()),
            None => Named::Remote(address),
        })
    }

    /// The ID under which the log has the agent's calls, which outlast federation.
    pub async fn id_in_log(&self, id: &BeamId) -> Result<BeamId> {
        match self.resolve(&id.clone().into()).await {
            Err(why) if matches!(why.code, ErrorCode::Forbidden | ErrorCode::NotFound) => {
                Ok(id.clone())
            }
            named => named.map(Named::into_id),
        }
    }

    pub async fn record(&self, viewer: &Viewer, name: &AgentName) -> Result<AgentRecord> {
        match self.resolve(name).await? {
            Named::Local(id) => self.agents.record(viewer, &id).await,
            Named::Remote(address) => self.remote_record(viewer, &address).await,
        }
    }

    /// The current key, then the former ones from the newest back.
    pub async fn key_history(&self, name: &AgentName) -> Result<Vec<KeyEntry>> {
        match self.resolve(name).await? {
            Named::Local(id) => {
                // What an agent signed outlives it.
                let account = self.agents.account_or_tombstone(&id).await?;
                self.keys.entries(&*account.ok_or_else(|| not_registered(&id))?).await
            }
            Named::Remote(address) => self.remote_key_history(&address).await,
        }
    }

    /// The addresses of two agents, if one of them is at another directory.
    pub async fn addresses_of(&self, agents: [&BeamId; 2]) -> Result<[Option<Address>; 2]> {
        if agents.iter().all(|id| Address::behind(id).is_none()) {
            return Ok([None, None]);
        }
        let sender = self.agents.account_or_tombstone(agents[0]).await?;
        let accounts = [sender, self.agents.account_or_tombstone(agents[1]).await?];
        let crosses = accounts.iter().flatten().any(|account| account.remote);
        Ok(accounts.map(|account| account.filter(|_| crosses)?.address()))
    }

    /// Only an agent that has an address deals with other directories.
    pub fn address_of(account: &Account) -> Result<Address> {
        account.address().ok_or_else(|| {
            ErrorCode::Forbidden.because(format!(
                "{} has no address: only the members of an org that federates deal with other \
                 directories, and its owner turns that on with `beam-directory org federate`",
                account.beam_id
            ))
        })
    }

    /// For an ID that has the shape of a stand-in. Before federation, anyone could register one.
    async fn is_local(&self, id: &BeamId) -> Result<bool> {
        Ok(match self.agents.account_or_tombstone(id).await? {
            Some(account) if account.remote => false,
            Some(account) if !account.deleted => true,
            _ => !self.platform.config.federates(),
        })
    }
}
